// The stored row of a dimension's value does not say how many of its operations are queued or superseded, and the
// useful share needs that count. This file reads the count from the value's own totals, but only where it can matter.
import { sum } from "../../collections";
import type { Dimension } from "../../ledger/dimensions";
import type { Store } from "../../store/store";
import type { Portion } from "./breakdown";
import { countUnjudged, type OperationCounts, shareOfJudged } from "./figures";
import { BadRequestError } from "./parameters";
import type { Selection } from "./selection";
import { queryTotals } from "./summary";

/** `value` is null or absent in a row that no filter can select: the operations with no value, or all other values. */
type ValueRow = Pick<Portion, "demand" | "useful"> & { value?: string | null };

export interface WithUsefulShare {
  /** Null if no operation is judged, or if the stored totals cannot tell. */
  usefulShare: number | null;
}

async function queryUnjudged(store: Store, selection: Selection): Promise<number | undefined> {
  try {
    return countUnjudged(await queryTotals(store, selection));
  } catch (error) {
    // Sealed totals are kept for one filter at a time, and the value may be a second filter.
    if (error instanceof BadRequestError) return undefined;
    throw error;
  }
}

/** Returns the useful share of each row. `whole` is the total of the selection. */
export async function queryUsefulShares(
  store: Store,
  selection: Selection,
  by: Dimension,
  whole: OperationCounts,
  rows: ValueRow[],
): Promise<(number | null)[]> {
  const counts: (number | undefined)[] = [];
  const countRemaining = (): number => Math.max(0, countUnjudged(whole) - sum(counts.map((count) => count ?? 0)));
  for (const { demand, useful, value } of rows) {
    if (useful === demand || countUnjudged(whole) === 0) counts.push(0);
    else counts.push(typeof value === "string" ? await queryUnjudged(store, { ...selection, [by]: value }) : undefined);
  }

  // If only one row is still unknown and the rows cover the selection, all remaining operations are in that row.
  const isOnlyOneUnknown =
    counts.filter((count) => count === undefined).length === 1 && sum(rows.map(({ demand }) => demand)) >= whole.demand;
  const inUnknownRow = isOnlyOneUnknown || countRemaining() === 0 ? countRemaining() : undefined;

  return rows.map(({ demand, useful }, at) => {
    const unjudged = counts[at] ?? inUnknownRow;
    // Spans can arrive between two reads, so the count is held to what the row has room for.
    return unjudged === undefined
      ? null
      : shareOfJudged(useful, { demand, unjudged: Math.min(unjudged, demand - useful) });
  });
}
