import { readOperationRecords } from "../../../lib/store/codec/operation";
import type { OperationRecord } from "../../../lib/store/codec/operation-record";
import { encodeRemovals } from "../../../lib/store/codec/rows";
import { traceReference } from "../../../lib/store/id-index/hashes";
import { forgetDay } from "../../../lib/store/rollups/sealed-totals";
import { AssembledTraces } from "../assembled";
import type { Cycle } from "../cycle";
import { assembleMissing } from "../reassemble";

async function referencesInUse({ store: { partitions } }: Cycle, references: number[]): Promise<Set<number>> {
  const { length } = partitions;
  const used = partitions.map(async (partition, index) => {
    const rows = references
      .filter((reference) => reference % length === index)
      .map((reference) => Math.floor(reference / length));
    return Array.from(await partition.readLatest().rowsInUse(rows), (row) => traceReference(row, index, length));
  });
  return new Set((await Promise.all(used)).flat());
}

/** Drops the totals of these days, and whatever only points at what has gone. The cursor is a row. */
export async function forget(cycle: Cycle, days: number[], cursor: number, limit: number): Promise<number | undefined> {
  const { ledger, progress, keys } = cycle;
  for (const day of cursor === 0 ? days : []) await forgetDay(ledger, day);
  const rows = await ledger.uncounted(cursor, limit);
  const stored = readOperationRecords(await ledger.operations(rows));
  const used = await referencesInUse(
    cycle,
    stored.flatMap(({ record }) => record.traces),
  );
  // A trace that does not end stays in use after it has lost the spans of its sealed operations.
  const assembled = new AssembledTraces();
  await assembleMissing(
    cycle,
    stored.flatMap(({ record }) => (record.sealed ? record.traces.filter((trace) => used.has(trace)) : [])),
    assembled,
  );
  const hasSpans = ({ traces, sealed, key }: OperationRecord): boolean =>
    traces.some((trace) => used.has(trace) && (!sealed || assembled.get(trace)?.shareOf(key)));
  const unused = stored.flatMap(({ row, record }) => (hasSpans(record) ? [] : row));
  await ledger.enter(encodeRemovals(cycle.bytes, unused));
  return rows.at(-1) ?? ((await keys.dropOldestEpoch(ledger, progress)) ? cursor : undefined);
}
