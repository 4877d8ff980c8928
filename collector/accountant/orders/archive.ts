import { isDeepStrictEqual } from "node:util";
import { sum } from "../../../lib/collections";
import type { Account } from "../../../lib/ledger/account";
import { OPERATION_OUTCOMES } from "../../../lib/ledger/outcomes";
import { DAY } from "../../../lib/store/archive";
import { operationsIn } from "../../../lib/store/codec/operation";
import { removalsOf } from "../../../lib/store/codec/rows";
import { SECOND, WIDTHS } from "../../../lib/store/cover";
import { isOpen } from "../../../lib/store/dead-letters";
import type { Kept } from "../../../lib/store/kept";
import { tiebreakOf } from "../../../lib/store/keys";
import { clippedTo, contains } from "../../../lib/store/ranges";
import { countedShares, sharesStarting } from "../../../lib/store/sealed-shares";
import { ENDLESS, type Revisit } from "../../../lib/store/sealing";
import type { Partition, Range } from "../../../lib/store/store";
import { Assembled } from "../assembled";
import { ByHash } from "../by-hash";
import { judge } from "../judge";
import { assembleMissing } from "../reassemble";
import { keptOperation } from "../sealed-operations";
import { type Touched, type Turn, touch } from "../turn";
import { updateOperations } from "../update-operations";
import { additionsOf } from "./additions";

const UNCERTAIN = OPERATION_OUTCOMES.indexOf("uncertain");

type Counted = ReturnType<typeof operationsIn>[number];

/**
 * `archive` moves an operation into the sealed totals. `split` moves only its spans of sealed periods there, and
 * leaves the rest as another operation.
 */
type Fate = "archive" | "split" | "keep";

const liesIn = (sealed: Range[], { startedAt, endedAt, postings }: Account): boolean =>
  [startedAt, endedAt].every((time) => contains(sealed, time)) &&
  postings.every((posting) => contains(sealed, posting.startedAt));

/** Whether an operation may be kept no longer, whatever it is kept for. */
function isReleased({ account }: Counted, kept: Kept | undefined, { keepFrom, expiring, longest }: Revisit): boolean {
  const spans = sum(Object.values(kept?.operation?.spans ?? {}).map((ids) => ids?.length ?? 1));
  return (
    account.startedAt < keepFrom ||
    expiring.includes(Math.floor(account.startedAt / (DAY * SECOND))) ||
    (account.endedAt - account.startedAt > longest && spans >= ENDLESS.spans)
  );
}

/** Whether the list of kept operations has this one as it now stands, with all its spans. */
function isStored({ account }: Counted, kept: Kept | undefined): boolean {
  const stored = kept?.operation;
  return !!stored && !Object.values(stored.spans).includes(null) && isDeepStrictEqual(stored.account, account);
}

function fateOf({ account }: Counted, sealed: Range[], isEvidence: boolean, released: boolean): Fate {
  if (liesIn(sealed, account)) return isEvidence && !released ? "keep" : "archive";
  // A short one will soon lie wholly in sealed periods, and can then go with no change to the totals.
  const isLong = account.endedAt - account.startedAt > ENDLESS.micros;
  return released && isLong && contains(sealed, account.startedAt) ? "split" : "keep";
}

async function keysWithOpenDeadLetters({ store }: Turn, operations: Counted[]): Promise<Set<string | undefined>> {
  const keys = operations.map(({ dossier }) => dossier.key.text);
  const letters = await store.deadLetters.find("operation", keys);
  return new Set(letters.flatMap(({ status, operation }) => (isOpen(status) ? operation?.text : [])));
}

