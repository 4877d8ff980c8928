import { type Account, lastEventTime } from "../../ledger/measures/account";
import type { RollupKey } from "../tables/tables";
import { SECOND } from "../time-units";
import { WIDTHS } from "./sum-range";

const SAMPLES_PER_ROLLUP = 8;
/** The few operations of a long period lie far apart, and each needs its own read. So fewer justify a rollup. */
const LONG = { width: 600, samples: 3 };
const MOST_REMEMBERED = 100_000;
/** Most of a period's spans have arrived this long after the period's end. */
const SETTLING = 15 * SECOND;
/** A string id that was busy within this many seconds is probably still busy. */
const RECENT_SECONDS = 10;
const NARROWEST_FIRST = WIDTHS.toReversed();

type RollupExists = (width: number, bucket: number, stringId: number) => boolean;

export interface RollupCandidate extends RollupKey {
  /** The index of the dimension that the string id is a value of, or -1 for all operations. */
  dimension: number;
}

/**
 * Picks the periods that are busy enough to need a rollup, by sampling attempts. The choices affect only speed: where
 * there is no rollup, a query reads narrower rollups or the accounts themselves.
 */
export class RollupCandidates {
  readonly #samples = new Map<number, number>();
  /** For each string id, a recent second in which it was busy. */
  readonly #busyIn = new Map<number, number>();
  readonly #seconds = new Map<number, RollupCandidate>();
  readonly #wide = new Map<number, RollupCandidate>();

  constructor(private readonly attemptsPerRollup: number) {}

  /** `attempts` is how many of the account's attempts are new. */
  sample(account: Account, attempts: number, exists: RollupExists): void {
    const samplesDue = (attempts * SAMPLES_PER_ROLLUP) / this.attemptsPerRollup;
    if (Math.random() >= samplesDue) return;
    for (const memory of [this.#samples, this.#busyIn]) if (memory.size > MOST_REMEMBERED) memory.clear();
    const [{ startedAt, dimensions }, last] = [account, lastEventTime(account)];
    for (let dimension = -1; dimension < dimensions.length; dimension++) {
      const stringId = dimension < 0 ? 0 : (dimensions[dimension] as number);
      if (stringId === 0 && dimension >= 0) continue;
      this.#count(startedAt, stringId, dimension, samplesDue, exists);
      if (Math.floor(last / SECOND) > Math.floor(startedAt / SECOND))
        this.#count(last, stringId, dimension, samplesDue, exists, startedAt);
    }
  }

  /** Counts a sample in each period that holds `time`, except in the periods that also hold the time `counted`. */
  #count(
    time: number,
    stringId: number,
    dimension: number,
    samplesDue: number,
    exists: RollupExists,
    counted = -Infinity,
  ): void {
    for (const width of NARROWEST_FIRST) {
      const bucket = Math.floor(time / (width * SECOND));
      const key = hashRollupKey(width, bucket, stringId);
      const busy = width === 1 ? this.#seconds : this.#wide;
      // The wider periods that contain a busy period are already known to be busy.
      if (bucket === Math.floor(counted / (width * SECOND)) || this.#wide.has(key)) return;
      const samples = (this.#samples.get(key) ?? 0) + Math.max(1, samplesDue);
      this.#samples.set(key, samples);
      if (samples < (width < LONG.width ? SAMPLES_PER_ROLLUP : LONG.samples)) continue;
      if (width === 1) this.#busyIn.set(stringId, bucket);
      if (busy.size < MOST_REMEMBERED && !exists(width, bucket, stringId))
        busy.set(key, { width, bucket, stringId, dimension });
    }
  }

  /**
   * Returns the string ids that are likely to be busy in this second. A rollup that is created early has few accounts
   * to read.
   */
  predictBusy(second: number): number[] {
    const isRecent = (busyIn = -Infinity): boolean => Math.abs(second - busyIn) <= RECENT_SECONDS;
    if (!isRecent(this.#busyIn.get(0))) return [];
    for (const [stringId, busyIn] of this.#busyIn) if (!isRecent(busyIn)) this.#busyIn.delete(stringId);
    return [...this.#busyIn.keys()];
  }

  /** Returns the candidates that are one second wide. Those rollups are created at once. */
  takeSeconds(): RollupCandidate[] {
    const taken = [...this.#seconds.values()];
    this.#seconds.clear();
    return taken;
  }

  /**
   * Returns the wider candidates whose period has settled, given that arriving spans are now at `clock`. A wide rollup
   * is costly to rewrite, so it is not created while its period is still filling. Each candidate comes after the
   * candidates within its period, and before any that end later.
   */
  listSettled(clock: number): RollupCandidate[] {
    return [...this.#wide.values()]
      .filter(({ width, bucket }) => isSettled(width, bucket, clock))
      .sort((a, b) => (a.bucket + 1) * a.width - (b.bucket + 1) * b.width || a.width - b.width);
  }

  remove({ width, bucket, stringId }: RollupCandidate): void {
    this.#wide.delete(hashRollupKey(width, bucket, stringId));
  }

  /** Returns the first time, from `clock` on, at which a wide candidate is settled. */
  nextSettledAt(clock: number): number {
    let first = Infinity;
    for (const { width, bucket } of this.#wide.values())
      first = Math.min(first, isSettled(width, bucket, clock) ? clock : (bucket + 1) * width * SECOND + SETTLING);
    return first;
  }
}

/** A collision only changes which rollup is created. */
const hashRollupKey = (width: number, bucket: number, stringId: number): number =>
  (Math.imul(bucket, 0x9e3779b1) + Math.imul(stringId, 0x85ebca77) + width) >> 1;

const isSettled = (width: number, bucket: number, clock: number): boolean =>
  clock < bucket * width * SECOND - SETTLING || clock > (bucket + 1) * width * SECOND + SETTLING;
