// The `archive` and `revisit` orders, which move operations from the ledger into the sealed totals.

import { isDeepStrictEqual } from "node:util";
import { sum } from "../../../lib/collections";
import { OPERATION_OUTCOMES } from "../../../lib/ledger/facts/outcomes";
import type { Account } from "../../../lib/ledger/measures/account";
import { isOpen } from "../../../lib/store/dead-letters/store";
import { tiebreakHash } from "../../../lib/store/hashes";
import type { Partition } from "../../../lib/store/partition";
import { clipRanges, contains, type Range } from "../../../lib/store/ranges";
import type { Kept } from "../../../lib/store/sealing/kept";
import { filterSharesByStart, findCountedShares } from "../../../lib/store/sealing/sealed-shares";
import { ENDLESS, type Revisit } from "../../../lib/store/sealing/state";
import type { AccountedOperation } from "../../../lib/store/stored";
import { DAY, SECOND } from "../../../lib/store/time-units";
import { assembleMissing } from "../assemble-missing";
import { AssembledTraces } from "../assembled-traces";
import { addChange, type ChangedOperations } from "../changed-operations";
import { countOperations } from "../count-operations";
import type { Cycle } from "../cycle";
import { HashedMap } from "../hashed-map";
import { toKeptOperation } from "../sealed-operations";
import { updateOperations } from "../update-operations";

const UNCERTAIN = OPERATION_OUTCOMES.indexOf("uncertain");

/**
 * `archive` moves an operation into the sealed totals. `split` moves only its spans of sealed periods there, and leaves
 * the rest as another operation. `keep` leaves the operation in the ledger, with its spans.
 */
type ArchiveAction = "archive" | "split" | "keep";

const liesWithin = (sealed: Range[], { startedAt, endedAt, attemptRecords }: Account): boolean =>
  [startedAt, endedAt].every((time) => contains(sealed, time)) &&
  attemptRecords.every((attemptRecord) => contains(sealed, attemptRecord.startedAt));

