import { formatDuration, formatRate, formatShare } from "../format";
import { fillSeconds } from "../model/queueing";
import type { History, LayerHistory, LayerMoment } from "./history";
import { estimateQueueLevels, type QueueLevel } from "./levels";
import { periodEnd, rate, total } from "./moments";
import { SATURATED } from "./rules/bulkhead-saturated";

const RECENT_MS = 10_000;
const SMALLEST_BACKLOG = 5;
/** A queue that is served at its very capacity never empties. */
const HEADROOM = 0.9;

/** Where a queue or a saturated layer is heading, from the end of the window. */
export interface Forecast {
  from: string | null;
  to: string;
  arrivalsPerSecond: number;
  /** Null if nothing shows it: the layer was never busy, and does not say how many workers it has. */
  capacityPerSecond: number | null;
  utilisation: number | null;
  backlog: number;
  oldestAgeMs: number | null;
  drainsInMs: number | null;
  fillsInMs: number | null;
  outlook: "keeping up" | "spike" | "overload";
  /** The share of arrivals that must go for it to recover. */
  mustShed: number;
  sentence: string;
}

function capacityOf(moments: LayerMoment[], levels: QueueLevel[]): number | null {
  // While work is waiting, the rate at which it is taken is all that can be done.
  if (levels.length > 0 && levels.every(({ backlog }) => backlog >= SMALLEST_BACKLOG))
    return rate(levels, ({ taken }) => taken);
  const [reports, busy] = [
    total(moments, ({ places }) => places.bulkheadReports),
    total(moments, ({ places }) => places.executing + places.inDependency),
  ];
  const workers = total(moments, ({ places }) => places.bulkheadLimit) / reports;
  return reports > 0 && busy > 0 ? (1e6 * workers * total(moments, ({ totals }) => totals.admitted)) / busy : null;
}

/** First in, first out: the oldest is as many arrivals back as there are waiting. */
function oldestAgeOf(levels: QueueLevel[]): number | null {
  const last = levels.at(-1);
  let left = last?.backlog ?? 0;
  if (!last || left < 1) return null;
  for (const level of levels.toReversed()) {
    if (level.arrived >= left)
      return periodEnd(last) - periodEnd(level) + (1000 * level.seconds * left) / level.arrived;
    left -= level.arrived;
  }
  return periodEnd(last) - (levels[0] as QueueLevel).t;
}

function sentenceOf({
  outlook,
  drainsInMs,
  fillsInMs,
  mustShed,
  arrivalsPerSecond,
  capacityPerSecond,
}: Omit<Forecast, "sentence">): string {
  const fills =
    fillsInMs === null
      ? ""
      : fillsInMs === 0
        ? " The queue is full."
        : ` The queue fills in ${formatDuration(fillsInMs)}.`;
  const shed = `${formatShare(mustShed)} of the load, or ${formatRate(mustShed * arrivalsPerSecond)}`;
  if (outlook === "keeping up") return "It is keeping up.";
  if (drainsInMs !== null) return `A spike that the queue is absorbing: it drains in ${formatDuration(drainsInMs)}.`;
  if (outlook === "spike")
    return `A spike: the usual load fits, so the queue absorbs it if it ends soon.${fills} If it lasts, ${shed}, must go.`;
  return `An overload that no queue will fix: ${formatRate(arrivalsPerSecond)} arrive and ${formatRate(capacityPerSecond)} are served.${fills} To recover, ${shed}, must go.`;
}

function forecastOf(track: LayerHistory, end: number): Forecast[] {
  const upTo = <M extends { t: number; seconds: number }>(all: M[]): M[] => all.filter(({ t }) => t < end);
  const lately = <M extends { t: number; seconds: number }>(all: M[]): M[] =>
    upTo(all).filter((each) => periodEnd(each) > end - RECENT_MS);
  const [levels, moments] = [upTo(estimateQueueLevels(track)), lately(track.moments)];
  const backlog = Math.round(levels.at(-1)?.backlog ?? 0);
  const full =
    total(moments, ({ places }) => places.bulkheadActive) >
    SATURATED * total(moments, ({ places }) => places.bulkheadLimit);
  const queue = levels[0]?.counted === true;
  if (track.fed || (!queue && !full && backlog < SMALLEST_BACKLOG)) return [];

  const arrivalsPerSecond = rate(moments, ({ flow }) => (queue ? flow.enqueued : flow.attempts));
  const capacity = capacityOf(moments, lately(levels));
  const over = capacity !== null && arrivalsPerSecond >= capacity;
  const usual = rate(
    upTo(track.moments)
      .slice(0, -moments.length)
      .filter((_, at) => (levels[at]?.backlog ?? 0) < SMALLEST_BACKLOG),
    ({ totals }) => totals.steps,
  );
  const surging =
    usual > 0 && usual < HEADROOM * (capacity ?? 0) && rate(moments, ({ totals }) => totals.steps) > (capacity ?? 0);
  const limit = total(moments, ({ places }) => places.queueLimit) / total(moments, ({ places }) => places.queueReports);
  const figures = {
    from: track.from,
    to: track.to,
    arrivalsPerSecond,
    capacityPerSecond: capacity,
    utilisation: capacity ? arrivalsPerSecond / capacity : null,
    backlog,
    oldestAgeMs: oldestAgeOf(levels),
    drainsInMs:
      capacity && !over && backlog >= SMALLEST_BACKLOG
        ? 1000 * fillSeconds(backlog, capacity, arrivalsPerSecond)
        : null,
    fillsInMs:
      over && limit > 0 && arrivalsPerSecond > capacity
        ? 1000 * fillSeconds(Math.max(0, limit - backlog), arrivalsPerSecond, capacity)
        : null,
    outlook: over ? (surging ? "spike" : "overload") : backlog >= SMALLEST_BACKLOG && capacity ? "spike" : "keeping up",
    mustShed: over && arrivalsPerSecond > 0 ? 1 - (HEADROOM * capacity) / arrivalsPerSecond : 0,
  } satisfies Omit<Forecast, "sentence">;
  return arrivalsPerSecond + backlog > 0 ? [{ ...figures, sentence: sentenceOf(figures) }] : [];
}

/** The longest backlog first. */
export function forecastQueues({ tracks, moments }: History, to = Infinity): Forecast[] {
  const last = moments.findLast(({ t }) => t < to);
  return last
    ? tracks.flatMap((track) => forecastOf(track, periodEnd(last))).sort((a, b) => b.backlog - a.backlog)
    : [];
}
