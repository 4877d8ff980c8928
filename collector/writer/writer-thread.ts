import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import type { Rows } from "../../lib/store/codec/rows";
import type { Location } from "../../lib/store/open";
import type { Partition } from "../../lib/store/partition";
import { newThread } from "../thread";
import { isAnswered, prepareTransfer, restoreBuffers, type WriterCall, type WriterReply } from "./calls";
import type { LedgerTransaction, LedgerWriter } from "./ledger-writer";
import { UncommittedRows } from "./uncommitted";

/** A clerk on a thread of its own, for a data directory: SQLite does its work on the thread that calls it. */
export class LedgerWriterThread implements LedgerWriter {
  readonly #thread: Worker;
  readonly #waiting: ((answer: WriterReply) => void)[] = [];
  readonly #traces: UncommittedRows;
  readonly #operations: UncommittedRows;
  /** The number of the commit that what is written now will be part of. */
  #commit = 0;

  readonly #own: Partial<LedgerTransaction> = {
    traces: (rows) => this.#traces.read(rows),
    operations: (rows) => this.#operations.read(rows),
    putTraces: (rows) => this.#put("putTraces", this.#traces, rows),
    enter: (rows) => this.#put("enter", this.#operations, rows),
    commit: (now) => this.#committed(now),
  };
  readonly #ledger = new Proxy(this.#own as LedgerTransaction, {
    get: (own, name: keyof LedgerTransaction) => own[name] ?? ((...given: unknown[]) => this.#call([name, given])),
  });

  constructor(location: Location, partition: Partition) {
    this.#thread = newThread("writer", location).on("message", (answer) => this.#waiting.shift()?.(answer));
    this.#traces = new UncommittedRows((rows) => partition.readLatest().traces(rows));
    this.#operations = new UncommittedRows((rows) => partition.readLatest().operations(rows));
  }

  async write<T>(work: (ledger: LedgerTransaction) => Promise<T>, synced: boolean): Promise<T> {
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

  async #put(name: keyof LedgerTransaction, table: UncommittedRows, rows: Rows): Promise<void> {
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

  async #call(call: WriterCall): Promise<unknown> {
    this.#thread.postMessage(...prepareTransfer(call));
    if (!isAnswered(call)) return undefined;
    const answer = await new Promise<WriterReply>((resolve) => this.#waiting.push(resolve));
    if ("failure" in answer) throw answer.failure;
    return restoreBuffers(answer.value);
  }
}
