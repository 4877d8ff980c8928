import type { Account } from "../../../lib/ledger/account";
import type { Shape } from "../../../lib/ledger/shape";
import { termsInSealedTotals } from "../../../lib/store/archive";
import { readTrace } from "../../../lib/store/codec/facts";
import { operationsIn } from "../../../lib/store/codec/operation";
import { mapRows } from "../../../lib/store/codec/rows";
import { UNKNOWN_SHAPE } from "../../../lib/store/terms";
import type { Turn } from "../turn";

/** Other work gets its turn after this long. */
const STEP_MS = 200;

function addTermsOf({ dimensions, services, postings }: Account, used: Set<number>): void {
  for (const term of dimensions) used.add(term);
  for (const term of services) used.add(term);
  for (const { layer, traits, receiver } of postings) used.add(layer).add(traits).add(receiver);
}

/**
 * Marks the terms that the partition's sealed totals and next rows refer to. The cursor is a row. It runs from the
 * newest row down, because a row that is written from now on marks its own terms.
 */
export async function markTerms(turn: Turn, cursor: number, limit: number): Promise<number | undefined> {
  const { ledger, progress, store } = turn;
  const used = cursor === 0 ? await termsInSealedTotals(ledger) : new Set<number>();
  // Only the number of each shape is wanted.
  const noteShape = (term: number): Shape => {
    used.add(term);
    return UNKNOWN_SHAPE;
  };
  const until = performance.now() + STEP_MS;
  let below = cursor || progress.row + 1;
  do {
    const rows = await ledger.rowsBelow(below, limit);
    mapRows(await ledger.traces(rows), (reader) => readTrace(reader, noteShape));
    for (const { account } of operationsIn(await ledger.operations(rows))) addTermsOf(account, used);
    below = rows.at(-1) ?? 0;
  } while (below > 0 && performance.now() < until);
  await store.terms.mark([...used]);
  return below || undefined;
}
