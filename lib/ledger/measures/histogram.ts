export interface Percentiles {
  p50: number | null;
  p90: number | null;
  p99: number | null;
}

/** No stretch is as wide as a bin. */
const STRETCH_BITS = 6;
const STRETCHES = 1 << STRETCH_BITS;

/** Bins for durations, each a fixed share wider than the one before. Bin 0 holds zero. */
export class Scale {
  readonly #logGrowth: number;
  /** For each stretch of durations that share their first seven bits: the bin of the first, and where the next bin begins. */
  readonly #bins = new Int32Array(32 << STRETCH_BITS);
  readonly #edges = new Float64Array(32 << STRETCH_BITS);

  constructor(private readonly growth: number) {
    this.#logGrowth = Math.log(growth);
    for (let stretch = 0; stretch < this.#bins.length; stretch++) {
      const first = Math.ceil(2 ** (stretch >> STRETCH_BITS) * (1 + (stretch % STRETCHES) / STRETCHES));
      const bin = this.#computed(first);
      let edge = Math.max(first, Math.floor(growth ** bin) - 1);
      while (this.#computed(edge) === bin) edge++;
      [this.#bins[stretch], this.#edges[stretch]] = [bin, edge];
    }
  }

  /** Whole microseconds. A table gives the same bins as a logarithm, several times faster. */
  binOf(micros: number): number {
    if (!(micros >= 1 && micros < 2 ** 31)) return this.#computed(micros);
    const zeros = Math.clz32(micros);
    const stretch = ((31 - zeros) << STRETCH_BITS) | (((micros << zeros) >>> (31 - STRETCH_BITS)) & (STRETCHES - 1));
    return (this.#bins[stretch] as number) + (micros < (this.#edges[stretch] as number) ? 0 : 1);
  }

  #computed(micros: number): number {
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
