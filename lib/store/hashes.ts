// The hashes by which traces and operations are found and assigned to partitions. They are part of the stored format.

import type { OperationKey } from "../ledger/assembly/operation-key";
import { Hash } from "../spans/hash";

const hash = new Hash();

/** The low 32 bits of a key's hash decide where the key is stored. These extra bits only make collisions rarer. */
export const EXTRA_BITS = 4;
export const extraHashBits = (keyHash: number): number => (keyHash * 2 ** -32) | 0;

const toKeyHash = (source: Hash, odd: 0 | 1): number =>
  (((source.bits32 & ~1) | odd) >>> 0) + (source.b >>> (32 - EXTRA_BITS)) * 2 ** 32;

const hashId = (scope: string | null, id: string): Hash =>
  hash
    .reset()
    .text(scope ?? "")
    .text(id);

/**
 * A trace's hash is odd and an operation's hash is even. For the same id all other bits are equal, so a trace without
 * an operation id is in the same partition as its inferred operation.
 */
export const traceHash = (traceId: string): number => toKeyHash(hashId(null, traceId), 1);

/** An operation that has a scope is indexed a second time without the scope, so that its id alone finds it. */
export const operationHash = ({ scope, id }: Pick<OperationKey, "scope" | "id">): number =>
  toKeyHash(hashId(scope, id), 0);

/** An alias is another way to find an operation: a message id or a business key. */
export const aliasHash = (alias: string): number => toKeyHash(hash.reset(1, 1).text(alias), 0);

export const partitionForHash = (keyHash: number, partitions: number): number => (keyHash >>> 1) % partitions;

/** A wider hash of the whole key. It breaks ties in lists, and identifies a kept operation. */
export const tiebreakHash = (key: OperationKey): number => hash.reset().text(key.text).bits48;

/** Combines a trace's row and its partition into one number, which is how an operation refers to the trace. */
export const traceReference = (row: number, partition: number, partitions: number): number =>
  row * partitions + partition;
