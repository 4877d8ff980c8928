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

/** One stall slows every operation that is under way, and one restart fails them. Neither is an incident. */
const SHORTEST_MS = 10_000;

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
  const [first, last] = [raised[0], raised.at(-1)];
  if (!first || !last || periodEnd(last) - first.t < SHORTEST_MS) return undefined;
  const before = takeUntilSilence(periods.slice(usualFrom, from).reverse()).reverse();
  return { during, before, startedAt: first.t, endedAt: periodEnd(during.at(-1) as M) };
}
