import { DIMENSIONS, type Dimension } from "../ledger/account";
import { compareText } from "../ledger/fact";
import { valuesOf } from "../ledger/sheet";
import { MEMBER, pairOf } from "../ledger/tally";
import type { Store } from "../store/store";
import { largest, sum } from "./counts";
import { type Selection, tallyOf } from "./selection";

export const VALUES_SHOWN = 20;

export interface Share {
  demand: number;
  attempts: number;
  useful: number;
}

export interface Breakdown {
  by: Dimension;
  /** A null value stands for the operations that have none. */
  values: (Share & { value: string | null })[];
  other: (Share & { values: number }) | null;
}

/** The values of one dimension with the most demand, and the rest together. */
export async function breakdown(
  store: Store,
  selection: Selection,
  by: Dimension,
  limit = VALUES_SHOWN,
): Promise<Breakdown> {
  const { members } = await tallyOf(store, selection, ["members"]);
  const rows = [...members.rows].filter(([key, row]) => DIMENSIONS[pairOf(key)[0]] === by && row[MEMBER.demand]);
  const all = await store.terms.using(({ textOf }) =>
    rows.map(([key, row]) => {
      const [, term] = pairOf(key);
      const { demand, attempts, useful } = valuesOf(row, MEMBER);
      return { value: term ? textOf(term) : null, demand, attempts, useful };
    }),
  );
  const [values, rest] = largest(
    all,
    limit,
    (a, b) => b.demand - a.demand || compareText(a.value ?? "", b.value ?? ""),
  );
  const total = (measure: keyof Share): number => sum(rest.map((share) => share[measure]));
  return {
    by,
    values,
    other: rest.length
      ? { values: rest.length, demand: total("demand"), attempts: total("attempts"), useful: total("useful") }
      : null,
  };
}
