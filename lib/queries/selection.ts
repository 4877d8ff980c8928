import { DIMENSIONS, type Dimension } from "../ledger/account";
import { emptyTally, type Part, type Tally } from "../ledger/tally";
import { LATEST_MICROS } from "../spans/repair";
import { cover, type Question, WIDTHS } from "../store/cover";
import type { Range, Store, TermFilter } from "../store/store";

/** The operations that a question is about. Times are epoch milliseconds; an absent one is unbounded. */
export interface Selection extends Partial<Record<Dimension, string>> {
  from?: number;
  to?: number;
}

/** Matches nothing: no term has this number. */
const NO_SUCH_TERM = -1;

export const millis = (micros: number): number => micros / 1000;

export function rangeOf({ from = 0, to = Infinity }: Selection): Range {
  const micros = (time: number): number => Math.round(Math.min(Math.max(time * 1000, 0), LATEST_MICROS + 1));
  return { from: micros(from), to: micros(to) };
}

export async function filterOf({ terms }: Store, selection: Selection): Promise<TermFilter> {
  const filter: TermFilter = {};
  for (const dimension of DIMENSIONS) {
    const value = selection[dimension];
    if (value !== undefined) filter[dimension] = (await terms.find(dimension, value)) ?? NO_SUCH_TERM;
  }
  return filter;
}

export async function addUp<P extends Part>(
  store: Store,
  selection: Selection,
  question: Omit<Question<P>, "filter" | "range">,
): Promise<void> {
  const filter = await filterOf(store, selection);
  for (const partition of store.partitions) {
    await partition.read((reader) => cover(reader, { ...question, filter, range: rangeOf(selection) }));
  }
}

/** One tally of all that is selected. */
export async function tallyOf<P extends Part>(
  store: Store,
  selection: Selection,
  parts: readonly P[],
): Promise<Tally<P>> {
  const tally = emptyTally(parts);
  await addUp(store, selection, { parts, widths: WIDTHS, tallyAt: () => tally });
  return tally;
}
