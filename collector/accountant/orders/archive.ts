import type { Account } from "../../../lib/ledger/account";
import { OPERATION_OUTCOMES } from "../../../lib/ledger/outcomes";
import { post } from "../../../lib/ledger/post";
import { addTally, PARTS } from "../../../lib/ledger/tally";
import { Additions, HOUR, MINUTE } from "../../../lib/store/archive";
import { operationsIn } from "../../../lib/store/codec/operation";
import { removalsOf } from "../../../lib/store/codec/rows";
import { SECOND, WIDTHS } from "../../../lib/store/cover";
import { isOpen } from "../../../lib/store/dead-letters";
import { tiebreakOf } from "../../../lib/store/keys";
import { clippedTo, contains } from "../../../lib/store/ranges";
import type { Range } from "../../../lib/store/store";
import { CellChanges, TENANT } from "../../clerk/cell-changes";
import type { Turn } from "../turn";

const UNCERTAIN = OPERATION_OUTCOMES.indexOf("uncertain");

const liesIn = (sealed: Range[], { startedAt, endedAt, postings }: Account): boolean =>
  [startedAt, endedAt].every((time) => contains(sealed, time)) &&
  postings.every((posting) => contains(sealed, posting.startedAt));

function additionsOf(accounts: Account[]): Additions {
  const additions = new Additions();
  const minutes = new Map<number, CellChanges>();
  for (const account of accounts) {
    const { dimensions } = account;
    const tenant = dimensions[TENANT];
    if (tenant) post(account, 1, (time) => additions.tallyOf(HOUR, Math.floor(time / (HOUR * SECOND)), tenant));
    post(account, 1, (time) => {
      const minute = Math.floor(time / (MINUTE * SECOND));
      const changes = minutes.get(minute) ?? (minutes.set(minute, new CellChanges()).get(minute) as CellChanges);
      for (const term of dimensions) changes.terms.add(term);
      changes.terms.add(0);
      return changes.shared(dimensions);
    });
  }
  for (const [minute, changes] of minutes)
    for (const [term, tally] of changes.byTerm()) addTally(additions.tallyOf(MINUTE, minute, term), tally, PARTS);
  return additions.widen();
}

/** Moves operations from the ledger into its sealed totals, but for those whose evidence is still needed. */
async function archive({ store, ledger, bytes, sealing }: Turn, rows: number[]): Promise<void> {
  const cases = operationsIn(await ledger.operations(rows)).map(({ row, account, dossier: { key } }) => ({
    row,
    account,
    key,
  }));
  const letters = await store.deadLetters.find(
    "operation",
    cases.map(({ key }) => key.text),
  );
  const owed = new Set(letters.flatMap(({ status, operation }) => (isOpen(status) ? operation?.text : [])));
  const stays = ({ account, key }: (typeof cases)[number]): boolean =>
    account.outcome === UNCERTAIN || owed.has(key.text) || !liesIn(sealing.sealed, account);
  const going = cases.filter((each) => !stays(each));
  await additionsOf(going.map(({ account }) => account)).writeTo(ledger);
  await ledger.enter(
    removalsOf(
      bytes,
      going.map(({ row }) => row),
    ),
  );
  await ledger.dropKept(going.map(({ key }) => tiebreakOf(key)));
  await ledger.putKept(cases.filter(stays).map(({ row, key }) => ({ hash: tiebreakOf(key), row })));
}

/** Archives the next operations of the periods that are closing. The cursor is a time. */
export async function archiveClosing(turn: Turn, cursor: number, limit: number): Promise<number | undefined> {
  const [range] = clippedTo(turn.sealing.closing?.ranges ?? [], { from: cursor, to: Infinity });
  if (!range) return undefined;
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

/** Archives the next kept operations that need keeping no longer. The cursor is a hash. */
export async function revisitKept(turn: Turn, cursor: number, limit: number): Promise<number | undefined> {
  const kept = await turn.ledger.kept(cursor - 1, limit);
  await turn.ledger.dropKept(kept.map(({ hash }) => hash));
  await archive(
    turn,
    kept.map(({ row }) => row),
  );
  return kept.length < limit ? undefined : (kept.at(-1)?.hash as number) + 1;
}
