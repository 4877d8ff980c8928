// Moves the sealed totals and the kept operations to a new ledger, because the journal cannot rebuild them.

import type { Account } from "../../ledger/measures/account";
import { operationHash, partitionForHash } from "../hashes";
import type { Progress } from "../partition";
import { clipRanges, contains, overlaps } from "../ranges";
import { copySealedTotals } from "../rollups/sealed-totals";
import type { Kept } from "../sealing/kept";
import type { Sealing } from "../sealing/state";
import type { Sql, SqlReading } from "./database";
import { readEarlierKept, readOperationsAsKept, storesKeptAccounts } from "./earlier-kept";
import { SqlTableReader } from "./table-reader";
import { SqlTableWriter } from "./table-writer";

const KEPT_TOGETHER = 5000;

/** One partition of a store. */
export interface LedgerPlace {
  index: number;
  /** How many partitions the store has. */
  partitions: number;
}

/** `closing` is given only if the new ledger has the same partitions as the earlier one. */
type CarriedSealing = Pick<Sealing, "sealed" | "order"> & Partial<Pick<Sealing, "closing">>;

async function* readAllKept(ledgers: SqlReading[], index: number): AsyncIterable<Kept[]> {
  const ledger = ledgers[index] as SqlReading;
  const hasAccounts = await storesKeptAccounts(ledger);
  for (let after = -1; ; ) {
    const kept = await (hasAccounts
      ? new SqlTableReader(ledger).listKept(after, KEPT_TOGETHER)
      : readEarlierKept(ledgers, index, after, KEPT_TOGETHER));
    if (kept.length === 0) return;
    yield kept;
    after = (kept.at(-1) as Kept).hash;
  }
}

/**
 * Other rules would group the spans of a partly archived period differently, so some spans would count twice and others
 * not at all. The remaining operations of that period are therefore kept as they stand, until the order reaches them.
 * Returns whether the new ledger then has all of those operations.
 */
async function keepUnarchived(
  { ledgers, index }: { ledgers: SqlReading[]; index: number },
  writer: SqlTableWriter,
  sealing: CarriedSealing,
): Promise<boolean> {
  const { order, closing } = sealing;
  if (order?.kind !== "archive" || !closing) return false;
  const all: Progress[] = [];
  for (const ledger of ledgers) all.push(await new SqlTableReader(ledger).progress());
  const own = all[index] as Progress;
  if (own.keepsOrder === order.id) return true;
  // Half way through a rebuild, an account may lack some of its spans.
  if (all.every((each) => each.order.id !== order.id) || all.some(({ backfill }) => backfill > 0)) return false;
  if (own.order.id === order.id && own.order.done) return true;

  const archived = clipRanges(closing.ranges, { from: 0, to: own.order.id === order.id ? own.order.cursor : 0 });
  const isUnarchived = ({ startedAt, endedAt }: Account): boolean =>
    overlaps(closing.ranges, { from: startedAt, to: endedAt + 1 }) && !contains(archived, startedAt);
  for await (const kept of readOperationsAsKept(ledgers, index, isUnarchived))
    await writer.putKept(kept.map((each) => ({ ...each, row: 0 })));
  return true;
}

/**
 * Copies from one partition of an earlier ledger the kept operations that belong in the new partition. With
 * `withTotals`, it also adds the sealed totals.
 */
export async function carryOver(
  from: { ledgers: SqlReading[]; index: number },
  to: LedgerPlace & { ledger: Sql },
  sealing: CarriedSealing,
  withTotals: boolean,
): Promise<void> {
  const { sealed, order } = sealing;
  const [reader, writer] = [new SqlTableReader(from.ledgers[from.index] as SqlReading), new SqlTableWriter(to.ledger)];
  if (withTotals) await copySealedTotals(reader, writer, sealed);
  // A hash alone does not tell which partition counts the operation, so every partition gets such an entry.
  const belongs = ({ operation }: Kept): boolean =>
    !operation || partitionForHash(operationHash(operation.key), to.partitions) === to.index;
  for await (const kept of readAllKept(from.ledgers, from.index))
    await writer.putKept(kept.filter(belongs).map((each) => ({ ...each, row: 0 })));
  const keepsOrder = (await keepUnarchived(from, writer, sealing)) ? order?.id : undefined;

  const [before, after] = [await reader.progress(), await writer.progress()];
  const swept = withTotals ? before.swept : 0;
  await writer.putProgress({
    ...after,
    // Every ledger numbers its rows differently, so any order but `archive` starts again from its beginning.
    order: { ...before.order, cursor: order?.kind === "archive" ? before.order.cursor : 0 },
    restoresKept: true,
    keepsOrder,
    swept: after.swept + swept,
    spans: after.spans + swept,
  });
}
