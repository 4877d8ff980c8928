// Finds the layers where time was added. Time that a callee spends waiting for its own calls is not counted here.

import { SPREAD } from "../../ledger/measures/aggregates";
import { logTimeToRatio } from "../../ledger/measures/histogram";
import { sumAttemptTraits } from "../attempt-traits";
import { computeShare, type LogTimeSums, type ShareCounts, type Sums, sumShareCounts } from "../chance";
import { LASTING_SECONDS } from "../episodes";
import { type LayerPeriod, readDistribution } from "../history";
import { findOnsets, findTimeJumps, type Jump } from "../jumps";
import { lastsLongEnough } from "../lasting-run";
import { total } from "../periods";
import { type LayerShift, overlap, type ServiceCalls, toLastingShift } from "./layer-shift";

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
/** A process that has just been deployed is a little slower until it is warm, so a mild slowdown must last longer. */
const MILD = { times: 4, addedMs: 250, seconds: 60 };
/** A version is new if it first reported at most this long before the slowdown. */
const NEW_VERSION_MS = 30_000;
/** Long attempts must rise by this share of the operations, to this many times their usual share, and be in this many seconds. */
const LONG_ATTEMPTS = { share: 0.04, times: 2, seconds: 6 };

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

const hasBaseline = ({ before }: LayerShift): boolean =>
  total(before, ({ seconds }) => seconds) >= SHORTEST_BASELINE_SECONDS && countTimed(before) > 0;

const measureAddedMs = ({ before }: LayerShift, periods: LayerPeriod[], part: TimePart): number =>
  (computeMeanMs(periods, part) - computeMeanMs(before, part)) * countTimed(periods);

function toSlowdown(shift: LayerShift, part: TimePart, operations: number): Slowdown {
  const addedMs = measureAddedMs(shift, shift.during, part);
  return { ...shift, part, delayMs: addedMs / countTimed(shift.during), addedMs, operations };
}

function followsDeploy({ before, during, startedAt }: LayerShift): boolean {
  const listVersions = (periods: LayerPeriod[]): Set<string> =>
    sumAttemptTraits(periods.map(({ traits }) => traits)).versions;
  const known = listVersions(before.filter(({ t }) => t < startedAt - NEW_VERSION_MS));
  return known.size > 0 && [...listVersions(during)].some((version) => !known.has(version));
}

/** Checks that a rise in the typical time is large enough to matter. */
function judgeTypicalTime(shift: LayerShift, part: TimePart): Slowdown[] {
  const { during, before } = shift;
  const perOperationMs = measureAddedMs(shift, during, part) / countOperations(during);
  const ratio = computeSlowdownRatio(shift, part);
  const isLarge = ratio >= (perOperationMs >= FEW_VERY_SLOW.addedMs ? FEW_VERY_SLOW.times : TIMES);
  const leastMs = Math.max(LEAST_ADDED_MS, LEAST_ADDED_SHARE * (readDistribution(before, SPREAD.useful).at(50) ?? 0));
  if (!isLarge || perOperationMs < leastMs) return [];

  // One very slow call can raise the mean of a whole run, so the delay must show in its periods one by one.
  const slowed = during.filter(
    (period) => measureAddedMs(shift, [period], part) > (leastMs / 2) * countOperations([period]),
  );
  if (
    !lastsLongEnough(slowed, 1000 * LASTING_SECONDS) ||
    countOperations(slowed) < LEAST_SLOWED_SHARE * countOperations(during)
  )
    return [];
  // A cold JVM can be thirty times slower on a route that usually takes a few milliseconds.
  const isMild = perOperationMs < MILD.addedMs && (ratio < MILD.times || followsDeploy(shift));
  if (isMild && total(slowed, ({ seconds }) => seconds) < MILD.seconds) return [];
  return [toSlowdown(shift, part, countOperations(slowed))];
}

/** The higher limit is for a service that has a slow route already. */
const LONG_LIMITS_MS = [250, 1000] as const;
type LongLimit = (typeof LONG_LIMITS_MS)[number];

/** Each operation counts as at most one case. */
function countLong({ places, totals }: LayerPeriod, limitMs: LongLimit): ShareCounts {
  const operations = Math.min(places.timed, totals.demand);
  return [Math.min(places[`over${limitMs}Ms`], operations), operations];
}

/** One slow route among many hardly moves the typical time of its service, but it makes long attempts common. */
function judgeLongAttempts(shift: LayerShift, limitMs: LongLimit): Slowdown[] {
  const { during, before } = shift;
  const [count, outOf] = sumShareCounts(during.map((period) => countLong(period, limitMs)));
  const share = count / outOf;
  const periods = during.filter((period) => countLong(period, limitMs)[0] > 0);
  // One stall makes all the attempts of a few periods long.
  const isSpread = total(periods, ({ seconds }) => seconds) >= LONG_ATTEMPTS.seconds;
  const usualShare = computeShare(before.map((period) => countLong(period, limitMs)));
  const isCommon = share >= Math.max(usualShare + LONG_ATTEMPTS.share, LONG_ATTEMPTS.times * usualShare);
  const slowdown = toSlowdown(shift, "executing", Math.round(count - usualShare * outOf));
  const isLarge =
    slowdown.addedMs / slowdown.operations >= 0.8 * limitMs && slowdown.addedMs / outOf >= LEAST_ADDED_MS / 2;
  return isSpread && isCommon && isLarge ? [slowdown] : [];
}

function findInPart(layerHistory: ServiceCalls, part: TimePart): Slowdown[] {
  // Most layers never take long enough, and are passed over quickly.
  const { periods } = layerHistory;
  if (!periods.some(({ places, totals }) => places[part] > 1000 * LEAST_ADDED_MS * totals.demand)) return [];
  const toShifts = (series: Sums[], jumps: Jump[]): LayerShift[] =>
    jumps.flatMap((jump) => toLastingShift(layerHistory, series, jump)).filter(hasBaseline);

  const times = periods.map((period) => readLogTimes(period, part));
  const found = toShifts(times, findTimeJumps(times, periods)).flatMap((shift) => judgeTypicalTime(shift, part));
  for (const limitMs of part === "executing" ? LONG_LIMITS_MS : []) {
    const long = periods.map((period) => countLong(period, limitMs));
    const more = toShifts(long, findOnsets(long, periods)).flatMap((shift) => judgeLongAttempts(shift, limitMs));
    found.push(...more.filter((each) => !found.some((other) => overlap(each, other))));
  }
  return found;
}

export const findSlowdowns = (layerHistory: ServiceCalls): Slowdown[] =>
  TIME_PARTS.flatMap((part) => findInPart(layerHistory, part));
