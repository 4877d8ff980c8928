import type { OperationKey } from "../ledger/operation-key";
import { Hash } from "../spans/hash";

const hash = new Hash();

const idHash = (scope: string | null, id: string): number =>
  hash
    .reset()
    .text(scope ?? "")
    .text(id).bits32;

/** Odd, where an operation's is even. They share the other bits, so an untagged trace is in its operation's partition. */
export const traceHash = (traceId: string): number => (idHash(null, traceId) | 1) >>> 0;

/** An operation with a scope is filed a second time without it, to be found by its id alone. */
export const operationHash = ({ scope, id }: Pick<OperationKey, "scope" | "id">): number =>
  (idHash(scope, id) & ~1) >>> 0;

/** For what else finds an operation: a message's id or a business key. */
export const aliasHash = (alias: string): number => (hash.reset(1, 1).text(alias).bits32 & ~1) >>> 0;

export const partitionOf = (keyHash: number, partitions: number): number => (keyHash >>> 1) % partitions;

export const tiebreakOf = (key: OperationKey): number => hash.reset().text(key.text).bits48;

/** One number for a trace's row and the partition that holds it. */
export const traceReference = (row: number, partition: number, partitions: number): number =>
  row * partitions + partition;
