import type { OperationRecord } from "../../../lib/store/stored";
import { findExistingTraces } from "../../../lib/store/traces";
import { assembleMissing } from "../assemble-missing";
import { AssembledTraces } from "../assembled-traces";
import type { Cycle } from "../cycle";

/**
 * Drops the totals of these days. Then it drops the uncounted operations whose spans are gone, and the parts of the id
 * index that mostly point at removed rows. The cursor is a row.
 */
export async function forget(cycle: Cycle, days: number[], cursor: number, limit: number): Promise<number | undefined> {
  const { store, ledger } = cycle;
  if (cursor === 0) for (const day of days) await ledger.totals.forgetDay(day);
  const { operations, last } = await ledger.operations.listUncounted(cursor, limit);
  const existing = await findExistingTraces(
    store,
    operations.flatMap(({ record }) => record.traces),
  );
  // An endless trace still exists after it has lost the spans of its sealed operations, so look inside such traces.
  const assembled = new AssembledTraces();
  await assembleMissing(
    cycle,
    operations.flatMap(({ record }) => (record.sealed ? record.traces.filter((trace) => existing.has(trace)) : [])),
    assembled,
  );
  const hasSpans = ({ traces, sealed, key }: OperationRecord): boolean =>
    traces.some((trace) => existing.has(trace) && (!sealed || assembled.get(trace)?.findShare(key)));
  await ledger.operations.remove(operations.flatMap(({ row, record }) => (hasSpans(record) ? [] : row)));
  return last ?? ((await ledger.compactIdIndex()) ? cursor : undefined);
}
