import type { Operation } from "../../ledger/rules/operation";
import type { Selection } from "../core/selection";
import { type LedgerContext, recountOperations } from "./find";
import { type ListOptions, listOperations } from "./list";

/**
 * An operation with more attempts than this is left out, because reading it would take longer than reading all the
 * others.
 */
const LARGEST = 2000;

/** Divides a window into equal slices, and returns the first few whole operations of each slice, earliest first. */
export async function sampleOperations(
  ledger: LedgerContext,
  selection: Selection & { from: number; to: number },
  { slices, each, ...options }: ListOptions & { slices: number; each: number },
  now: number,
): Promise<Operation[]> {
  const length = (selection.to - selection.from) / slices;
  const records = [];
  for (let slice = 0; slice < slices; slice++) {
    const from = selection.from + slice * length;
    const { found } = await listOperations(
      ledger.store,
      { ...selection, from, to: from + length },
      { ...options, sort: "oldest", limit: each },
    );
    records.push(
      ...found.filter(({ account }) => account.attemptRecords.length <= LARGEST).map(({ record }) => record),
    );
  }
  return (await recountOperations(ledger, records, now)).flatMap((operation) => operation ?? []);
}
