import { groupBy, sum } from "../collections";
import type { AlertRule } from "../config/alerts";
import { countSince } from "../dead-letters/audit/summary";
import { formatCount, formatDuration, formatShare } from "../format";
import { ratio } from "../queries/core/counts";
import { MINUTE_MS, type TimeKind } from "../store/dead-letters/counts";
import {
  type DeadLetter,
  type DeadLetterReader,
  isOpen,
  isUndated,
  PLACES,
  type SourceState,
} from "../store/dead-letters/store";
import type { RuleReading } from "./advance";
import { buildPath, checkLimits } from "./breach";
import type { AlertQueries } from "./queries";

const MOST_IMPORTED = 100_000;

/** A queue's open dead letters. `depth` leaves out the dead letters that were only imported. */
interface Queue {
  queue: string;
  depth: number;
  imported: number;
  oldest: DeadLetter | undefined;
  source: SourceState | undefined;
}

async function readQueues(reader: DeadLetterReader, connected: string[]): Promise<Queue[]> {
  const counts = groupBy(
    (await reader.counts("place")).filter(({ status }) => isOpen(status)),
    ({ queue }) => queue,
  );
  const sources = (await reader.sources()).filter(({ name }) => connected.includes(name));
  const queues: Queue[] = [];
  for (const queue of new Set([...counts.keys(), ...connected])) {
    const byPlace = groupBy(counts.get(queue) ?? [], ({ at }) => PLACES[at]);
    const held = (...places: (typeof PLACES)[number][]): number =>
      sum(places.flatMap((place) => byPlace.get(place) ?? []).map(({ count }) => count));
    const firsts: DeadLetter[] = [];
    for (const place of byPlace.keys())
      if (place !== "export") firsts.push(...(await reader.list({ queue, place }, undefined, 1)));
    const source = sources.find(({ name }) => name === queue);
    // If reading a queue would disturb it, its depth comes from the broker's own count.
    const unread = source?.unread ? Math.max(0, (source.depth ?? 0) - held("broker", "taking")) : 0;
    queues.push({
      queue,
      depth: held(...PLACES) - held("export") + unread,
      imported: held("export"),
      oldest: firsts.sort((a, b) => a.deadAt - b.deadAt)[0],
      source,
    });
  }
  return queues;
}

async function queryDeadLetterRate(
  { queue, imported }: Queue,
  rule: AlertRule,
  queries: AlertQueries,
): Promise<{ share: number | null; undated: number }> {
  const { deadLetters } = queries.app.store;
  const from = Math.floor((queries.now - rule.over) / MINUTE_MS) * MINUTE_MS;
  const history = imported ? await deadLetters.list({ queue, place: "export" }, [from, 0], MOST_IMPORTED) : [];
  const countArrived = async (kind: TimeKind): Promise<number> =>
    sum(
      (await queries.once([kind, from], () => countSince(deadLetters, kind, from))).map((each) =>
        each.queue === queue ? each.count : 0,
      ),
    );
  // Some applications park messages without a time. Leaving those out would silence the rule for their queues.
  const [died, seen] = [await countArrived("died"), await countArrived("seen")];
  return {
    share:
      history.length < MOST_IMPORTED
        ? ratio(died + seen - history.length, (await queries.summary({ from, to: queries.settled })).demand)
        : null,
    undated: seen - history.filter(isUndated).length,
  };
}

async function checkQueue(
  each: Queue,
  rule: AlertRule,
  queries: AlertQueries,
): Promise<ReturnType<typeof checkLimits>> {
  const { queue, depth, oldest } = each;
  if (rule.measure === "deadLetterDepth")
    return checkLimits(rule, { words: `The number of dead letters in ${queue}`, format: formatCount }, depth);
  if (rule.measure === "deadLetterAgeMs") {
    const words =
      oldest && isUndated(oldest)
        ? `The time since a dead letter of unknown age was first seen in ${queue}`
        : `The age of the oldest dead letter in ${queue}`;
    return checkLimits(rule, { words, format: formatDuration }, oldest ? queries.now - oldest.deadAt : null);
  }
  const { share, undated } = await queryDeadLetterRate(each, rule, queries);
  const caveat = undated > 0 ? `, with ${formatCount(undated)} of unknown age counted when first seen,` : "";
  return checkLimits(
    rule,
    { words: `The share of operations that die in ${queue}${caveat}`, format: formatShare },
    share,
  );
}

export async function readDeadLetters(rule: AlertRule, queries: AlertQueries): Promise<Omit<RuleReading, "rule">> {
  const { store, config } = queries.app;
  const all = await queries.once("queues", () =>
    store.deadLetters.read((reader) =>
      readQueues(
        reader,
        config.deadLetters.sources.map(({ name }) => name),
      ),
    ),
  );
  const breaches: RuleReading["breaches"] = [];
  for (const each of all.filter(({ queue, depth }) => depth > 0 && (rule.where?.queue ?? queue) === queue)) {
    const { queue, oldest } = each;
    const breach = await checkQueue(each, rule, queries);
    const explains = [`dead letters of ${queue}`];
    if (breach)
      breaches.push({
        ...breach,
        subject: queue,
        path: buildPath("/dead-letters", { queue }),
        explains,
        around: [...explains, oldest?.origin ?? queue],
      });
  }
  const loss = rule.measure === "deadLetterRate" ? (await queries.loss())(null) : null;
  return {
    breaches,
    doubt: ({ subject }) =>
      all.find(({ queue }) => queue === subject)?.source?.failure ? "its broker cannot be reached" : loss,
  };
}