/** Whether an operation must stop being kept, whatever the reason for keeping it. */
function isReleased(
  { account }: AccountedOperation,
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

/** Whether the list of kept operations has this operation as it now stands, with all its spans. */
function isStored({ account }: AccountedOperation, kept: Kept | undefined): boolean {
  const stored = kept?.operation;
  return !!stored && !Object.values(stored.spans).includes(null) && isDeepStrictEqual(stored.account, account);
}

function chooseAction(
  { account }: AccountedOperation,
  sealed: Range[],
  isEvidence: boolean,
  released: boolean,
): ArchiveAction {
  if (liesWithin(sealed, account)) return isEvidence && !released ? "keep" : "archive";
  // A short operation will soon lie wholly in sealed periods. It can then be archived with no change to the totals.
  const isLong = account.endedAt - account.startedAt > ENDLESS.micros;
  return released && isLong && contains(sealed, account.startedAt) ? "split" : "keep";
}

async function findKeysWithOpenDeadLetters(
  { store }: Cycle,
  operations: AccountedOperation[],
): Promise<Set<string | undefined>> {
  const keys = operations.map(({ record }) => record.key.text);
  const deadLetters = await store.deadLetters.find("operation", keys);
  return new Set(deadLetters.flatMap(({ status, operation }) => (isOpen(status) ? operation?.text : [])));
}

/** Moves operations from the ledger into the sealed totals, except the operations whose spans are still needed. */
async function archive(cycle: Cycle, rows: number[], revisit?: Revisit): Promise<void> {
  const { ledger, sealing } = cycle;
  const operations = await ledger.operations.readCounted(rows);
  const toKeptHash = ({ record }: AccountedOperation): number => tiebreakHash(record.key);
  const known = await ledger.kept.find(operations.filter(({ record }) => revisit || record.sealed).map(toKeptHash));
  const withDeadLetters = await findKeysWithOpenDeadLetters(cycle, operations);
  const byAction: Record<ArchiveAction, AccountedOperation[]> = { archive: [], split: [], keep: [] };
  for (const each of operations) {
    const isEvidence = each.account.outcome === UNCERTAIN || withDeadLetters.has(each.record.key.text);
    const released = revisit !== undefined && isReleased(each, known.get(toKeptHash(each)), revisit);
    byAction[chooseAction(each, sealing.sealed, isEvidence, released)].push(each);
  }

  const unlisted = byAction.keep.filter((each) => !isStored(each, known.get(toKeptHash(each))));
  const changing = [...unlisted, ...byAction.split];
  const assembled = new AssembledTraces();
  await assembleMissing(
    cycle,
    changing.flatMap(({ record }) => record.traces),
    assembled,
  );
  const sealedParts = byAction.split.map(({ record }) =>
    filterSharesByStart(findCountedShares(record, assembled), (start) => contains(sealing.sealed, start)),
  );
  const parts = (await countOperations(cycle, byAction.split, sealedParts)).counted;

  await ledger.totals.seal([...byAction.archive, ...parts].flatMap((each) => each?.account ?? []));
  await ledger.operations.remove(byAction.archive.map(({ row }) => row));
  await ledger.kept.remove([...byAction.archive, ...byAction.split].map(toKeptHash));
  await ledger.kept.save(
    unlisted.map((each) => ({
      hash: toKeptHash(each),
      row: each.row,
      operation: toKeptOperation(each.record, each, findCountedShares(each.record, assembled)),
    })),
  );
  const changed: ChangedOperations = new HashedMap();
  for (const { record } of changing)
    addChange(changed, {
      key: record.key,
      traces: [],
      resolution: undefined,
      sealed: record.sealed ?? { excluded: [] },
    });
  await updateOperations(cycle, changed, assembled);
}

/**
 * Reconsiders the operations that started before `time` and went on until then or later. An operation that was kept for
 * that reason can now be archived. An operation that started in a period which stays open, such as a pinned one, must
 * now be kept.
 */
async function archiveActiveAt(cycle: Cycle, time: number): Promise<void> {
  const reader = (cycle.store.partitions[cycle.partition] as Partition).readLatest();
  await archive(cycle, await reader.findRowsActiveAt(time));
}

/** Archives the next operations of the periods that are closing. The cursor is a time. */
export async function archiveClosing(cycle: Cycle, cursor: number, limit: number): Promise<number | undefined> {
  const closing = cycle.sealing.closing?.ranges ?? [];
  const [range] = clipRanges(closing, { from: cursor, to: Infinity });
  if (!range) {
    for (const { from } of closing) await archiveActiveAt(cycle, from);
    return undefined;
  }
  const oldest = await cycle.ledger.operations.listOldest(range, limit + 1);
  const until = oldest[limit]?.startedAt ?? range.to;
  // The cursor cannot stop between operations that started in the same microsecond.
  if (until === oldest[0]?.startedAt) return archiveClosing(cycle, cursor, 2 * limit);
  await cycle.ledger.totals.prepareRemoval({ from: range.from, to: until });
  await archive(
    cycle,
    oldest.flatMap(({ row, startedAt }) => (startedAt < until ? row : [])),
  );
  return until;
}

/** Archives the next kept operations that are no longer needed, or that must be released. The cursor is a hash. */
export async function revisitKept(
  cycle: Cycle,
  order: Revisit,
  cursor: number,
  limit: number,
): Promise<number | undefined> {
  const kept = await cycle.ledger.kept.list(cursor - 1, limit);
  const rows = kept.map(({ row }) => row);
  const counted = new Set((await cycle.ledger.operations.readCounted(rows)).map(({ row }) => row));
  await cycle.ledger.kept.remove(kept.flatMap(({ hash, row }) => (counted.has(row) ? [] : hash)));
  await archive(cycle, [...counted], order);
  return kept.length < limit ? undefined : (kept.at(-1)?.hash as number) + 1;
}
