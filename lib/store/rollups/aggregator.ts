import { type Account, lastEventTime } from "../../ledger/measures/account";
import { aggregate } from "../../ledger/measures/aggregate";
import type { Aggregates } from "../../ledger/measures/aggregates";
import type { Range } from "../ranges";
import { type RollupChanges, SEPARATE } from "./changes";
import { SECOND } from "./sum-range";

const NO_BUCKETS = new Map<number, RollupChanges>();

/** Posts accounts to cells. A thread has one, as the compiled code of a function that is made anew each turn is thrown away with it. */
class Aggregator {
  #width = 1;
  #buckets = NO_BUCKETS;
  #dimensions: number[] = [];
  #separateValue = 0;
  #from = 0;
  #to = 0;
  #change: Aggregates | undefined;

  /** Chooses the cells that `post` posts to. */
  select(width: number, buckets: Map<number, RollupChanges>): void {
    this.#width = width;
    this.#buckets = buckets;
  }

  /** Adds to one tally what an account has within `range`. */
  addWithin(account: Account, sign: 1 | -1, { from, to }: Range, aggregates: Aggregates): void {
    this.#buckets = NO_BUCKETS;
    this.#from = from;
    this.#to = to;
    this.#change = aggregates;
    aggregate(account, sign, this.#changeAt);
  }

  /** With its `place` among the turn's encoded accounts, its tenant's share can be left for later. */
  add(account: Account, sign: 1 | -1, place?: number): void {
    this.#dimensions = account.dimensions;
    this.#separateValue = this.#to = 0;
    aggregate(account, sign, this.#changeAt);
    for (const at of SEPARATE) {
      const value = account.dimensions[at];
      if (value) this.#addSeparately(account, sign, value, place);
    }
  }

  #addSeparately(account: Account, sign: 1 | -1, value: number, place: number | undefined): void {
    const first = this.#bucketOf(account.startedAt);
    const last = this.#bucketOf(lastEventTime(account));
    if (place !== undefined && last - first <= 1) {
      for (let bucket = first; bucket <= last; bucket++) this.#buckets.get(bucket)?.owe(value, sign * place);
      return;
    }
    this.#separateValue = value;
    this.#to = 0;
    aggregate(account, sign, this.#changeAt);
  }

  readonly #changeAt = (time: number): Aggregates | undefined =>
    time >= this.#from && time < this.#to ? this.#change : this.#enter(this.#bucketOf(time));

  #bucketOf(time: number): number {
    return Math.floor(time / (this.#width * SECOND));
  }

  #enter(bucket: number): Aggregates | undefined {
    const changes = this.#buckets.get(bucket);
    if (!changes) return undefined;
    this.#from = bucket * this.#width * SECOND;
    this.#to = this.#from + this.#width * SECOND;
    this.#change = this.#separateValue ? changes.alone(this.#separateValue) : changes.shared(this.#dimensions);
    return this.#change;
  }
}

export const aggregator = new Aggregator();
