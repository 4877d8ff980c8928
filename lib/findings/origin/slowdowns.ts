// Finds the layers where time was added. Time that a callee spends waiting for its own calls is not counted here.

import { SPREAD } from "../../ledger/measures/aggregates";
import { logTimeToRatio } from "../../ledger/measures/histogram";
import { computeShare, type LogTimeSums } from "../chance";
import { type LayerHistory, type LayerPeriod, readDistribution } from "../history";
import { findTimeJumps } from "../jumps";
import { total } from "../periods";
import { type LayerShift, toLastingShift } from "./layer-shift";

/** `executing` is the callee's own time. `admission` is the time between the caller's span and the callee's span. */
export const TIME_PARTS = ["executing", "admission"] as const;
export type TimePart = (typeof TIME_PARTS)[number];

export interface Slowdown extends LayerShift {
  part: TimePart;
  /** The time that was added to an attempt on average, and to all the attempts together. */
  delayMs: number;
  addedMs: number;
}

const FEWEST_BEFORE = 3;
const FEWEST_DURING = 4;
const TIMES = 2;
/** The time that is added to an operation must be at least this long, and at least this share of its usual time. */
const LEAST_ADDED_MS = 60;
const LEAST_ADDED_SHARE = 0.1;
/** If few attempts are slow but very slow, the typical time moves less. That is enough when this much time is added. */
const FEW_VERY_SLOW = { times: 1.25, addedMs: 400 };

export const readLogTimes = ({ places }: LayerPeriod, part: TimePart): LogTimeSums => [
  places[`${part}Logs`],
  places.timed,
  places[`${part}Squares`],
];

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
  if (countTimed(before) < FEWEST_BEFORE || countTimed(during) < FEWEST_DURING) return [];
  const delayMs = computeMeanMs(during, part) - computeMeanMs(before, part);
  const addedMs = delayMs * countTimed(during);
  const perOperationMs = addedMs / total(during, ({ totals }) => totals.demand);
  const ratio = computeSlowdownRatio(shift, part);
  const isLarge =
    perOperationMs >= FEW_VERY_SLOW.addedMs
      ? ratio >= FEW_VERY_SLOW.times
      : ratio >= TIMES && perOperationMs >= LEAST_ADDED_MS;
  if (!isLarge || perOperationMs < LEAST_ADDED_SHARE * (readDistribution(before, SPREAD.useful).at(50) ?? 0)) return [];
  return [{ ...shift, part, delayMs, addedMs }];
}

export const findSlowdowns = (layerHistory: LayerHistory): Slowdown[] =>
  TIME_PARTS.flatMap((part) => {
    // Most layers never take long enough, and are passed over quickly.
    const { periods } = layerHistory;
    if (!periods.some(({ places, totals }) => places[part] > 1000 * LEAST_ADDED_MS * totals.demand)) return [];
    const series = periods.map((period) => readLogTimes(period, part));
    return findTimeJumps(series)
      .flatMap((jump) => toLastingShift(layerHistory, series, jump))
      .flatMap((shift) => toSlowdown(shift, part));
  });
