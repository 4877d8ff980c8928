import { isDeepStrictEqual } from "node:util";
import { sum } from "../../../lib/collections";
import { OPERATION_OUTCOMES } from "../../../lib/ledger/facts/outcomes";
import type { Account } from "../../../lib/ledger/measures/account";
import { readCountedOperations } from "../../../lib/store/codec/operation";
import { encodeRemovals } from "../../../lib/store/codec/rows";
import { isOpen } from "../../../lib/store/dead-letters/store";
import { tiebreakHash } from "../../../lib/store/id-index/hashes";
import type { Partition } from "../../../lib/store/partition";
import type { Range } from "../../../lib/store/ranges";
import { clippedTo, contains } from "../../../lib/store/ranges";
import { collectSealedAdditions } from "../../../lib/store/rollups/sealed-additions";
import { DAY } from "../../../lib/store/rollups/sealed-totals";
import { SECOND, WIDTHS } from "../../../lib/store/rollups/sum-range";
import type { Kept } from "../../../lib/store/sealing/kept";
import { countedShares, sharesStarting } from "../../../lib/store/sealing/sealed-shares";
import { ENDLESS, type Revisit } from "../../../lib/store/sealing/state";
import { AssembledTraces } from "../assembled";
import { countOperations } from "../count-operations";
import { type Cycle, type Touched, touch } from "../cycle";
import { HashedMap } from "../hashed-map";
import { assembleMissing } from "../reassemble";
import { keptOperation } from "../sealed-operations";
import { updateOperations } from "../update-operations";

const UNCERTAIN = OPERATION_OUTCOMES.indexOf("uncertain");

type ArchiveCandidate = ReturnType<typeof readCountedOperations>[number];

/**
 * `archive` moves an operation into the sealed totals. `split` moves only its spans of sealed periods there, and
 * leaves the rest as another operation.
 */
type Fate = "archive" | "split" | "keep";

const liesIn = (sealed: Range[], { startedAt, endedAt, attemptRecords }: Account): boolean =>
  [startedAt, endedAt].every((time) => contains(sealed, time)) &&
  attemptRecords.every((attemptRecord) => contains(sealed, attemptRecord.startedAt));

/** Whether an operation may be kept no longer, whatever it is kept for. */
function isReleased(
  { account }: ArchiveCandidate,
  kept: Kept | undefined,
  { keepFrom, expiring, longest }: Revisit,
): boolean {
  const spans = sum(Object.values(kept?.operation?.spans ?? {}).map((ids) => ids?.length ?? 1));
  return (
    account.startedAt < keepFrom ||
    expiring.includes(Math.floor(account.startedAt / (DAY * SECOND))) ||
    (account.endedAt - account.startedAt > longest && spans >= ENDLESS.spans)
  );
}

/** Whether the list of kept operations has this one as it now stands, with all its spans. */
function isStored({ account }: ArchiveCandidate, kept: Kept | undefined): boolean {
  const stored = kept?.operation;
  return !!stored && !Object.values(stored.spans).includes(null) && isDeepStrictEqual(stored.account, account);
}

function fateOf({ account }: ArchiveCandidate, sealed: Range[], isEvidence: boolean, released: boolean): Fate {
  if (liesIn(sealed, account)) return isEvidence && !released ? "keep" : "archive";
  // A short one will soon lie wholly in sealed periods, and can then go with no change to the totals.
  const isLong = account.endedAt - account.startedAt > ENDLESS.micros;
  return released && isLong && contains(sealed, account.startedAt) ? "split" : "keep";
}

async function keysWithOpenDeadLetters(
  { store }: Cycle,
  operations: ArchiveCandidate[],
): Promise<Set<string | undefined>> {
  const keys = operations.map(({ record }) => record.key.text);
  const linkMessages = await store.deadLetters.find("operation", keys);
  return new Set(linkMessages.flatMap(({ status, operation }) => (isOpen(status) ? operation?.text : [])));
}

