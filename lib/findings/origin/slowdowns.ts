// Finds the layers where time was added. Time that a callee spends waiting for its own calls is not counted here.

import { SPREAD } from "../../ledger/measures/aggregates";
import { logTimeToRatio } from "../../ledger/measures/histogram";
import { computeShare, type LogTimeSums } from "../chance";
import { type LayerPeriod, readDistribution } from "../history";
import { findTimeJumps } from "../jumps";
import { total } from "../periods";
import { type LayerShift, lastsLongEnough, type ServiceCalls, toLastingShift } from "./layer-shift";

/** `executing` is the callee's own time. `admission` is the time between the caller's span and the callee's span. */
export const TIME_PARTS = ["executing", "admission"] as const;
export type TimePart = (typeof TIME_PARTS)[number];

export interface Slowdown extends LayerShift {
  part: TimePart;
  /** The time that was added to an attempt on average, and to all the attempts together. */
  delayMs: number;
  addedMs: number;
  /** The operations of the periods in which the delay showed. */
  operations: number;
}

const SHORTEST_BASELINE_SECONDS = 15;
const LEAST_SLOWED_SHARE = 0.4;
const TIMES = 2;
/** The time that is added to an operation must be at least this long, and at least this share of its usual time. */
const LEAST_ADDED_MS = 50;
const LEAST_ADDED_SHARE = 0.1;
/** If few attempts are slow but very slow, the typical time moves less. That is enough when this much time is added. */
const FEW_VERY_SLOW = { times: 1.25, addedMs: 400 };

/** The calls of one operation are slow together, so each operation counts as one case however many calls it makes. */
export function readLogTimes({ places, totals }: LayerPeriod, part: TimePart): LogTimeSums {
  const weight = Math.min(1, totals.demand / (places.timed || 1));
  return [weight * places[`${part}Logs`], weight * places.timed, weight * places[`${part}Squares`]];
}

const countOperations = (periods: LayerPeriod[]): number => total(periods, ({ totals }) => totals.demand);
const countTimed = (periods: LayerPeriod[]): number => total(periods, ({ places }) => places.timed);

export const computeMeanMs = (periods: LayerPeriod[], part: TimePart): number =>
  total(periods, ({ places }) => (places.timed > 0 ? places[part] : 0)) / 1000 / (countTimed(periods) || 1);

/** Returns how many times longer one part of a layer's attempts typically took than before. */
export function computeSlowdownRatio(
  { during, before }: Pick<LayerShift, "during" | "before">,
  part: TimePart,
): number {
  const computeMeanLog = (periods: LayerPeriod[]): number =>
    computeShare(periods.map((period) => readLogTimes(period, part)));
  return logTimeToRatio(computeMeanLog(during) - computeMeanLog(before));
}

function toSlowdown(shift: LayerShift, part: TimePart): Slowdown[] {
  const { during, before } = shift;
  if (total(before, ({ seconds }) => seconds) < SHORTEST_BASELINE_SECONDS || countTimed(before) === 0) return [];
  const usualMs = computeMeanMs(before, part);
  const measureAdded = (periods: LayerPeriod[]): number =>
    (computeMeanMs(periods, part) - usualMs) * countTimed(periods);
  const addedMs = measureAdded(during);
  const perOperationMs = addedMs / countOperations(during);
  const ratio = computeSlowdownRatio(shift, part);
  const isLarge = ratio >= (perOperationMs >= FEW_VERY_SLOW.addedMs ? FEW_VERY_SLOW.times : TIMES);
  const leastMs = Math.max(LEAST_ADDED_MS, LEAST_ADDED_SHARE * (readDistribution(before, SPREAD.useful).at(50) ?? 0));
  if (!isLarge || perOperationMs < leastMs) return [];

  // One very slow call can raise the mean of a whole run, so the delay must show in its periods one by one.
  const slowed = during.filter((period) => measureAdded([period]) > (leastMs / 2) * countOperations([period]));
  if (!lastsLongEnough(slowed) || countOperations(slowed) < LEAST_SLOWED_SHARE * countOperations(during)) return [];
  return [{ ...shift, part, delayMs: addedMs / countTimed(during), addedMs, operations: countOperations(slowed) }];
}

export const findSlowdowns = (layerHistory: ServiceCalls): Slowdown[] =>
  TIME_PARTS.flatMap((part) => {
    // Most layers never take long enough, and are passed over quickly.
    const { periods } = layerHistory;
    if (!periods.some(({ places, totals }) => places[part] > 1000 * LEAST_ADDED_MS * totals.demand)) return [];
    const series = periods.map((period) => readLogTimes(period, part));
    return findTimeJumps(series)
      .flatMap((jump) => toLastingShift(layerHistory, series, jump))
      .flatMap((shift) => toSlowdown(shift, part));
  });
