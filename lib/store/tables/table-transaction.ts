// The half of a transaction that runs beside the database. It takes encoded rows, writes them, and keeps the rollups
// and watches in step. With SQLite it runs on the writer thread, so its arguments and results must be cloneable.

import { ByteWriter } from "../../spans/bytes";
import type { Rows } from "../codec/rows";
import type { Partition } from "../partition";
import { RollupCandidates } from "../rollups/candidates";
import { type PlacedRevision, RollupUpdater } from "../rollups/updater";
import { type DeadlineWatch, type TableWriter, withTables } from "./tables";

type QueryOnlyMethod = "list" | "extent" | "scanOperations" | "sumArrivals" | "measureKept";

/** An operation can be written only through `saveOperations`, so that the totals always move with it. */
export interface TableTransaction extends Omit<TableWriter, QueryOnlyMethod | "putOperations" | "putWatches"> {
  saveOperations(operations: Rows): Promise<void>;
  /** Call this last. Returns the time by which the totals need another transaction, even if no span arrives. */
  finish(now: number): Promise<number>;
  /**
   * Finishes and commits what has been written so far. The caller may go on writing without waiting for the commit.
   * Only a writer thread provides this.
   */
  commit?(now: number): Promise<void>;
}

export interface TransactionRunner {
  /** What `work` writes between two commits is committed together, or not at all. */
  write<T>(work: (tables: TableTransaction) => Promise<T>, synced: boolean): Promise<T>;
}

/** A period with fewer attempts needs no rollup, because adding up its accounts is quick enough. */
const ATTEMPTS_PER_ROLLUP = 256;

async function saveOperations(writer: TableWriter, rollups: RollupUpdater, operations: Rows): Promise<void> {
  rollups.accounts.reuse();
  const incoming = rollups.accounts.read(operations);
  const stored = rollups.accounts.read(await writer.readOperations(incoming.map(({ row }) => row)));
  const storedByRow = new Map(stored.map((each) => [each.row, each]));
  const revisions: PlacedRevision[] = [];
  const endedWatches: number[] = [];
  const watches: DeadlineWatch[] = [];
  for (const { row, place, account, expiresAt, isWatched } of incoming) {
    const before = storedByRow.size > 0 ? storedByRow.get(row) : undefined;
    revisions.push({ row, before: before?.account, beforeAt: before?.place, after: account, afterAt: place });
    if (before?.isWatched) endedWatches.push(row);
    if (isWatched) watches.push({ row, expiresAt });
  }
  await rollups.revise(writer, revisions);
  await writer.putOperations(operations, revisions);
  await writer.putWatches(endedWatches, watches);
}

/** Returns a runner that writes the partition's tables on the calling thread. */
export function createTransactionRunner(
  partition: Partition,
  attemptsPerRollup = ATTEMPTS_PER_ROLLUP,
  largestRollupBytes?: number,
): TransactionRunner {
  const [candidates, bytes] = [new RollupCandidates(attemptsPerRollup), new ByteWriter()];
  return {
    write: (work, synced) =>
      withTables(partition).write((writer) => {
        const rollups = new RollupUpdater(candidates, bytes, largestRollupBytes);
        return work(
          Object.assign(writer, {
            saveOperations: (operations: Rows) => saveOperations(writer, rollups, operations),
            finish: (now: number) => rollups.finish(writer, now).then(() => candidates.nextSettledAt(now)),
          }),
        );
      }, synced),
  };
}
