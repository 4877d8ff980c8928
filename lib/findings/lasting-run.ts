import { computeShare, type Sums } from "./chance";
import type { Jump } from "./jumps";
import { type DemandPeriod, periodEnd, takeUntilSilence } from "./periods";

/** A run of periods in which a share or a duration was higher than before. */
export interface LastingRun<M> {
  during: M[];
  /** The periods that show what is usual. The list is empty if the data begins with the run. */
  before: M[];
  startedAt: number;
  endedAt: number;
}

const SHORTEST_MS = 8000;

/** One stall slows everything that is under way, and one restart fails it. Neither is an incident. */
export function lastsLongEnough(periods: DemandPeriod[], shortestMs = SHORTEST_MS): boolean {
  const [first, last] = [periods[0], periods.at(-1)];
  return first !== undefined && last !== undefined && periodEnd(last) - first.t >= shortestMs;
}

/** `series` has one item for each period. Returns undefined if the jump did not last. */
export function toLastingRun<M extends DemandPeriod>(
  periods: M[],
  series: Sums[],
  { usualFrom, from, to }: Jump,
): LastingRun<M> | undefined {
  const during = periods.slice(from, to);
  const usual = computeShare(series.slice(usualFrom, from));
  const clearly = usual + (computeShare(series.slice(from, to)) - usual) / 3;
  const raised = during.filter((_, at) => computeShare([series[from + at] as Sums]) > clearly);
  if (!lastsLongEnough(raised)) return undefined;
  const before = takeUntilSilence(periods.slice(usualFrom, from).reverse()).reverse();
  return { during, before, startedAt: (raised[0] as M).t, endedAt: periodEnd(during.at(-1) as M) };
}
