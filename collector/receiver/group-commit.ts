import { setImmediate } from "node:timers/promises";
import type { Batch } from "../../lib/spans/packed";
import { appendToJournal } from "../../lib/store/journal/partitions";
import type { Store } from "../../lib/store/store";

/** Batches that arrive while the disk is busy share the next synced commit. */
export class GroupCommit {
  #next: { batches: Batch[]; done: Promise<void> } | undefined;
  #last: Promise<unknown> = Promise.resolve();

  /** `clock` returns the time of receipt, in epoch microseconds. */
  constructor(
    private readonly store: Store,
    private readonly clock: () => number,
  ) {}

  /** Resolves once the batches are synced to disk. */
  append(added: Batch[]): Promise<void> {
    if (!this.#next) {
      const batches: Batch[] = [];
      this.#next = { batches, done: this.#commit(batches, this.#last) };
      this.#last = this.#next.done.catch(() => {});
    }
    this.#next.batches.push(...added);
    return this.#next.done;
  }

  async #commit(batches: Batch[], previous: Promise<unknown>): Promise<void> {
    await previous;
    await setImmediate();
    this.#next = undefined;
    await appendToJournal(this.store, batches, this.clock());
  }
}
