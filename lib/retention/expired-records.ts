import { DELIVERED, INCIDENTS } from "../alerts/state";
import { findOperationsByHash } from "../queries/operations/find";
import { operationHash } from "../store/hashes";
import { DOWNTIMES, PROCESSES } from "../store/processes";
import type { Store } from "../store/store";

const RESOLUTIONS_PER_BATCH = 2000;

/**
 * A resolution stays for as long as its operation does, for example in a pinned window. `before` is epoch microseconds.
 */
async function dropResolutions(store: Store, before: number): Promise<void> {
  for (let after = 0; ; ) {
    const resolutions = await store.journal.resolutionsAfter(after, RESOLUTIONS_PER_BATCH);
    const old = resolutions.filter(({ at }) => at < before);
    if (old.length === 0) return;
    const found = await findOperationsByHash(
      store,
      old.map(({ key }) => operationHash(key)),
    );
    const counted = new Set(found.map(({ record }) => record.key.text));
    await store.journal.dropResolutions(old.flatMap(({ id, key }) => (counted.has(key.text) ? [] : id)));
    after = resolutions.at(-1)?.id as number;
  }
}

/**
 * Deletes the other data that names services and operations, once the totals of the same period have been removed.
 * `before` is epoch milliseconds.
 */
export async function dropExpiredRecords(store: Store, before: number): Promise<void> {
  await store.journal.dropRefusals(before * 1000);
  await dropResolutions(store, before * 1000);
  for (const { name } of [INCIDENTS, DELIVERED, PROCESSES, DOWNTIMES])
    await store.records.dropBefore(name, Math.floor(before));
  await store.silences.removeEndedBefore(before);
}
