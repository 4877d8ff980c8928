import { forgetDay } from "../../../lib/store/archive";
import type { Dossier } from "../../../lib/store/codec/dossier";
import { dossiersIn } from "../../../lib/store/codec/operation";
import { removalsOf } from "../../../lib/store/codec/rows";
import { traceReference } from "../../../lib/store/keys";
import { Assembled } from "../assembled";
import { assembleMissing } from "../reassemble";
import type { Turn } from "../turn";

async function referencesInUse({ store: { partitions } }: Turn, references: number[]): Promise<Set<number>> {
  const { length } = partitions;
  const used = partitions.map(async (partition, index) => {
    const rows = references
      .filter((reference) => reference % length === index)
      .map((reference) => Math.floor(reference / length));
    return Array.from(await partition.glance().rowsInUse(rows), (row) => traceReference(row, index, length));
  });
  return new Set((await Promise.all(used)).flat());
}

/** Drops the totals of these days, and whatever only points at what has gone. The cursor is a row. */
export async function forget(turn: Turn, days: number[], cursor: number, limit: number): Promise<number | undefined> {
  const { ledger, progress, keys } = turn;
  for (const day of cursor === 0 ? days : []) await forgetDay(ledger, day);
  const rows = await ledger.uncounted(cursor, limit);
  const stored = dossiersIn(await ledger.operations(rows));
  const used = await referencesInUse(
    turn,
    stored.flatMap(({ dossier }) => dossier.traces),
  );
  // A trace that does not end stays in use after it has lost the spans of its sealed operations.
  const assembled = new Assembled();
  await assembleMissing(
    turn,
    stored.flatMap(({ dossier }) => (dossier.sealed ? dossier.traces.filter((trace) => used.has(trace)) : [])),
    assembled,
  );
  const hasSpans = ({ traces, sealed, key }: Dossier): boolean =>
    traces.some((trace) => used.has(trace) && (!sealed || assembled.get(trace)?.shareOf(key)));
  const unused = stored.flatMap(({ row, dossier }) => (hasSpans(dossier) ? [] : row));
  await ledger.enter(removalsOf(turn.bytes, unused));
  return rows.at(-1) ?? ((await keys.dropOldestEpoch(ledger, progress)) ? cursor : undefined);
}
