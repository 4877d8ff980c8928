import type { BrokerSource } from "../../brokers";
import { allowsCustody } from "../../brokers";
import { groupBy, sum } from "../../collections";
import { formatCount } from "../../format";
import { BadRequestError } from "../../queries/core/parameters";
import {
  type DeadLetter,
  ITEM_STATES,
  type ItemState,
  type Replay,
  type ReplayItem,
  VERDICTS,
  type Verdict,
} from "../../store/dead-letters/store";
import { type DeadLetterChoice, readChosen } from "../audit/ownership";
import type { AppContext } from "../context";
import { type Judgement, judgeDeadLetters } from "../verdicts/judge";
import { COPY_REASON, copyKey, findObstacle, targetQueue } from "./eligibility";

const LARGEST_PLAN = 250_000;

export interface ReplayDetail {
  replay: Replay;
  maxPerSecond: number | null;
  counts: Record<ItemState, number>;
  /** The messages that the replay sends, counted by their verdicts when the plan was made. */
  verdicts: Record<Verdict, number>;
  /** How many sent messages are still open and have a stored original. */
  kept: number;
  /** Whether the broker can take those messages back as dead letters. */
  returnable: boolean;
  /** Why some messages are not sent, with the most common reason first. */
  skipped: { why: string; count: number }[];
}

export function requireReplayableSource(
  { config }: AppContext,
  queue: string,
): BrokerSource & { replay: NonNullable<BrokerSource["replay"]> } {
  const source = config.deadLetters.sources.find(({ name }) => name === queue);
  if (source?.replay) return { ...source, replay: source.replay };
  const remedy = source ? "set replay: true on its source" : "connect it under deadLetters.sources, with replay: true,";
  throw new BadRequestError(`replay is off for ${JSON.stringify(queue)}: ${remedy} in the configuration`);
}

/**
 * Returns a function that says why a dead letter will not be sent, or "" if it will be. The function remembers copies
 * from one page to the next.
 */
function createSkipCheck(
  plan: Pick<Replay, "override">,
  source: BrokerSource,
): (letter: DeadLetter, verdict: Verdict, planned: Verdict) => string {
  const copies = new Set<string>();
  return (letter, verdict, planned) => {
    const obstacle = findObstacle(letter, verdict, planned, plan, source);
    const key = copyKey(letter);
    if (obstacle || key === undefined) return obstacle ?? "";
    return copies.has(key) || !copies.add(key) ? COPY_REASON : "";
  };
}

/** Stores a plan, which fixes the chosen messages and their verdicts. Nothing is sent until the replay is started. */
export async function planReplay(
  app: AppContext,
  choice: DeadLetterChoice,
  asked: Pick<Replay, "actor" | "override" | "unwatched">,
  now: number,
): Promise<ReplayDetail> {
  const { deadLetters } = app.store;
  const items: Omit<ReplayItem, "replay">[] = [];
  const [targets, services] = [new Set<string>(), new Set<string>()];
  let planning: { source: BrokerSource; explainSkip: ReturnType<typeof createSkipCheck> } | undefined;

  for await (const letters of readChosen(deadLetters, choice)) {
    const judgements = await judgeDeadLetters(app, letters, now);
    for (const [at, letter] of letters.entries()) {
      const source = planning?.source ?? requireReplayableSource(app, letter.queue);
      planning ??= { source, explainSkip: createSkipCheck(asked, source) };
      if (letter.queue !== source.name) throw new BadRequestError("a replay is of one queue: choose which");
      const { verdict, own } = judgements[at] as Judgement;
      const why = planning.explainSkip(letter, verdict, letter.verdict);
      // A copy stays in the plan, so that it is settled when the identical message is sent.
      items.push({ letter: letter.id, verdict, state: why && why !== COPY_REASON ? "skipped" : "waiting", why });
      if (why) continue;
      targets.add(targetQueue(letter, source) as string);
      for (const { layer } of own.tries) services.add(layer.to);
    }
    if (items.length > LARGEST_PLAN)
      throw new BadRequestError(
        `a replay takes up to ${formatCount(LARGEST_PLAN)} messages: choose one cause at a time`,
      );
  }
  if (!planning) throw new BadRequestError("no open dead letter was chosen");

  const queue = planning.source.name;
  const id = await deadLetters.write(async (writer) => {
    const next = ((await writer.replays({}, 1))[0]?.id ?? 0) + 1;
    await writer.putReplay({
      id: next,
      queue,
      state: "planned",
      why: "",
      ...asked,
      plannedAt: now,
      startedAt: null,
      targets: [...targets],
      services: [...services],
      perSecond: 0,
    });
    await writer.putItems(items.map((item) => ({ ...item, replay: next })));
    const planned = items.filter(({ state }) => state === "waiting").map(({ letter }) => letter);
    await writer.record(
      {
        at: now,
        actor: asked.actor,
        action: asked.override === null ? "plan replay" : "plan replay with override",
        about: `replay ${next}`,
        note: asked.override ?? "",
      },
      planned,
    );
    return next;
  });
  return (await queryReplayDetail(app, id)) as ReplayDetail;
}

