import { ByteWriter } from "../../lib/spans/bytes";
import { type Booked, readBooked } from "../../lib/store/codec/operation";
import { mapRows, RowReader, type Rows } from "../../lib/store/codec/rows";
import type { Partition, PartitionWriter, Revision, Watch } from "../../lib/store/store";
import { Candidates } from "./candidates";
import { Rollups } from "./rollups";

/** What one turn reads and writes. An operation is written only through `enter`, so that the totals move with it. */
export interface Ledger extends Omit<PartitionWriter, "list" | "within" | "putOperations" | "putWatches"> {
  enter(operations: Rows): Promise<void>;
  /** Call last. Gives the time by which the totals want another turn, even if nothing arrives. */
  finish(now: number): Promise<number>;
}

/** Writes down what an accountant works out. All that `work` writes is committed together, or not at all. */
export interface Clerk {
  write<T>(work: (ledger: Ledger) => Promise<T>, synced: boolean): Promise<T>;
}

/** A period with fewer attempts is quick enough to add up from its accounts. */
const ATTEMPTS_PER_CELL = 256;

const isWatched = ({ account, expiresAt }: Booked): boolean => !account || expiresAt !== undefined;

async function enter(writer: PartitionWriter, rollups: Rollups, operations: Rows): Promise<void> {
  const stored = await writer.operations(mapRows(operations, ({ row }) => row));
  const earlier = new Map(mapRows(stored, (reader) => [reader.row, readBooked(reader)]));
  const [revisions, ended, watches]: [Revision[], number[], Watch[]] = [[], [], []];
  for (const reader = new RowReader(operations); reader.next(); ) {
    const { row } = reader;
    const before = earlier.size > 0 ? earlier.get(row) : undefined;
    const after = reader.isEmpty ? undefined : readBooked(reader);
    revisions.push({ row, before: before?.account, after: after?.account });
    if (before && isWatched(before)) ended.push(row);
    if (after && isWatched(after)) watches.push({ row, expiresAt: after.expiresAt });
  }
  await rollups.revise(writer, revisions);
  await writer.putOperations(operations, revisions);
  await writer.putWatches(ended, watches);
}

export function clerkOf(partition: Partition, attemptsPerCell = ATTEMPTS_PER_CELL): Clerk {
  const [candidates, bytes] = [new Candidates(attemptsPerCell), new ByteWriter()];
  return {
    write: (work, synced) =>
      partition.write((writer) => {
        const rollups = new Rollups(candidates, bytes);
        return work(
          Object.assign(writer, {
            enter: (operations: Rows) => enter(writer, rollups, operations),
            finish: (now: number) => rollups.finish(writer, now).then(() => candidates.settlesAt(now)),
          }),
        );
      }, synced),
  };
}
