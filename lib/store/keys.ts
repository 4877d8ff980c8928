import type { OperationKey } from "../ledger/operation-key";
import { Hash } from "../spans/hash";
import type { PartitionReader } from "./store";

// Random ids in one growing index get slower to insert by the hour. So a key is filed in a slot made of the
// current epoch and a 32-bit hash, and an epoch closes when it is full. Hashes collide: always check the row.

const hash = new Hash();
const EPOCH_SLOTS = 2 ** 32;

export const slotOf = (epoch: number, keyHash: number): number => epoch * EPOCH_SLOTS + keyHash;
export const hashOfSlot = (slot: number): number => slot % EPOCH_SLOTS;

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

/** The rows filed under a hash in any epoch. The accountant, which asks far more often, uses `KeyIndex`. */
export async function rowsWithHash(reader: PartitionReader, keyHash: number): Promise<number[]> {
  const { epoch } = await reader.progress();
  const slots = Array.from({ length: epoch + 1 }, (_, each) => slotOf(each, keyHash));
  return (await reader.rowsIn(slots)).map(([, row]) => row);
}