/** Moves operations from the ledger into its sealed totals, but for those whose spans are still needed. */
async function archive(cycle: Cycle, rows: number[], revisit?: Revisit): Promise<void> {
  const { ledger, bytes, sealing } = cycle;
  const operations = readCountedOperations(await ledger.operations(rows));
  const hashOf = ({ record }: ArchiveCandidate): number => tiebreakHash(record.key);
  const known = await ledger.keptAmong(operations.filter(({ record }) => revisit || record.sealed).map(hashOf));
  const owed = await keysWithOpenDeadLetters(cycle, operations);
  const fates: Record<Fate, ArchiveCandidate[]> = { archive: [], split: [], keep: [] };
  for (const each of operations) {
    const isEvidence = each.account.outcome === UNCERTAIN || owed.has(each.record.key.text);
    const released = revisit !== undefined && isReleased(each, known.get(hashOf(each)), revisit);
    fates[fateOf(each, sealing.sealed, isEvidence, released)].push(each);
  }

  const unlisted = fates.keep.filter((each) => !isStored(each, known.get(hashOf(each))));
  const changing = [...unlisted, ...fates.split];
  const assembled = new AssembledTraces();
  await assembleMissing(
    cycle,
    changing.flatMap(({ record }) => record.traces),
    assembled,
  );
  const sealedParts = fates.split.map(({ record }) =>
    sharesStarting(countedShares(record, assembled), (start) => contains(sealing.sealed, start)),
  );
  const parts = (await countOperations(cycle, fates.split, sealedParts)).judged;

  await collectSealedAdditions([...fates.archive, ...parts].flatMap((each) => each?.account ?? [])).writeTo(ledger);
  await ledger.enter(
    encodeRemovals(
      bytes,
      fates.archive.map(({ row }) => row),
    ),
  );
  await ledger.dropKept([...fates.archive, ...fates.split].map(hashOf));
  await ledger.putKept(
    unlisted.map((each) => ({
      hash: hashOf(each),
      row: each.row,
      operation: keptOperation(each.record, each, countedShares(each.record, assembled)),
    })),
  );
  const touched: Touched = new HashedMap();
  for (const { record } of changing)
    touch(touched, { key: record.key, traces: [], resolution: undefined, sealed: record.sealed ?? { excluded: [] } });
  await updateOperations(cycle, touched, assembled);
}

/**
 * The operations that started before `time` and went on until then or later. Those that were kept for that reason may
 * now go, and those that started in a period which stays open, such as a pinned one, must now be kept.
 */
async function rowsReaching({ store, partition }: Cycle, time: number): Promise<number[]> {
  const rows: number[] = [];
  const reader = (store.partitions[partition] as Partition).readLatest();
  for await (const some of reader.within({}, [{ from: time, to: time + 1 }], true))
    for (const { row, account } of readCountedOperations(some)) if (account.startedAt < time) rows.push(row);
  return rows;
}

/** Archives the next operations of the periods that are closing. The cursor is a time. */
export async function archiveClosing(cycle: Cycle, cursor: number, limit: number): Promise<number | undefined> {
  const closing = cycle.sealing.closing?.ranges ?? [];
  const [range] = clippedTo(closing, { from: cursor, to: Infinity });
  if (!range) {
    for (const { from } of closing) await archive(cycle, await rowsReaching(cycle, from));
    return undefined;
  }
  const oldest = await cycle.ledger.oldest(range, limit + 1);
  const until = oldest[limit]?.startedAt ?? range.to;
  // The cursor cannot stop between operations that started in the same microsecond.
  if (until === oldest[0]?.startedAt) return archiveClosing(cycle, cursor, 2 * limit);
  // Where there is no cell a question reads narrower ones, so it is quicker to drop these than to take each operation out.
  for (const width of WIDTHS)
    await cycle.ledger.dropRollups(width, {
      from: Math.floor(range.from / (width * SECOND)),
      to: Math.ceil(until / (width * SECOND)),
    });
  await archive(
    cycle,
    oldest.flatMap(({ row, startedAt }) => (startedAt < until ? row : [])),
  );
  return until;
}

/** Archives the next kept operations that need keeping no longer, or may be kept no longer. The cursor is a hash. */
export async function revisitKept(
  cycle: Cycle,
  order: Revisit,
  cursor: number,
  limit: number,
): Promise<number | undefined> {
  const kept = await cycle.ledger.kept(cursor - 1, limit);
  const rows = kept.map(({ row }) => row);
  const counted = new Set(readCountedOperations(await cycle.ledger.operations(rows)).map(({ row }) => row));
  await cycle.ledger.dropKept(kept.flatMap(({ hash, row }) => (counted.has(row) ? [] : hash)));
  await archive(cycle, [...counted], order);
  return kept.length < limit ? undefined : (kept.at(-1)?.hash as number) + 1;
}