const countReasons = (counts: { why: string; count: number }[]): ReplayDetail["skipped"] =>
  Array.from(
    groupBy(counts, ({ why }) => why),
    ([why, own]) => ({ why, count: sum(own.map(({ count }) => count)) }),
  ).sort((a, b) => b.count - a.count);

export async function queryReplayDetail(
  { store: { deadLetters }, config }: AppContext,
  id: number,
): Promise<ReplayDetail | undefined> {
  const replay = await deadLetters.replay(id);
  if (!replay) return undefined;
  const counts = (await deadLetters.itemCounts(id)).map((each) =>
    each.why === COPY_REASON ? { ...each, state: "skipped" } : each,
  );
  const total = (some: { count: number }[]): number => sum(some.map(({ count }) => count));
  const sent = counts.filter(({ state }) => state !== "skipped");
  const source = config.deadLetters.sources.find(({ name }) => name === replay.queue);
  return {
    replay,
    maxPerSecond: source?.replay?.maxPerSecond ?? null,
    counts: Object.fromEntries(
      ITEM_STATES.map((wanted) => [wanted, total(counts.filter(({ state }) => state === wanted))]),
    ) as ReplayDetail["counts"],
    verdicts: Object.fromEntries(
      VERDICTS.map((wanted) => [wanted, total(sent.filter(({ verdict }) => verdict === wanted))]),
    ) as ReplayDetail["verdicts"],
    kept: await deadLetters.countKeptOriginals(id),
    returnable: source !== undefined && allowsCustody(source),
    skipped: countReasons(counts.filter(({ state }) => state === "skipped")),
  };
}

export interface DryRun {
  wouldSend: number;
  wouldSkip: ReplayDetail["skipped"];
}

/**
 * Reports what would happen to the waiting messages, by their current verdicts. Neither the broker nor the plan is
 * changed.
 */
export async function dryRun(app: AppContext, replay: Replay, now: number): Promise<DryRun> {
  const { deadLetters } = app.store;
  const explainSkip = createSkipCheck(replay, requireReplayableSource(app, replay.queue));
  const outcomes: { why: string; count: number }[] = [];
  for (
    let items = await deadLetters.items(replay.id, "waiting", 0, 1000);
    items.length > 0;
    items = await deadLetters.items(replay.id, "waiting", items.at(-1)?.letter as number, 1000)
  ) {
    const letters = await deadLetters.letters(items.map(({ letter }) => letter));
    const judgements = await judgeDeadLetters(app, letters, now);
    outcomes.push(
      ...letters.map((letter, at) => ({
        why: explainSkip(letter, judgements[at]?.verdict as Verdict, items[at]?.verdict as Verdict),
        count: 1,
      })),
    );
  }
  const reasons = countReasons(outcomes);
  return {
    wouldSend: reasons.find(({ why }) => why === "")?.count ?? 0,
    wouldSkip: reasons.filter(({ why }) => why !== ""),
  };
}
