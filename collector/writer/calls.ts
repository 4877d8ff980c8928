import type { LedgerTransaction } from "./ledger-writer";

/** A turn is a `begin`, any calls of its ledger, and an `end` that says whether to commit. */
export type WriterCall =
  ["begin", [synced: boolean]] | [keyof LedgerTransaction, unknown[]] | ["end", [commit: boolean]];

/** After a failure, every call of the turn that is answered gets that failure. */
export type WriterReply = { value: unknown } | { failure: unknown };

/** Writes are not waited for, and that is what lets both threads work at once. */
export const isAnswered = ([name]: WriterCall): boolean => !/^(?:begin|enter|put|drop|count)/.test(name);

/** A Buffer would be cloned with all the memory that it is a part of. */
export function prepareTransfer([name, given]: WriterCall): [WriterCall, ArrayBuffer[]] {
  const own = given.map((value) => (value instanceof Buffer ? new Uint8Array(value) : value));
  return [
    [name, own] as WriterCall,
    own.flatMap((value) => (value instanceof Uint8Array ? (value.buffer as ArrayBuffer) : [])),
  ];
}

/** A Buffer arrives from another thread as a plain Uint8Array. */
export function restoreBuffers<T>(value: T): T {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length) as T;
  for (const key in value) if (typeof value[key] === "object") value[key] = restoreBuffers(value[key]);
  return value;
}
