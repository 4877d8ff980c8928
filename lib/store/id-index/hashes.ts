import type { OperationKey } from "../../ledger/assembly/operation-key";
import { Hash } from "../../spans/hash";

const hash = new Hash();

/** A key's hash has 32 bits that place it, and above them a few that only make it collide less often. */
export const EXTRA_BITS = 4;
export const extraHashBits = (keyHash: number): number => (keyHash * 2 ** -32) | 0;

const keyHashOf = (of: Hash, odd: 0 | 1): number =>
  (((of.bits32 & ~1) | odd) >>> 0) + (of.b >>> (32 - EXTRA_BITS)) * 2 ** 32;

const ofId = (scope: string | null, id: string): Hash =>
  hash
    .reset()
    .text(scope ?? "")
    .text(id);

/** Odd, where an operation's is even. They share the other bits, so an untagged trace is in its operation's partition. */
export const traceHash = (traceId: string): number => keyHashOf(ofId(null, traceId), 1);

/** An operation with a scope is filed a second time without it, to be found by its id alone. */
export const operationHash = ({ scope, id }: Pick<OperationKey, "scope" | "id">): number =>
  keyHashOf(ofId(scope, id), 0);

/** For what else finds an operation: a message's id or a business key. */
export const aliasHash = (alias: string): number => keyHashOf(hash.reset(1, 1).text(alias), 0);

export const partitionForHash = (keyHash: number, partitions: number): number => (keyHash >>> 1) % partitions;

export const tiebreakHash = (key: OperationKey): number => hash.reset().text(key.text).bits48;

/** One number for a trace's row and the partition that holds it. */
export const traceReference = (row: number, partition: number, partitions: number): number =>
  row * partitions + partition;
