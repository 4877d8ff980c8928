import type { Account } from "../../ledger/measures/account";
import { operationHash, partitionForHash } from "../id-index/hashes";
import type { Progress } from "../partition";
import { clippedTo, contains, overlaps } from "../ranges";
import { copySealedTotals } from "../rollups/sealed-totals";
import type { Kept } from "../sealing/kept";
import type { Sealing } from "../sealing/state";
import type { Sql, SqlReading } from "./database";
import { earlierKept, operationsAsKept, storesKeptAccounts } from "./earlier-kept";
import { SqlPartitionReader } from "./partition-reader";
import { SqlPartitionWriter } from "./partition-writer";

const KEPT_TOGETHER = 5000;

/** One partition of a store. */
export interface LedgerPlace {
  index: number;
  /** How many partitions the store has. */
  partitions: number;
}

/** `closing` is given only if the new ledger has the same partitions as the earlier one. */
type CarriedSealing = Pick<Sealing, "sealed" | "order"> & Partial<Pick<Sealing, "closing">>;

async function* keptIn(ledgers: SqlReading[], index: number): AsyncIterable<Kept[]> {
  const ledger = ledgers[index] as SqlReading;
  const hasAccounts = await storesKeptAccounts(ledger);
  for (let after = -1; ; ) {
    const kept = await (hasAccounts
      ? new SqlPartitionReader(ledger).kept(after, KEPT_TOGETHER)
      : earlierKept(ledgers, index, after, KEPT_TOGETHER));
    if (kept.length === 0) return;
    yield kept;
    after = (kept.at(-1) as Kept).hash;
  }
}

/**
 * Other rules would group the spans of a partly archived period differently, so some would count twice and others not
 * at all. The operations that are left of it are therefore kept as they stand, until the order reaches them.
 * Says whether the new ledger then has all of them.
 */
async function keepUnarchived(
  { ledgers, index }: { ledgers: SqlReading[]; index: number },
  writer: SqlPartitionWriter,
  sealing: CarriedSealing,
): Promise<boolean> {
  const { order, closing } = sealing;
  if (order?.kind !== "archive" || !closing) return false;
  const all: Progress[] = [];
  for (const ledger of ledgers) all.push(await new SqlPartitionReader(ledger).progress());
  const own = all[index] as Progress;
  if (own.keepsOrder === order.id) return true;
  // Half way through a rebuild, an account may lack some of its spans.
  if (all.every((each) => each.order.id !== order.id) || all.some(({ backfill }) => backfill > 0)) return false;
  if (own.order.id === order.id && own.order.done) return true;

  const archived = clippedTo(closing.ranges, { from: 0, to: own.order.id === order.id ? own.order.cursor : 0 });
  const isLeft = ({ startedAt, endedAt }: Account): boolean =>
    overlaps(closing.ranges, { from: startedAt, to: endedAt + 1 }) && !contains(archived, startedAt);
  for await (const kept of operationsAsKept(ledgers, index, isLeft))
    await writer.putKept(kept.map((each) => ({ ...each, row: 0 })));
  return true;
}

/**
 * Adds to a new ledger what cannot be worked out again from one partition of an earlier ledger: the kept operations
 * that belong in the new one, and with `withTotals` the sealed totals.
 */
export async function carryOver(
  from: { ledgers: SqlReading[]; index: number },
  to: LedgerPlace & { ledger: Sql },
  sealing: CarriedSealing,
  withTotals: boolean,
): Promise<void> {
  const { sealed, order } = sealing;
  const [reader, writer] = [
    new SqlPartitionReader(from.ledgers[from.index] as SqlReading),
    new SqlPartitionWriter(to.ledger),
  ];
  if (withTotals) await copySealedTotals(reader, writer, sealed);
  // A hash alone does not tell which partition counts its operation, so every partition gets it.
  const belongs = ({ operation }: Kept): boolean =>
    !operation || partitionForHash(operationHash(operation.key), to.partitions) === to.index;
  for await (const kept of keptIn(from.ledgers, from.index))
    await writer.putKept(kept.filter(belongs).map((each) => ({ ...each, row: 0 })));
  const keepsOrder = (await keepUnarchived(from, writer, sealing)) ? order?.id : undefined;

  const [before, after] = [await reader.progress(), await writer.progress()];
  const swept = withTotals ? before.swept : 0;
  await writer.putProgress({
    ...after,
    // Rows are numbered afresh in every ledger, so any order but `archive` is taken up from its start.
    order: { ...before.order, cursor: order?.kind === "archive" ? before.order.cursor : 0 },
    restoresKept: true,
    keepsOrder,
    swept: after.swept + swept,
    spans: after.spans + swept,
  });
}
