import { type Account, lastEventTime } from "../../ledger/measures/account";
import { aggregate } from "../../ledger/measures/aggregate";
import type { Aggregates } from "../../ledger/measures/aggregates";
import type { Range } from "../ranges";
import { SECOND } from "../time-units";
import { type RollupChanges, SEPARATE } from "./changes";

const NO_BUCKETS = new Map<number, RollupChanges>();

/**
 * Adds accounts to rollups. Each thread has one instance for its whole life, because V8 would throw away the compiled
 * code of functions that were created again for each transaction.
 */
class Aggregator {
  #width = 1;
  #buckets = NO_BUCKETS;
  #dimensions: number[] = [];
  #separateValue = 0;
  #from = 0;
  #to = 0;
  #change: Aggregates | undefined;

  /** Chooses the rollups that `add` adds to. */
  select(width: number, buckets: Map<number, RollupChanges>): void {
    this.#width = width;
    this.#buckets = buckets;
  }

  /** Adds the events that an account has within `range` to `aggregates`. */
  addWithin(account: Account, sign: 1 | -1, { from, to }: Range, aggregates: Aggregates): void {
    this.#buckets = NO_BUCKETS;
    this.#from = from;
    this.#to = to;
    this.#change = aggregates;
    aggregate(account, sign, this.#findChange);
  }

  /** Given the account's `place` in `EncodedAccounts`, the work for a many-valued dimension can be deferred. */
  add(account: Account, sign: 1 | -1, place?: number): void {
    this.#dimensions = account.dimensions;
    this.#separateValue = this.#to = 0;
    aggregate(account, sign, this.#findChange);
    for (const at of SEPARATE) {
      const value = account.dimensions[at];
      if (value) this.#addSeparately(account, sign, value, place);
    }
  }

  #addSeparately(account: Account, sign: 1 | -1, value: number, place: number | undefined): void {
    const first = this.#toBucket(account.startedAt);
    const last = this.#toBucket(lastEventTime(account));
    if (place !== undefined && last - first <= 1) {
      for (let bucket = first; bucket <= last; bucket++) this.#buckets.get(bucket)?.defer(value, sign * place);
      return;
    }
    this.#separateValue = value;
    this.#to = 0;
    aggregate(account, sign, this.#findChange);
  }

  readonly #findChange = (time: number): Aggregates | undefined =>
    time >= this.#from && time < this.#to ? this.#change : this.#moveToBucket(this.#toBucket(time));

  #toBucket(time: number): number {
    return Math.floor(time / (this.#width * SECOND));
  }

  #moveToBucket(bucket: number): Aggregates | undefined {
    const changes = this.#buckets.get(bucket);
    if (!changes) return undefined;
    this.#from = bucket * this.#width * SECOND;
    this.#to = this.#from + this.#width * SECOND;
    this.#change = this.#separateValue ? changes.getSeparate(this.#separateValue) : changes.getShared(this.#dimensions);
    return this.#change;
  }
}

export const aggregator = new Aggregator();
