import { groupBy, sum } from "../collections";
import type { AlertRule } from "../config/alerts";
import { countDeathsSince } from "../dead-letters/audit/summary";
import { formatCount, formatDuration, formatShare } from "../format";
import { ratio } from "../queries/core/counts";
import { MINUTE_MS } from "../store/dead-letters/counts";
import { type DeadLetter, type DeadLetterReader, isOpen, PLACES, type SourceState } from "../store/dead-letters/store";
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
): Promise<number | null> {
  const { deadLetters } = queries.app.store;
  const from = Math.floor((queries.now - rule.over) / MINUTE_MS) * MINUTE_MS;
  const deaths = await queries.once(["deaths", from], () => countDeathsSince(deadLetters, from));
  const history = imported ? await deadLetters.list({ queue, place: "export" }, [from, 0], MOST_IMPORTED) : [];
  const died = sum(deaths.map((each) => (each.queue === queue ? each.count : 0))) - history.length;
  return history.length < MOST_IMPORTED
    ? ratio(died, (await queries.summary({ from, to: queries.settled })).demand)
    : null;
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
    const { queue, depth, oldest } = each;
    const breach =
      rule.measure === "deadLetterDepth"
        ? checkLimits(rule, { words: `The number of dead letters in ${queue}`, format: formatCount }, depth)
        : rule.measure === "deadLetterAgeMs"
          ? checkLimits(
              rule,
              { words: `The age of the oldest dead letter in ${queue}`, format: formatDuration },
              oldest ? queries.now - oldest.deadAt : null,
            )
          : checkLimits(
              rule,
              { words: `The share of operations that die in ${queue}`, format: formatShare },
              await queryDeadLetterRate(each, rule, queries),
            );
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
