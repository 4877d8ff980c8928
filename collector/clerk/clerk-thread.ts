import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import type { Rows } from "../../lib/store/codec/rows";
import type { Location } from "../../lib/store/place";
import type { Partition } from "../../lib/store/store";
import { newThread } from "../thread";
import { type Answer, type Call, handedOver, isAnswered, withBuffers } from "./calls";
import type { Clerk, Ledger } from "./clerk";
import { Uncommitted } from "./uncommitted";

/** A clerk on a thread of its own, for a data directory: SQLite does its work on the thread that calls it. */
export class ClerkThread implements Clerk {
  readonly #thread: Worker;
  readonly #waiting: ((answer: Answer) => void)[] = [];
  readonly #traces: Uncommitted;
  readonly #operations: Uncommitted;
  /** The number of the commit that what is written now will be part of. */
  #commit = 0;

  readonly #own: Partial<Ledger> = {
    traces: (rows) => this.#traces.read(rows),
    operations: (rows) => this.#operations.read(rows),
    putTraces: (rows) => this.#put("putTraces", this.#traces, rows),
    enter: (rows) => this.#put("enter", this.#operations, rows),
    commit: (now) => this.#committed(now),
  };
  readonly #ledger = new Proxy(this.#own as Ledger, {
    get: (own, name: keyof Ledger) => own[name] ?? ((...given: unknown[]) => this.#call([name, given])),
  });

  constructor(location: Location, partition: Partition) {
    this.#thread = newThread("clerk", location).on("message", (answer) => this.#waiting.shift()?.(answer));
    this.#traces = new Uncommitted((rows) => partition.glance().traces(rows));
    this.#operations = new Uncommitted((rows) => partition.glance().operations(rows));
  }

  async write<T>(work: (ledger: Ledger) => Promise<T>, synced: boolean): Promise<T> {
    await this.#call(["begin", [synced]]);
    let worked = false;
    try {
      const result = await work(this.#ledger);
      worked = true;
      await this.#call(["end", [true]]);
      return result;
    } finally {
      if (!worked) await this.#call(["end", [false]]).catch(() => {});
      this.#forget(this.#commit++);
    }
  }

  async close(): Promise<void> {
    this.#thread.postMessage(null);
    await once(this.#thread, "exit");
  }

  async #put(name: keyof Ledger, table: Uncommitted, rows: Rows): Promise<void> {
    table.add(rows, this.#commit);
    await this.#call([name, [rows]]);
  }

  async #committed(now: number): Promise<void> {
    const commit = this.#commit++;
    await this.#call(["commit", [now]]);
    this.#forget(commit);
  }

  #forget(commit: number): void {
    for (const table of [this.#traces, this.#operations]) table.forget(commit);
  }

  async #call(call: Call): Promise<unknown> {
    this.#thread.postMessage(...handedOver(call));
    if (!isAnswered(call)) return undefined;
    const answer = await new Promise<Answer>((resolve) => this.#waiting.push(resolve));
    if ("failure" in answer) throw answer.failure;
    return withBuffers(answer.value);
  }
}
