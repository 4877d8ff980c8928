// Measures what an incident did to one subject, within the window that was asked for.

import { ratio } from "../../queries/core/counts";
import { isStillOpen } from "../episodes";
import type { History } from "../history";
import { isWithin, type TimeRange, total } from "../periods";
import { type BadRun, computeMeanUsefulMs } from "./bad-runs";
import type { SubjectPeriod } from "./subjects";

/** The times cover all of the harm. The figures cover only the part of it that is in the window. */
export interface Harm {
  from: number;
  /** Null while the harm lasts. */
  to: number | null;
  /** How the operations got worse. */
  signs: BadRun["sign"][];
  demand: number;
  /** The operations that ended without a useful result. */
  lost: number;
  /** The useful operations that started while this subject was slow. */
  slowed: number;
  usefulShare: number | null;
  /** This and the other usual figures are null if the data begins with the harm. */
  usualUsefulShare: number | null;
  /** The part of the usual useful share that is gone. With no usual share, all operations are taken to have been useful. */
  usefulDrop: number | null;
  /** The mean time to a useful result. It is known only for a name. */
  meanMs: number | null;
  usualMeanMs: number | null;
}

function computeUsefulShare(periods: SubjectPeriod[]): number | null {
  const useful = total(periods, (period) => period.useful);
  return ratio(useful, useful + total(periods, ({ lost }) => lost));
}

/** `runs` are all of one subject, earliest first. */
export function measureHarm(runs: BadRun[], history: History, window: TimeRange): Harm {
  const [{ startedAt, before }] = runs as [BadRun];
  const endedAt = Math.max(...runs.map((run) => run.endedAt));
  const select = (...signs: BadRun["sign"][]): SubjectPeriod[] =>
    [...new Set(runs.flatMap(({ sign, during }) => (signs.includes(sign) ? during : [])))].filter((period) =>
      isWithin(period, window),
    );
  const during = select("lost", "slow", "retried");
  const [usefulShare, usualUsefulShare] = [computeUsefulShare(during), computeUsefulShare(before)];
  const usefulDrop = usefulShare === null ? null : Math.max(0, 1 - usefulShare / (usualUsefulShare || 1));
  return {
    from: startedAt,
    to: isStillOpen(history, endedAt) ? null : endedAt,
    signs: [...new Set(runs.map(({ sign }) => sign))],
    demand: total(during, ({ totals }) => totals.demand),
    lost: total(during, ({ lost }) => lost),
    slowed: total(select("slow"), ({ useful }) => useful),
    usefulShare,
    usualUsefulShare,
    usefulDrop,
    meanMs: computeMeanUsefulMs(during),
    usualMeanMs: computeMeanUsefulMs(before),
  };
}
