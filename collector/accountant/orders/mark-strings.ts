import type { Shape } from "../../../lib/ledger/facts/shape";
import type { Account } from "../../../lib/ledger/measures/account";
import { readTrace } from "../../../lib/store/codec/facts";
import { readCountedOperations } from "../../../lib/store/codec/operation";
import { mapRows } from "../../../lib/store/codec/rows";
import { stringIdsInSealedTotals } from "../../../lib/store/rollups/sealed-totals";
import { UNKNOWN_SHAPE } from "../../../lib/store/strings";
import type { Cycle } from "../cycle";

/** Other work gets its turn after this long. */
const STEP_MS = 200;

function addStringIdsOf({ dimensions, services, attemptRecords }: Account, used: Set<number>): void {
  for (const stringId of dimensions) used.add(stringId);
  for (const stringId of services) used.add(stringId);
  for (const { layer, traits, receiver } of attemptRecords) used.add(layer).add(traits).add(receiver);
}

/**
 * Marks the terms that the partition's sealed totals and next rows refer to. The cursor is a row. It runs from the
 * newest row down, because a row that is written from now on marks its own terms.
 */
export async function markUsedStrings(cycle: Cycle, cursor: number, limit: number): Promise<number | undefined> {
  const { ledger, progress, store } = cycle;
  const used = cursor === 0 ? await stringIdsInSealedTotals(ledger) : new Set<number>();
  // Only the number of each shape is wanted.
  const noteShape = (stringId: number): Shape => {
    used.add(stringId);
    return UNKNOWN_SHAPE;
  };
  const until = performance.now() + STEP_MS;
  let below = cursor || progress.row + 1;
  do {
    const rows = await ledger.rowsBelow(below, limit);
    mapRows(await ledger.traces(rows), (reader) => readTrace(reader, noteShape));
    for (const { account } of readCountedOperations(await ledger.operations(rows))) addStringIdsOf(account, used);
    below = rows.at(-1) ?? 0;
  } while (below > 0 && performance.now() < until);
  await store.strings.mark([...used]);
  return below || undefined;
}
