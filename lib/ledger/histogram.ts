// Each bin is 1.6% wider than the one before, so its middle is within 0.8% of anything in it.
const GROWTH = 1.016;
const LOG_GROWTH = Math.log(GROWTH);

/** Bin 0 holds zero. */
export const binOf = (micros: number): number => (micros < 1 ? 0 : 1 + Math.floor(Math.log(micros) / LOG_GROWTH));

const middleOf = (bin: number): number => (bin === 0 ? 0 : GROWTH ** (bin - 0.5));

export interface Percentiles {
  p50: number | null;
  p90: number | null;
  p99: number | null;
}

/** Nearest-rank percentiles, in milliseconds, from pairs of a bin and its count. */
export function percentilesOf(counts: [bin: number, count: number][]): Percentiles {
  const bins = counts.toSorted(([a], [b]) => a - b);
  const total = bins.reduce((sum, [, count]) => sum + count, 0);
  const at = (percent: number): number | null => {
    let remaining = Math.ceil((total * percent) / 100);
    const found = bins.find(([, count]) => {
      remaining -= count;
      return count > 0 && remaining <= 0;
    });
    return found ? Number((middleOf(found[0]) / 1000).toPrecision(4)) : null;
  };
  return { p50: at(50), p90: at(90), p99: at(99) };
}
