export interface Percentiles {
  p50: number | null;
  p90: number | null;
  p99: number | null;
}

/** Bins for durations, each a fixed share wider than the one before. Bin 0 holds zero. */
export class Scale {
  readonly #logGrowth: number;

  constructor(private readonly growth: number) {
    this.#logGrowth = Math.log(growth);
  }

  binOf(micros: number): number {
    return micros < 1 ? 0 : 1 + Math.floor(Math.log(micros) / this.#logGrowth);
  }

  /** The nearest-rank percentile, in milliseconds, from pairs of a bin and its count, lowest bin first. */
  percentileOf(bins: [bin: number, count: number][], percent: number): number | null {
    let remaining = Math.ceil((bins.reduce((sum, [, count]) => sum + count, 0) * percent) / 100);
    for (const [bin, count] of bins) {
      remaining -= count;
      if (count > 0 && remaining <= 0) return bin && Number((this.growth ** (bin - 0.5) / 1000).toPrecision(4));
    }
    return null;
  }

  percentilesOf(counts: [bin: number, count: number][]): Percentiles {
    const bins = counts.toSorted(([a], [b]) => a - b);
    return { p50: this.percentileOf(bins, 50), p90: this.percentileOf(bins, 90), p99: this.percentileOf(bins, 99) };
  }
}

/** The middle of a bin is within 0.8% of anything in it. */
export const FINE = new Scale(1.016);
/** Within 4%, for what is kept by layer. */
export const COARSE = new Scale(1.08);
