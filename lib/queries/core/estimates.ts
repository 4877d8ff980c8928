// Says how sure a count is when it was scaled up from sampled spans. Client components import this file.
import { formatCount, plural } from "../../format";

export interface EstimateBasis {
  /** How many operations arrived. */
  arrived: number;
  /** The variance of the estimated demand. */
  variance: number;
  /** How many of the sampled operations have more than one trace. */
  inSeveralTraces: number;
}

interface Estimated {
  demand: number;
  estimatedFrom?: EstimateBasis;
}

export const countArrived = ({ demand, estimatedFrom }: Estimated): number => estimatedFrom?.arrived ?? demand;

/**
 * Returns how far an estimated count of operations may be from the truth, in about 19 cases out of 20. Returns null if the
 * count is exact. One more kept operation is allowed for, so that a count of 0 does not look certain.
 */
export function computeMargin(count: number, { demand, estimatedFrom }: Estimated): number | null {
  if (!estimatedFrom) return null;
  const { arrived, variance } = estimatedFrom;
  const weight = variance / (demand - arrived);
  return Math.round(2 * Math.sqrt(Math.min(variance, (count + weight) * (weight - 1))));
}

/** Returns words such as "estimated from 305 operations that arrived", or undefined if the totals are exact. */
export function describeEstimate(totals: Estimated, operations?: number): string | undefined {
  if (!totals.estimatedFrom) return undefined;
  const margin = operations === undefined ? "" : `± ${formatCount(computeMargin(operations, totals) ?? 0)}, `;
  return `${margin}estimated from ${plural(totals.estimatedFrom.arrived, "operation")} that arrived`;
}

/** Returns the sentences that go with every page and report whose figures are estimates. */
export function explainEstimates(totals: Estimated): string | undefined {
  if (!totals.estimatedFrom) return undefined;
  const { inSeveralTraces } = totals.estimatedFrom;
  const several =
    inSeveralTraces > 0
      ? ` ${plural(inSeveralTraces, "sampled operation has", "sampled operations have")} several traces. If your sampler decides on each trace by itself, demand is too high, and retries in new traces are missing.`
      : "";
  return `The figures are estimates. Demand is ${formatCount(totals.demand)} ${describeEstimate(totals, totals.demand)}.${several}`;
}
