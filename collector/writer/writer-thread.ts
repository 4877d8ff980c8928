import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import type { Rows } from "../../lib/store/codec/rows";
import type { Location } from "../../lib/store/open";
import type { Partition } from "../../lib/store/partition";
import type { TableTransaction, TransactionRunner } from "../../lib/store/tables/table-transaction";
import { withTables } from "../../lib/store/tables/tables";
import { createWorker } from "../thread";
import {
  expectsReply,
  prepareTransfer,
  restoreBuffers,
  TABLE_METHODS,
  type TableMethod,
  type WriterCall,
  type WriterReply,
} from "./calls";
import { UncommittedRows } from "./uncommitted";

/** Writes a data directory's ledger on a separate thread, because SQLite does its work on the thread that calls it. */
export class LedgerWriterThread implements TransactionRunner {
  readonly #thread: Worker;
  readonly #waiting: ((reply: WriterReply) => void)[] = [];
  readonly #traces: UncommittedRows;
  readonly #operations: UncommittedRows;
  /** The number of the commit that will include what is written now. */
  #commit = 0;

  /** Every method is sent to the thread, but traces and operations are read here, without waiting for the thread. */
  readonly #tables = {
    ...Object.fromEntries(TABLE_METHODS.map((name) => [name, (...args: unknown[]) => this.#call([name, args])])),
    readTraces: (rows) => this.#traces.read(rows),
    readOperations: (rows) => this.#operations.read(rows),
    putTraces: (rows) => this.#put("putTraces", this.#traces, rows),
    saveOperations: (rows) => this.#put("saveOperations", this.#operations, rows),
    commit: (now) => this.#commitSoFar(now),
  } as TableTransaction;

  constructor(location: Location, partition: Partition) {
    this.#thread = createWorker("writer", location).on("message", (reply) => this.#waiting.shift()?.(reply));
    this.#traces = new UncommittedRows((rows) => withTables(partition).readLatestTables().readTraces(rows));
    this.#operations = new UncommittedRows((rows) => withTables(partition).readLatestTables().readOperations(rows));
  }

  async write<T>(work: (tables: TableTransaction) => Promise<T>, synced: boolean): Promise<T> {
    await this.#call(["begin", [synced]]);
    let succeeded = false;
    try {
      const result = await work(this.#tables);
      succeeded = true;
      await this.#call(["end", [true]]);
      return result;
    } finally {
      if (!succeeded) await this.#call(["end", [false]]).catch(() => {});
      this.#forget(this.#commit++);
    }
  }

  async close(): Promise<void> {
    this.#thread.postMessage(null);
    await once(this.#thread, "exit");
  }

  async #put(name: TableMethod, table: UncommittedRows, rows: Rows): Promise<void> {
    table.add(rows, this.#commit);
    await this.#call([name, [rows]]);
  }

  async #commitSoFar(now: number): Promise<void> {
    const commit = this.#commit++;
    await this.#call(["commit", [now]]);
    this.#forget(commit);
  }

  #forget(commit: number): void {
    for (const table of [this.#traces, this.#operations]) table.forget(commit);
  }

  async #call(call: WriterCall): Promise<unknown> {
    this.#thread.postMessage(...prepareTransfer(call));
    if (!expectsReply(call)) return undefined;
    const reply = await new Promise<WriterReply>((resolve) => this.#waiting.push(resolve));
    if ("failure" in reply) throw reply.failure;
    return restoreBuffers(reply.value);
  }
}
