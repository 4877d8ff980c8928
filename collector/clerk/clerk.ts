import { type Account, lastEventOf, sumsOf } from "../../lib/ledger/account";
import { signsOf } from "../../lib/ledger/signs";
import { ByteWriter } from "../../lib/spans/bytes";
import { decodeAccount } from "../../lib/store/codec/account";
import type { Listing, Partition, PartitionWriter } from "../../lib/store/store";
import { Candidates } from "./candidates";
import { type Entry, entriesIn } from "./entries";
import { type Revision, Rollups } from "./rollups";

/** What one turn reads and writes. An operation is written only through `enter`, so that the totals move with it. */
export interface Ledger extends Omit<PartitionWriter, "accounts" | "putOperations"> {
  /** Takes what `writeEntry` wrote. */
  enter(entries: Buffer): Promise<void>;
  /** Call last. Gives the time by which the totals want another turn, even if nothing arrives. */
  finish(now: number): Promise<number>;
}

/** Writes down what an accountant works out. All that `work` writes is committed together, or not at all. */
export interface Clerk {
  write<T>(work: (ledger: Ledger) => Promise<T>, synced: boolean): Promise<T>;
}

/** A period with fewer attempts is quick enough to add up from its accounts. */
const ATTEMPTS_PER_CELL = 256;

function listingOf({ tiebreak, expiresAt }: Entry, account: Account): Listing {
  const { cost, work, waste } = sumsOf(account);
  return {
    dimensions: account.dimensions,
    startedAt: account.startedAt,
    lastEventAt: lastEventOf(account),
    outcome: account.outcome,
    attempts: account.postings.length,
    signs: signsOf(account),
    cost,
    work,
    waste,
    tiebreak,
    expiresAt,
  };
}

async function enter(writer: PartitionWriter, rollups: Rollups, entries: Entry[]): Promise<void> {
  const rows: Parameters<PartitionWriter["putOperations"]>[0] = [];
  const revisions: Revision[] = [];
  const dropped: number[] = [];
  for (const entry of entries) {
    const { row, before, account, dossier } = entry;
    const after = account ? decodeAccount(account) : undefined;
    if (!(account && before?.equals(account)))
      revisions.push({ before: before ? decodeAccount(before) : undefined, after });
    if (dossier) rows.push({ row, account, dossier, listing: after && listingOf(entry, after) });
    else dropped.push(row);
  }
  await rollups.revise(writer, revisions);
  await writer.putOperations(rows);
  await writer.dropOperations(dropped);
}

export function clerkOf(partition: Partition, attemptsPerCell = ATTEMPTS_PER_CELL): Clerk {
  const [candidates, bytes] = [new Candidates(attemptsPerCell), new ByteWriter()];
  return {
    write: (work, synced) =>
      partition.write((writer) => {
        const rollups = new Rollups(candidates, bytes);
        return work(
          Object.assign(writer, {
            enter: (entries: Buffer) => enter(writer, rollups, entriesIn(entries)),
            finish: (now: number) => rollups.finish(writer, now).then(() => candidates.settlesAt(now)),
          }),
        );
      }, synced),
  };
}
