import { type Account, lastEventOf } from "../../lib/ledger/account";
import { SECOND, WIDTHS } from "../../lib/store/cover";
import type { CellKey } from "../../lib/store/store";

const SAMPLES_PER_CELL = 8;
const REMEMBERED = 100_000;
/** Most of a period's spans have arrived this long after its end. */
const SETTLING = 15 * SECOND;

type Exists = (width: number, bucket: number, term: number) => boolean;

export interface Candidate extends CellKey {
  /** The index of the dimension that the term is a value of, or -1 for all operations. */
  dimension: number;
}

/**
 * Picks the periods that are busy enough to deserve a cell, by sampling attempts. Its choices and its memory
 * affect only speed: where there is no cell, a question reads narrower cells or the accounts themselves.
 */
export class Candidates {
  #samples = new Map<number, number>();
  readonly #seconds = new Map<number, Candidate>();
  readonly #wide = new Map<number, Candidate>();

  constructor(private readonly attemptsPerCell: number) {}

  /** `attempts` is how many of the account's attempts are new. */
  sample(account: Account, attempts: number, exists: Exists): void {
    const weight = (attempts * SAMPLES_PER_CELL) / this.attemptsPerCell;
    if (Math.random() >= weight) return;
    if (this.#samples.size > REMEMBERED) this.#samples = new Map();
    const last = lastEventOf(account);
    for (const width of WIDTHS) {
      const first = Math.floor(account.startedAt / (width * SECOND));
      const final = Math.floor(last / (width * SECOND));
      for (let dimension = -1; dimension < account.dimensions.length; dimension++) {
        const term = dimension < 0 ? 0 : (account.dimensions[dimension] as number);
        if (term === 0 && dimension >= 0) continue;
        this.#count({ width, bucket: first, term, dimension }, weight, exists);
        if (final > first) this.#count({ width, bucket: final, term, dimension }, weight, exists);
      }
    }
  }

  #count(candidate: Candidate, weight: number, exists: Exists): void {
    const { width, bucket, term } = candidate;
    if (exists(width, bucket, term)) return;
    // Keys that collide only change which cell is made.
    const key = (Math.imul(bucket, 0x9e3779b1) + Math.imul(term, 0x85ebca77) + width) >> 1;
    // What was busy a second ago likely still is, and a cell that is made early has little to catch up with.
    const likely = width === 1 && exists(1, bucket - 1, term);
    const samples = (this.#samples.get(key) ?? 0) + (likely ? SAMPLES_PER_CELL : Math.max(1, weight));
    const busy = width === 1 ? this.#seconds : this.#wide;
    if (samples >= SAMPLES_PER_CELL && busy.size < REMEMBERED) busy.set(key, candidate);
    else this.#samples.set(key, samples);
  }

  /** The busy cells of one second, which are made at once. */
  takeSeconds(): Candidate[] {
    return [...this.#take(this.#seconds, () => true)];
  }

  /**
   * The busy cells whose period the stream of spans, now at `clock`, has left; narrowest first.
   * A wide cell is costly to rewrite, so it is not made while its period is still filling.
   */
  *takeSettled(clock: number): Iterable<Candidate> {
    for (const wanted of WIDTHS.toReversed())
      yield* this.#take(this.#wide, (width, bucket) => width === wanted && isSettled(width, bucket, clock));
  }

  /** The first time, from `clock` on, at which one of them is settled. */
  settlesAt(clock: number): number {
    let first = Infinity;
    for (const { width, bucket } of this.#wide.values())
      first = Math.min(first, isSettled(width, bucket, clock) ? clock : (bucket + 1) * width * SECOND + SETTLING);
    return first;
  }

  *#take(busy: Map<number, Candidate>, wanted: (width: number, bucket: number) => boolean): Iterable<Candidate> {
    for (const [key, candidate] of busy) {
      if (!wanted(candidate.width, candidate.bucket)) continue;
      busy.delete(key);
      this.#samples.delete(key);
      yield candidate;
    }
  }
}

const isSettled = (width: number, bucket: number, clock: number): boolean =>
  clock < bucket * width * SECOND - SETTLING || clock > (bucket + 1) * width * SECOND + SETTLING;
