import { formatDuration, formatRate, formatShare, type NamedLayer } from "../format";
import { fillSeconds } from "../model/queueing";
import { ALL_LOAD_NOTE, findSelectedPart, readAllLoad } from "./all-load";
import type { History, LayerPeriod } from "./history";
import type { QueueLevel } from "./levels";
import { type Period, periodEnd, rate, total } from "./periods";
import { findQueues, type Queue } from "./queues";
import { SATURATED } from "./rules/bulkhead-saturated";

const RECENT_MS = 10_000;
const SMALLEST_BACKLOG = 5;
/** A queue never empties if arrivals equal capacity, so the advice aims for this share of capacity. */
const HEADROOM = 0.9;

/** Predicts what happens to a queue or a saturated layer after the end of the window. */
export interface Forecast extends NamedLayer {
  /** How many layers send to this queue. The figures cover them all. */
  senders: number;
  /** True if a filter leaves out some of the load that the figures cover. */
  exceedsFilter: boolean;
  arrivalsPerSecond: number;
  /** Null if the layer was never busy and does not report how many workers it has. */
  capacityPerSecond: number | null;
  utilisation: number | null;
  backlog: number;
  oldestAgeMs: number | null;
  drainsInMs: number | null;
  fillsInMs: number | null;
  outlook: "keeping up" | "spike" | "overload";
  /** The share of arrivals that must be shed for the layer to recover. */
  mustShed: number;
  sentence: string;
}

function estimateCapacity(periods: LayerPeriod[], levels: QueueLevel[]): number | null {
  // While work is waiting, the rate at which work is taken equals the capacity.
  if (levels.length > 0 && levels.every(({ backlog }) => backlog >= SMALLEST_BACKLOG))
    return rate(levels, ({ taken }) => taken);
  const [reports, busy] = [
    total(periods, ({ places }) => places.bulkheadReports),
    total(periods, ({ places }) => places.executing + places.inDependency),
  ];
  const workers = total(periods, ({ places }) => places.bulkheadLimit) / reports;
  return reports > 0 && busy > 0 ? (1e6 * workers * total(periods, ({ totals }) => totals.admitted)) / busy : null;
}

/** Assumes first in, first out. With a backlog of N, the oldest item is the Nth most recent arrival. */
function estimateOldestAge(levels: QueueLevel[]): number | null {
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

function describeForecast({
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

function forecastQueue({ layerHistory, layers, levels: allLevels }: Queue, history: History, end: number): Forecast[] {
  const upTo = <M extends Period>(all: M[]): M[] => all.filter(({ t }) => t < end);
  const lately = <M extends Period>(all: M[]): M[] => upTo(all).filter((each) => periodEnd(each) > end - RECENT_MS);
  const [levels, periods] = [upTo(allLevels), lately(layerHistory.periods)];
  const backlog = Math.round(levels.at(-1)?.backlog ?? 0);
  const full =
    total(periods, ({ places }) => places.bulkheadActive) >
    SATURATED * total(periods, ({ places }) => places.bulkheadLimit);
  const queue = levels[0]?.counted === true;
  if (!queue && !full && backlog < SMALLEST_BACKLOG) return [];
  const selectedPart = findSelectedPart(
    history,
    layers.map(({ stringId }) => stringId),
  );
  if (selectedPart === "none") return [];

  const arrivalsPerSecond = queue
    ? rate(lately(levels), ({ arrived }) => arrived)
    : rate(periods, ({ flow }) => flow.attempts);
  const capacity = estimateCapacity(periods, lately(levels));
  const over = capacity !== null && arrivalsPerSecond >= capacity;
  const measureDemand = (pick: (all: LayerPeriod[]) => LayerPeriod[]): number =>
    total(layers, (layer) => rate(pick(layer.periods), ({ totals }) => totals.steps));
  const usual = measureDemand((all) =>
    upTo(all)
      .slice(0, -periods.length)
      .filter((_, at) => (levels[at]?.backlog ?? 0) < SMALLEST_BACKLOG),
  );
  const surging = usual > 0 && usual < HEADROOM * (capacity ?? 0) && measureDemand(lately) > (capacity ?? 0);
  const limit = total(periods, ({ places }) => places.queueLimit) / total(periods, ({ places }) => places.queueReports);
  const figures = {
    from: layerHistory.from,
    to: layerHistory.to,
    callee: layerHistory.callee,
    senders: layers.length,
    exceedsFilter: selectedPart === "some",
    arrivalsPerSecond,
    capacityPerSecond: capacity,
    utilisation: capacity ? arrivalsPerSecond / capacity : null,
    backlog,
    oldestAgeMs: estimateOldestAge(levels),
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
  const sentence = [
    describeForecast(figures),
    figures.exceedsFilter
      ? ALL_LOAD_NOTE
      : layers.length > 1
        ? `These figures cover the ${layers.length} services that send to this queue.`
        : [],
  ];
  return arrivalsPerSecond + backlog > 0 ? [{ ...figures, sentence: sentence.flat().join(" ") }] : [];
}

/** Returns the forecasts, with the longest backlog first. */
export function forecastQueues(history: History, to = Infinity): Forecast[] {
  const last = readAllLoad(history).periods.findLast(({ t }) => t < to);
  return last
    ? findQueues(history)
        .flatMap((queue) => forecastQueue(queue, history, periodEnd(last)))
        .sort((a, b) => b.backlog - a.backlog)
    : [];
}
