import type { BrokerSource } from "../../brokers";
import { allowsCustody } from "../../brokers";
import { sum } from "../../collections";
import { formatCount } from "../../format";
import { BadRequestError } from "../../queries/core/parameters";
import {
  ITEM_STATES,
  type ItemState,
  type Replay,
  type ReplayItem,
  VERDICTS,
  type Verdict,
} from "../../store/dead-letters/store";
import { type DeadLetterChoice, readChosen } from "../audit/ownership";
import type { AppContext } from "../context";
import { findCustodyWarning } from "../custody/warning";
import { readById } from "../read-by-id";
import { Forecast } from "./forecast";
import { type Blockers, COPY_REASON, countBlockers, countReasons, type ReasonCount } from "./reasons";
import { explainSending, recordForReplay, recordSkips } from "./trail";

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
  skipped: ReasonCount[];
  blockers: Blockers;
  /** What a person must know before returning messages to this broker. */
  custodyWarning: string | null;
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

/** Stores a plan, which fixes the chosen messages and their verdicts. Nothing is sent until the replay is started. */
export async function planReplay(
  app: AppContext,
  choice: DeadLetterChoice,
  { note, ...asked }: Pick<Replay, "actor" | "override" | "unwatched"> & { note?: string },
  now: number,
): Promise<ReplayDetail> {
  const { deadLetters } = app.store;
  let forecast: Forecast | undefined;
  for await (const letters of readChosen(deadLetters, choice)) {
    for (const { queue } of letters) {
      forecast ??= new Forecast(app, requireReplayableSource(app, queue), { ...asked, plannedAt: now });
      if (queue !== forecast.source.name) throw new BadRequestError("a replay is of one queue: choose which");
    }
    await forecast?.add(letters, ({ verdict }) => verdict, now);
    if (forecast && forecast.size > LARGEST_PLAN)
      throw new BadRequestError(
        `a replay takes up to ${formatCount(LARGEST_PLAN)} messages: choose one cause at a time`,
      );
  }
  if (!forecast) throw new BadRequestError("no open dead letter was chosen");

  const queue = forecast.source.name;
  const predictions = await forecast.finish();
  const sent = predictions.filter(({ why }) => why === "");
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
      targets: [...new Set(sent.map(({ target }) => target as string))],
      services: [...new Set(sent.flatMap(({ services }) => services))],
      perSecond: 0,
    });
    // A copy stays in the plan, so that it is settled when the identical message is sent.
    const items = predictions.map(({ letter, verdict, why }): ReplayItem => {
      return { replay: next, letter, verdict, why, state: why && why !== COPY_REASON ? "skipped" : "waiting" };
    });
    await writer.putItems(items);
    const by = { at: now, actor: asked.actor };
    await recordForReplay(
      writer,
      next,
      {
        ...by,
        action: asked.override === null ? "plan replay" : "plan replay with override",
        note: [asked.override, note].filter(Boolean).join(" — ") || explainSending(asked),
      },
      items.filter(({ state }) => state === "waiting").map(({ letter }) => letter),
    );
    await recordSkips(
      writer,
      next,
      by,
      items.filter(({ state }) => state === "skipped"),
    );
    return next;
  });
  return (await queryReplayDetail(app, id)) as ReplayDetail;
}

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
  const skipped = counts.filter(({ state }) => state === "skipped");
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
    custodyWarning: source ? findCustodyWarning(source) : null,
    skipped: countReasons(skipped),
    blockers: await countBlockers(deadLetters, skipped),
  };
}

export interface DryRun {
  wouldSend: number;
  wouldSkip: ReasonCount[];
  blockers: Blockers;
}

/**
 * Reports what would happen to the waiting messages, by their current verdicts. Neither the broker nor the plan is
 * changed.
 */
export async function dryRun(app: AppContext, replay: Replay, now: number): Promise<DryRun> {
  const { deadLetters } = app.store;
  const forecast = new Forecast(app, requireReplayableSource(app, replay.queue), replay);
  const items = await deadLetters.items(replay.id, "waiting", 0, Number.MAX_SAFE_INTEGER);
  const planned = new Map(items.map(({ letter, verdict }) => [letter, verdict]));
  for await (const letters of readById(deadLetters, [...planned.keys()]))
    await forecast.add(letters, ({ id }) => planned.get(id) as Verdict, now);
  const outcomes = (await forecast.finish()).map(({ why }) => ({
    why: replay.state === "aborted" ? "the replay was aborted" : why,
    count: 1,
  }));
  const skipped = outcomes.filter(({ why }) => why !== "");
  return {
    wouldSend: outcomes.length - skipped.length,
    wouldSkip: countReasons(skipped),
    blockers: await countBlockers(deadLetters, skipped),
  };
}
