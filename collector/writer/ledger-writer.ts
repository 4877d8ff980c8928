import { ByteWriter } from "../../lib/spans/bytes";
import type { Rows } from "../../lib/store/codec/rows";
import type { DeadlineWatch, Partition, PartitionWriter } from "../../lib/store/partition";
import { RollupCandidates } from "../../lib/store/rollups/candidates";
import { type PlacedRevision, RollupUpdater } from "../../lib/store/rollups/updater";

/** What one turn reads and writes. An operation is written only through `enter`, so that the totals move with it. */
export interface LedgerTransaction extends Omit<PartitionWriter, "list" | "within" | "putOperations" | "putWatches"> {
  enter(operations: Rows): Promise<void>;
  /** Call last. Gives the time by which the totals want another turn, even if nothing arrives. */
  finish(now: number): Promise<number>;
  /** Only on a thread of its own: finishes and commits what there is so far. The turn need not wait for that to go on. */
  commit?(now: number): Promise<void>;
}

/** Writes down what an accountant works out. What `work` writes between commits is committed together, or not at all. */
export interface LedgerWriter {
  write<T>(work: (ledger: LedgerTransaction) => Promise<T>, synced: boolean): Promise<T>;
}

/** A period with fewer attempts is quick enough to add up from its accounts. */
const ATTEMPTS_PER_ROLLUP = 256;

async function enter(writer: PartitionWriter, rollups: RollupUpdater, operations: Rows): Promise<void> {
  rollups.accounts.reuse();
  const coming = rollups.accounts.read(operations);
  const stored = rollups.accounts.read(await writer.operations(coming.map(({ row }) => row)));
  const earlier = new Map(stored.map((each) => [each.row, each]));
  const [revisions, ended, watches]: [PlacedRevision[], number[], DeadlineWatch[]] = [[], [], []];
  for (const { row, place, account, expiresAt, isWatched } of coming) {
    const before = earlier.size > 0 ? earlier.get(row) : undefined;
    revisions.push({ row, before: before?.account, beforeAt: before?.place, after: account, afterAt: place });
    if (before?.isWatched) ended.push(row);
    if (isWatched) watches.push({ row, expiresAt });
  }
  await rollups.revise(writer, revisions);
  await writer.putOperations(operations, revisions);
  await writer.putWatches(ended, watches);
}

export function createLedgerWriter(
  partition: Partition,
  attemptsPerRollup = ATTEMPTS_PER_ROLLUP,
  largestRollupBytes?: number,
): LedgerWriter {
  const [candidates, bytes] = [new RollupCandidates(attemptsPerRollup), new ByteWriter()];
  return {
    write: (work, synced) =>
      partition.write((writer) => {
        const rollups = new RollupUpdater(candidates, bytes, largestRollupBytes);
        return work(
          Object.assign(writer, {
            enter: (operations: Rows) => enter(writer, rollups, operations),
            finish: (now: number) => rollups.finish(writer, now).then(() => candidates.settlesAt(now)),
          }),
        );
      }, synced),
  };
}
