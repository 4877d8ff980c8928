import { type Account, lastEventTime } from "../../ledger/measures/account";
import type { RollupKey } from "../partition";
import { SECOND, WIDTHS } from "./sum-range";

const SAMPLES_PER_ROLLUP = 8;
/** The few operations of a long period lie far apart, and each takes a read of its own, so fewer deserve a cell. */
const LONG = { width: 600, samples: 3 };
const REMEMBERED = 100_000;
/** Most of a period's spans have arrived this long after its end. */
const SETTLING = 15 * SECOND;
/** What was busy within this many seconds likely still is. */
const LASTING = 10;
const NARROWEST_FIRST = WIDTHS.toReversed();

type Exists = (width: number, bucket: number, stringId: number) => boolean;

export interface RollupCandidate extends RollupKey {
  /** The index of the dimension that the term is a value of, or -1 for all operations. */
  dimension: number;
}

/**
 * Picks the periods that are busy enough to deserve a cell, by sampling attempts. Its choices and its memory
 * affect only speed: where there is no cell, a question reads narrower cells or the accounts themselves.
 */
export class RollupCandidates {
  readonly #samples = new Map<number, number>();
  /** By term: a recent second in which it was busy. */
  readonly #busyIn = new Map<number, number>();
  readonly #seconds = new Map<number, RollupCandidate>();
  readonly #wide = new Map<number, RollupCandidate>();

  constructor(private readonly attemptsPerRollup: number) {}

  /** `attempts` is how many of the account's attempts are new. */
  sample(account: Account, attempts: number, exists: Exists): void {
    const weight = (attempts * SAMPLES_PER_ROLLUP) / this.attemptsPerRollup;
    if (Math.random() >= weight) return;
    for (const memory of [this.#samples, this.#busyIn]) if (memory.size > REMEMBERED) memory.clear();
    const [{ startedAt, dimensions }, last] = [account, lastEventTime(account)];
    for (let dimension = -1; dimension < dimensions.length; dimension++) {
      const stringId = dimension < 0 ? 0 : (dimensions[dimension] as number);
      if (stringId === 0 && dimension >= 0) continue;
      this.#count(startedAt, stringId, dimension, weight, exists);
      if (Math.floor(last / SECOND) > Math.floor(startedAt / SECOND))
        this.#count(last, stringId, dimension, weight, exists, startedAt);
    }
  }

  /** Leaves out the periods that hold `counted` too. */
  #count(time: number, stringId: number, dimension: number, weight: number, exists: Exists, counted = -Infinity): void {
    for (const width of NARROWEST_FIRST) {
      const bucket = Math.floor(time / (width * SECOND));
      const key = keyOf(width, bucket, stringId);
      const busy = width === 1 ? this.#seconds : this.#wide;
      // The periods around a busy one are busy already.
      if (bucket === Math.floor(counted / (width * SECOND)) || this.#wide.has(key)) return;
      const samples = (this.#samples.get(key) ?? 0) + Math.max(1, weight);
      this.#samples.set(key, samples);
      if (samples < (width < LONG.width ? SAMPLES_PER_ROLLUP : LONG.samples)) continue;
      if (width === 1) this.#busyIn.set(stringId, bucket);
      if (busy.size < REMEMBERED && !exists(width, bucket, stringId))
        busy.set(key, { width, bucket, stringId, dimension });
    }
  }

  /** The terms that are likely to be busy in this second. A cell that is made early has little to catch up with. */
  expectedIn(second: number): number[] {
    const isRecent = (busyIn = -Infinity): boolean => Math.abs(second - busyIn) <= LASTING;
    if (!isRecent(this.#busyIn.get(0))) return [];
    for (const [stringId, busyIn] of this.#busyIn) if (!isRecent(busyIn)) this.#busyIn.delete(stringId);
    return [...this.#busyIn.keys()];
  }

  /** The busy cells of one second, which are made at once. */
  takeSeconds(): RollupCandidate[] {
    const taken = [...this.#seconds.values()];
    this.#seconds.clear();
    return taken;
  }

  /**
   * The busy cells whose period the stream of spans, now at `clock`, has left. A wide cell is costly to rewrite, so it
   * is not made while its period is still filling. Each comes after those within it, and before any that end later.
   */
  settled(clock: number): RollupCandidate[] {
    return [...this.#wide.values()]
      .filter(({ width, bucket }) => isSettled(width, bucket, clock))
      .sort((a, b) => (a.bucket + 1) * a.width - (b.bucket + 1) * b.width || a.width - b.width);
  }

  made({ width, bucket, stringId }: RollupCandidate): void {
    this.#wide.delete(keyOf(width, bucket, stringId));
  }

  /** The first time, from `clock` on, at which one of them is settled. */
  settlesAt(clock: number): number {
    let first = Infinity;
    for (const { width, bucket } of this.#wide.values())
      first = Math.min(first, isSettled(width, bucket, clock) ? clock : (bucket + 1) * width * SECOND + SETTLING);
    return first;
  }
}

/** Keys that collide only change which cell is made. */
const keyOf = (width: number, bucket: number, stringId: number): number =>
  (Math.imul(bucket, 0x9e3779b1) + Math.imul(stringId, 0x85ebca77) + width) >> 1;

const isSettled = (width: number, bucket: number, clock: number): boolean =>
  clock < bucket * width * SECOND - SETTLING || clock > (bucket + 1) * width * SECOND + SETTLING;
