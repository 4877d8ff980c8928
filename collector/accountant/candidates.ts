import { type Account, lastEventOf } from "../../lib/ledger/account";
import { SECOND, WIDTHS } from "../../lib/store/cover";
import type { CellKey } from "../../lib/store/store";

const SAMPLES_PER_CELL = 8;
const REMEMBERED = 100_000;
/** Most of a period's spans have arrived this long after its end. */
const SETTLING = 15 * SECOND;

export interface Candidate extends CellKey {
  /** The index of the dimension that the term is a value of, or -1 for all operations. */
  dimension: number;
}

/**
 * Picks the periods that are busy enough to deserve a cell, by sampling attempts. Its choices and its memory
 * affect only speed: where there is no cell, a question reads narrower cells or the accounts themselves.
 */
export class Candidates {
  #samples = new Map<string, number>();
  readonly #busy = new Map<string, Candidate>();

  constructor(private readonly attemptsPerCell: number) {}

  /** `attempts` is how many of the account's attempts are new. */
  sample(account: Account, attempts: number, exists: (width: number, bucket: number, term: number) => boolean): void {
    const weight = (attempts * SAMPLES_PER_CELL) / this.attemptsPerCell;
    if (Math.random() >= weight) return;
    if (this.#samples.size > REMEMBERED) this.#samples = new Map();
    const times = [account.startedAt, lastEventOf(account)];
    for (const width of WIDTHS) {
      for (const bucket of new Set(times.map((time) => Math.floor(time / (width * SECOND))))) {
        [0, ...account.dimensions].forEach((term, at) => {
          if ((term === 0 && at > 0) || exists(width, bucket, term)) return;
          const key = `${width} ${bucket} ${term}`;
          const samples = (this.#samples.get(key) ?? 0) + Math.max(1, weight);
          this.#samples.set(key, samples);
          if (samples >= SAMPLES_PER_CELL && this.#busy.size < REMEMBERED)
            this.#busy.set(key, { width, bucket, term, dimension: at - 1 });
        });
      }
    }
  }

  /** The busy cells of one second, which are made at once. */
  takeSeconds(): Candidate[] {
    return [...this.#take((width) => width === 1)];
  }

  /**
   * The busy cells whose period the stream of spans, now at `clock`, has left; narrowest first.
   * A wide cell is costly to rewrite, so it is not made while its period is still filling.
   */
  *takeSettled(clock: number): Iterable<Candidate> {
    for (const wanted of WIDTHS.toReversed())
      yield* this.#take((width, bucket) => width === wanted && isSettled(width, bucket, clock));
  }

  anySettled(clock: number): boolean {
    for (const { width, bucket } of this.#busy.values()) if (isSettled(width, bucket, clock)) return true;
    return false;
  }

  *#take(wanted: (width: number, bucket: number) => boolean): Iterable<Candidate> {
    for (const [key, candidate] of this.#busy) {
      if (!wanted(candidate.width, candidate.bucket)) continue;
      this.#busy.delete(key);
      this.#samples.delete(key);
      yield candidate;
    }
  }
}

const isSettled = (width: number, bucket: number, clock: number): boolean =>
  clock < bucket * width * SECOND - SETTLING || clock > (bucket + 1) * width * SECOND + SETTLING;
