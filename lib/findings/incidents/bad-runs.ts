// Finds the runs of periods in which operations were lost, slow or retried far more than they had been.

import { logTimeToRatio } from "../../ledger/measures/histogram";
import {
  computeShare,
  type LogTimeSums,
  measureDifference,
  type ShareCounts,
  type Sums,
  sumShareCounts,
} from "../chance";
import { findEpisodes } from "../episodes";
import { CERTAIN, findJumps, findTimeJumps, type Jump } from "../jumps";
import { type LastingRun, toLastingRun } from "../lasting-run";
import { FEWEST, periodEnd, SILENCE_MS, total } from "../periods";
import type { Subject, SubjectPeriod } from "./subjects";

type Run = LastingRun<SubjectPeriod>;

export interface BadRun extends Run {
  subject: Subject;
  sign: "lost" | "slow" | "retried";
}

const FEWEST_LOST = 6;
/** The share of lost operations must rise by this much. */
const LEAST_RISE = 0.05;
/** Losing this share of useful results is a collapse. It counts even if the data shows no better time. */
const COLLAPSE_SHARE = 0.5;
/** The typical time to a useful result must grow this many times, and the mean by this many milliseconds. */
const SLOWER = { times: 3, addedMs: 500, fewest: 10, certain: CERTAIN };
const RETRIED = { times: 1.15, fewest: 30 };

const countLostOfAll = ({ lost, totals }: SubjectPeriod): ShareCounts => [lost, totals.demand];
const countExtraOfAll = ({ attempts, steps }: SubjectPeriod): ShareCounts => [attempts - steps, attempts];
const countTimed = (periods: SubjectPeriod[]): number => total(periods, ({ logTimes }) => logTimes[1]);

/** Returns the mean time to a useful result, or null if none is known. */
export const computeMeanUsefulMs = (periods: SubjectPeriod[]): number | null =>
  countTimed(periods) > 0 ? total(periods, ({ usefulMs }) => usefulMs) / countTimed(periods) : null;

function findRuns<S extends Sums>(
  periods: SubjectPeriod[],
  read: (period: SubjectPeriod) => S,
  find: (series: S[], periods: SubjectPeriod[]) => Jump[],
): Run[] {
  const series = periods.map(read);
  return find(series, periods).flatMap((jump) => toLastingRun(periods, series, jump) ?? []);
}

function findLosses(periods: SubjectPeriod[]): Run[] {
  const computeLostShare = (some: SubjectPeriod[]): number => computeShare(some.map(countLostOfAll));
  if (total(periods, ({ lost }) => lost) < FEWEST_LOST) return [];
  const jumps = findRuns(periods, countLostOfAll, findJumps).filter(
    ({ during, before }) =>
      total(before, ({ totals }) => totals.demand) > 0 &&
      total(during, ({ lost }) => lost) >= FEWEST_LOST &&
      computeLostShare(during) >= computeLostShare(before) + LEAST_RISE,
  );
  // Operations that have failed for as long as the data reaches back show no jump.
  const steady = findEpisodes(periods, { count: countLostOfAll, share: COLLAPSE_SHARE })
    .filter(({ startedAt, endedAt }) => !jumps.some((jump) => jump.startedAt < endedAt && startedAt < jump.endedAt))
    .flatMap(({ during, before, startedAt, endedAt }): Run[] => {
      if (measureDifference(before.map(countLostOfAll), during.map(countLostOfAll)) >= CERTAIN)
        return [{ during, before, startedAt, endedAt }];
      return total(before, ({ totals }) => totals.demand) < FEWEST ? [{ during, before: [], startedAt, endedAt }] : [];
    });
  return [...jumps, ...steady];
}

export function findSlowness(periods: SubjectPeriod[], limits = SLOWER): Run[] {
  // Most operations never take long enough, and are passed over quickly.
  if (!periods.some(({ usefulMs, logTimes }) => usefulMs > limits.addedMs * logTimes[1])) return [];
  const computeMeanLog = (some: SubjectPeriod[]): number => computeShare(some.map(({ logTimes }) => logTimes));
  const findCertainJumps = (series: LogTimeSums[]): Jump[] => findTimeJumps(series, periods, limits.certain);
  return findRuns(periods, ({ logTimes }) => logTimes, findCertainJumps).filter(
    ({ during, before }) =>
      Math.min(countTimed(during), countTimed(before)) >= limits.fewest &&
      logTimeToRatio(computeMeanLog(during) - computeMeanLog(before)) >= limits.times &&
      (computeMeanUsefulMs(during) as number) - (computeMeanUsefulMs(before) as number) >= limits.addedMs,
  );
}

function findRetrying(periods: SubjectPeriod[]): Run[] {
  const countExtra = (some: SubjectPeriod[]): number => sumShareCounts(some.map(countExtraOfAll))[0];
  const computeStepShare = (some: SubjectPeriod[]): number => 1 - computeShare(some.map(countExtraOfAll));
  if (countExtra(periods) < RETRIED.fewest) return [];
  return findRuns(periods, countExtraOfAll, findJumps).filter(
    ({ during, before }) =>
      total(before, ({ steps }) => steps) >= FEWEST &&
      countExtra(during) >= RETRIED.fewest &&
      computeStepShare(before) >= RETRIED.times * computeStepShare(during),
  );
}

/** Without this, a name that failed and was never used again would stay in trouble for as long as the data goes on. */
function dropFinalSilence(periods: SubjectPeriod[]): SubjectPeriod[] {
  const active = periods.slice(0, periods.findLastIndex(({ totals }) => totals.demand > 0) + 1);
  const [lastActive, last] = [active.at(-1), periods.at(-1)];
  return last && lastActive && periodEnd(last) - periodEnd(lastActive) < SILENCE_MS ? periods : active;
}

export function findBadRuns(subject: Subject): BadRun[] {
  const { name } = subject;
  const periods = dropFinalSilence(subject.periods);
  const label = (sign: BadRun["sign"], runs: Run[]): BadRun[] => runs.map((run) => ({ ...run, subject, sign }));
  return [
    ...label("lost", findLosses(periods)),
    ...label("slow", findSlowness(periods)),
    // Retries harm nobody by themselves. They matter as load, which all names share.
    ...label("retried", name === null ? findRetrying(periods) : []),
  ];
}
