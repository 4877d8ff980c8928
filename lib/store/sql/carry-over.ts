import { copySealedTotals } from "../archive";
import type { Kept } from "../kept";
import { operationHash, partitionOf } from "../keys";
import type { Sealing } from "../sealing";
import type { Reading, Sql } from "./database";
import { earlierKept, storesKeptAccounts } from "./earlier-kept";
import { SqlPartitionReader } from "./partition-reader";
import { SqlPartitionWriter } from "./partition-writer";

const KEPT_TOGETHER = 5000;

/** One partition of a store. */
export interface LedgerPlace {
  index: number;
  /** How many partitions the store has. */
  partitions: number;
}

async function* keptIn(ledgers: Reading[], index: number): AsyncIterable<Kept[]> {
  const ledger = ledgers[index] as Reading;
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
 * Adds to a new ledger what cannot be worked out again from one partition of an earlier ledger: the kept operations
 * that belong in the new one, and with `withTotals` the sealed totals.
 */
export async function carryOver(
  from: { ledgers: Reading[]; index: number },
  to: LedgerPlace & { ledger: Sql },
  { sealed, order }: Pick<Sealing, "sealed" | "order">,
  withTotals: boolean,
): Promise<void> {
  const [reader, writer] = [
    new SqlPartitionReader(from.ledgers[from.index] as Reading),
    new SqlPartitionWriter(to.ledger),
  ];
  if (withTotals) await copySealedTotals(reader, writer, sealed);
  // A hash alone does not tell which partition counts its operation, so every partition gets it.
  const belongs = ({ operation }: Kept): boolean =>
    !operation || partitionOf(operationHash(operation.key), to.partitions) === to.index;
  for await (const kept of keptIn(from.ledgers, from.index))
    await writer.putKept(kept.filter(belongs).map((each) => ({ ...each, row: 0 })));

  const [before, after] = [await reader.progress(), await writer.progress()];
  const swept = withTotals ? before.swept : 0;
  await writer.putProgress({
    ...after,
    // Rows are numbered afresh in every ledger, so any order but `archive` is taken up from its start.
    order: { ...before.order, cursor: order?.kind === "archive" ? before.order.cursor : 0 },
    restoresKept: true,
    swept: after.swept + swept,
    spans: after.spans + swept,
  });
}
