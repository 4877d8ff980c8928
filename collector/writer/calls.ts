// The messages between the accountant's thread and the writer thread.

import type { TableTransaction } from "../../lib/store/tables/table-transaction";

export type TableMethod = keyof TableTransaction;

/** A transaction is a `begin`, any number of calls of the tables' methods, and an `end` that says whether to commit. */
export type WriterCall = ["begin", [synced: boolean]] | [TableMethod, unknown[]] | ["end", [commit: boolean]];

/** After a call has failed, every later reply in the same transaction carries that failure. */
export type WriterReply = { value: unknown } | { failure: unknown };

/** The caller must wait for a method that returns a value. For any other method, waiting is a choice. */
type ReplyPolicy<M extends TableMethod> =
  NonNullable<TableTransaction[M]> extends (...args: never[]) => Promise<void> ? "wait" | "continue" : "wait";

/**
 * Says for each method whether the caller waits for a reply. The caller continues without waiting after a write, and
 * that lets both threads work at the same time. A new method does not compile until it is listed here.
 */
const REPLY_POLICIES = {
  progress: "wait",
  readKeyPages: "wait",
  readKeyRuns: "wait",
  readKeyFilter: "wait",
  readSpanFilters: "wait",
  readTraces: "wait",
  readOperations: "wait",
  listRowsBelow: "wait",
  findRowsInUse: "wait",
  listExpiredRows: "wait",
  listUncountedRows: "wait",
  listOldest: "wait",
  readRollups: "wait",
  readWholeRollups: "wait",
  listRollups: "wait",
  readMessages: "wait",
  listKept: "wait",
  findKept: "wait",
  finish: "wait",
  commit: "wait",

  putProgress: "continue",
  putKeyRun: "continue",
  dropKeyRuns: "continue",
  putKeyEpoch: "continue",
  dropKeyEpoch: "continue",
  putSpanFilter: "continue",
  dropSpanFilters: "continue",
  putTraces: "continue",
  saveOperations: "continue",
  putRollups: "continue",
  dropRollups: "continue",
  countArrivals: "continue",
  dropArrivals: "continue",
  putMessages: "continue",
  dropMessages: "continue",
  putKept: "continue",
  dropKept: "continue",
} satisfies { [M in TableMethod]: ReplyPolicy<M> };

export const TABLE_METHODS = Object.keys(REPLY_POLICIES) as TableMethod[];

export const expectsReply = ([name]: WriterCall): boolean =>
  name === "end" || (name !== "begin" && REPLY_POLICIES[name] === "wait");

/**
 * Returns the arguments for `postMessage`. Each Buffer is copied and then transferred, because cloning a Buffer would
 * clone all the memory that the Buffer is a view of.
 */
export function prepareTransfer([name, args]: WriterCall): [WriterCall, ArrayBuffer[]] {
  const copies = args.map((value) => (value instanceof Buffer ? new Uint8Array(value) : value));
  return [
    [name, copies] as WriterCall,
    copies.flatMap((value) => (value instanceof Uint8Array ? (value.buffer as ArrayBuffer) : [])),
  ];
}

/** A Buffer arrives from another thread as a plain Uint8Array. This turns each one in `value` back into a Buffer. */
export function restoreBuffers<T>(value: T): T {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length) as T;
  for (const key in value) if (typeof value[key] === "object") value[key] = restoreBuffers(value[key]);
  return value;
}