/** Moves operations from the ledger into its sealed totals, but for those whose spans are still needed. */
async function archive(turn: Turn, rows: number[], revisit?: Revisit): Promise<void> {
  const { ledger, bytes, sealing } = turn;
  const operations = operationsIn(await ledger.operations(rows));
  const hashOf = ({ dossier }: Counted): number => tiebreakOf(dossier.key);
  const known = await ledger.keptAmong(operations.filter(({ dossier }) => revisit || dossier.sealed).map(hashOf));
  const owed = await keysWithOpenDeadLetters(turn, operations);
  const fates: Record<Fate, Counted[]> = { archive: [], split: [], keep: [] };
  for (const each of operations) {
    const isEvidence = each.account.outcome === UNCERTAIN || owed.has(each.dossier.key.text);
    const released = revisit !== undefined && isReleased(each, known.get(hashOf(each)), revisit);
    fates[fateOf(each, sealing.sealed, isEvidence, released)].push(each);
  }

  const unlisted = fates.keep.filter((each) => !isStored(each, known.get(hashOf(each))));
  const changing = [...unlisted, ...fates.split];
  const assembled = new Assembled();
  await assembleMissing(
    turn,
    changing.flatMap(({ dossier }) => dossier.traces),
    assembled,
  );
  const sealedParts = fates.split.map(({ dossier }) =>
    sharesStarting(countedShares(dossier, assembled), (start) => contains(sealing.sealed, start)),
  );
  const parts = (await judge(turn, fates.split, sealedParts)).judged;

  await additionsOf([...fates.archive, ...parts].flatMap((each) => each?.account ?? [])).writeTo(ledger);
  await ledger.enter(
    removalsOf(
      bytes,
      fates.archive.map(({ row }) => row),
    ),
  );
  await ledger.dropKept([...fates.archive, ...fates.split].map(hashOf));
  await ledger.putKept(
    unlisted.map((each) => ({
      hash: hashOf(each),
      row: each.row,
      operation: keptOperation(each.dossier, each, countedShares(each.dossier, assembled)),
    })),
  );
  const touched: Touched = new ByHash();
  for (const { dossier } of changing)
    touch(touched, { key: dossier.key, traces: [], resolution: undefined, sealed: dossier.sealed ?? { excluded: [] } });
  await updateOperations(turn, touched, assembled);
}

/**
 * The operations that started before `time` and went on until then or later. Those that were kept for that reason may
 * now go, and those that started in a period which stays open, such as a pinned one, must now be kept.
 */
async function rowsReaching({ store, partition }: Turn, time: number): Promise<number[]> {
  const rows: number[] = [];
  const reader = (store.partitions[partition] as Partition).glance();
  for await (const some of reader.within({}, [{ from: time, to: time + 1 }], true))
    for (const { row, account } of operationsIn(some)) if (account.startedAt < time) rows.push(row);
  return rows;
}

/** Archives the next operations of the periods that are closing. The cursor is a time. */
export async function archiveClosing(turn: Turn, cursor: number, limit: number): Promise<number | undefined> {
  const closing = turn.sealing.closing?.ranges ?? [];
  const [range] = clippedTo(closing, { from: cursor, to: Infinity });
  if (!range) {
    for (const { from } of closing) await archive(turn, await rowsReaching(turn, from));
    return undefined;
  }
  const oldest = await turn.ledger.oldest(range, limit + 1);
  const until = oldest[limit]?.startedAt ?? range.to;
  // The cursor cannot stop between operations that started in the same microsecond.
  if (until === oldest[0]?.startedAt) return archiveClosing(turn, cursor, 2 * limit);
  // Where there is no cell a question reads narrower ones, so it is quicker to drop these than to take each operation out.
  for (const width of WIDTHS)
    await turn.ledger.dropCells(width, {
      from: Math.floor(range.from / (width * SECOND)),
      to: Math.ceil(until / (width * SECOND)),
    });
  await archive(
    turn,
    oldest.flatMap(({ row, startedAt }) => (startedAt < until ? row : [])),
  );
  return until;
}

/** Archives the next kept operations that need keeping no longer, or may be kept no longer. The cursor is a hash. */
export async function revisitKept(
  turn: Turn,
  order: Revisit,
  cursor: number,
  limit: number,
): Promise<number | undefined> {
  const kept = await turn.ledger.kept(cursor - 1, limit);
  const rows = kept.map(({ row }) => row);
  const counted = new Set(operationsIn(await turn.ledger.operations(rows)).map(({ row }) => row));
  await turn.ledger.dropKept(kept.flatMap(({ hash, row }) => (counted.has(row) ? [] : hash)));
  await archive(turn, [...counted], order);
  return kept.length < limit ? undefined : (kept.at(-1)?.hash as number) + 1;
}
