export interface Percentiles {
  p50: number | null;
  p90: number | null;
  p99: number | null;
}

/** The lookup table splits each doubling of a duration into 2^6 ranges, so that every range is narrower than a bin. */
const RANGE_BITS = 6;
const RANGES_PER_DOUBLING = 1 << RANGE_BITS;

/** Histogram bins for durations. Each bin is wider than the bin before it by a fixed factor, and bin 0 holds zero. */
export class Scale {
  readonly #logGrowth: number;
  /**
   * A range is the durations that share their first seven bits. For each range, `#bins` has the bin of its first
   * duration, and `#edges` has the duration at which the next bin begins.
   */
  readonly #bins = new Int32Array(32 << RANGE_BITS);
  readonly #edges = new Float64Array(32 << RANGE_BITS);

  constructor(readonly growth: number) {
    this.#logGrowth = Math.log(growth);
    for (let range = 0; range < this.#bins.length; range++) {
      const first = Math.ceil(2 ** (range >> RANGE_BITS) * (1 + (range % RANGES_PER_DOUBLING) / RANGES_PER_DOUBLING));
      const bin = this.#computeBin(first);
      let edge = Math.max(first, Math.floor(growth ** bin) - 1);
      while (this.#computeBin(edge) === bin) edge++;
      [this.#bins[range], this.#edges[range]] = [bin, edge];
    }
  }

  /**
   * Finds the bin of a duration in whole microseconds. The table gives the same bins as a logarithm, several times
   * faster.
   */
  findBin(micros: number): number {
    if (!(micros >= 1 && micros < 2 ** 31)) return this.#computeBin(micros);
    const zeros = Math.clz32(micros);
    const range =
      ((31 - zeros) << RANGE_BITS) | (((micros << zeros) >>> (31 - RANGE_BITS)) & (RANGES_PER_DOUBLING - 1));
    return (this.#bins[range] as number) + (micros < (this.#edges[range] as number) ? 0 : 1);
  }

  #computeBin(micros: number): number {
    return micros < 1 ? 0 : 1 + Math.floor(Math.log(micros) / this.#logGrowth);
  }

  /** Returns the nearest-rank percentile in milliseconds. `bins` has pairs of a bin and its count, lowest bin first. */
  computePercentile(bins: [bin: number, count: number][], percent: number): number | null {
    let remaining = Math.ceil((bins.reduce((sum, [, count]) => sum + count, 0) * percent) / 100);
    for (const [bin, count] of bins) {
      remaining -= count;
      if (count > 0 && remaining <= 0) return bin && Number((this.growth ** (bin - 0.5) / 1000).toPrecision(4));
    }
    return null;
  }

  computePercentiles(counts: [bin: number, count: number][]): Percentiles {
    const bins = counts.toSorted(([a], [b]) => a - b);
    return {
      p50: this.computePercentile(bins, 50),
      p90: this.computePercentile(bins, 90),
      p99: this.computePercentile(bins, 99),
    };
  }
}

/** The middle of a fine bin is within 0.8% of any duration in the bin. */
export const FINE = new Scale(1.016);
/** The middle of a coarse bin is within 4%. Histograms by layer use these bins. */
export const COARSE = new Scale(1.08);

/** This is added to every duration, so that a change from 1 ms to 3 ms hardly counts. */
const LOG_TIME_OFFSET_MICROS = 5000;
const LOG_TIME_OF_ZERO = COARSE.findBin(LOG_TIME_OFFSET_MICROS);

/**
 * Returns the logarithm of a duration as a small whole number, so that sums of it are exact. One very slow case moves
 * the mean of such numbers only a little, while it can multiply the mean of the durations.
 */
export const toLogTime = (micros: number): number => COARSE.findBin(micros + LOG_TIME_OFFSET_MICROS) - LOG_TIME_OF_ZERO;

/** Returns how many times longer the typical duration is, when the mean of `toLogTime` is higher by `difference`. */
export const logTimeToRatio = (difference: number): number => COARSE.growth ** difference;
