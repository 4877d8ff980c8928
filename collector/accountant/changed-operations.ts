import { operationHash } from "../../lib/store/hashes";
import type { OperationRecord } from "../../lib/store/stored";
import type { HashedMap } from "./hashed-map";

/** The operations to account for again, by the text of their key. Each record holds only what is new. */
export type ChangedOperations = HashedMap<OperationRecord>;

/** Adds a change, and merges it with any earlier change to the same operation. */
export function addChange(changed: ChangedOperations, change: OperationRecord): void {
  const known = changed.putIfAbsent(operationHash(change.key), change.key.text, change);
  if (!known) return;
  for (const trace of change.traces) known.traces.push(trace);
  known.resolution = change.resolution ?? known.resolution;
  if (change.sealed) known.sealed = change.sealed;
}
