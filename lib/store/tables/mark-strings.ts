import type { Shape } from "../../ledger/facts/shape";
import type { Account } from "../../ledger/measures/account";
import { splitPairKey } from "../../ledger/measures/aggregates";
import { readTrace } from "../codec/facts";
import { readCountedOperations } from "../codec/operation";
import { mapRows } from "../codec/rows";
import { findSealedStringIds } from "../rollups/sealed-totals";
import { UNKNOWN_SHAPE } from "../strings";
import type { TransactionContext } from "./context";

/** One call stops after this long, so that other work can run. */
const STEP_MS = 200;

function collectStringIds({ dimensions, services, sourceKey, attemptRecords }: Account, used: Set<number>): void {
  used.add(splitPairKey(sourceKey)[1]);
  for (const stringId of dimensions) used.add(stringId);
  for (const stringId of services) used.add(stringId);
  for (const { layer, traits, receiver } of attemptRecords) used.add(layer).add(traits).add(receiver);
}

/**
 * Marks the strings that the partition's sealed totals and next rows refer to. The cursor is a row. It moves from the
 * newest row down, because any row that is written during the search marks its own strings.
 */
export async function markUsedStrings(
  { store, tables, progress }: TransactionContext,
  cursor: number,
  limit: number,
): Promise<number | undefined> {
  const used = cursor === 0 ? await findSealedStringIds(tables) : new Set<number>();
  // Only the string id of each shape is needed, so the shape itself is not loaded.
  const noteShape = (stringId: number): Shape => {
    used.add(stringId);
    return UNKNOWN_SHAPE;
  };
  const until = performance.now() + STEP_MS;
  let below = cursor || progress.row + 1;
  do {
    const rows = await tables.listRowsBelow(below, limit);
    mapRows(await tables.readTraces(rows), (reader) => readTrace(reader, noteShape));
    for (const { account } of readCountedOperations(await tables.readOperations(rows))) collectStringIds(account, used);
    below = rows.at(-1) ?? 0;
  } while (below > 0 && performance.now() < until);
  await store.strings.mark([...used]);
  return below || undefined;
}
