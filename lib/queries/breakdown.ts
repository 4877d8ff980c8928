import { DIMENSIONS, type Dimension } from "../ledger/account";
import { compareText } from "../ledger/fact";
import { type Sheet, sumOfRows, valuesOf } from "../ledger/sheet";
import { MEMBER, pairKey, pairOf } from "../ledger/tally";
import type { Store } from "../store/store";
import { costOf, largest } from "./counts";
import { millis, type Selection, tallyOf } from "./selection";

const VALUES_SHOWN = 20;

export interface Portion {
  demand: number;
  useful: number;
  attempts: number;
  steps: number;
  workMs: number;
  wastedMs: number;
  cost: number;
}

export interface Breakdown {
  by: Dimension;
  /** A null value stands for the operations that have none. */
  values: (Portion & { value: string | null })[];
  other: (Portion & { values: number }) | null;
}

export function portionOf(row: number[]): Portion {
  const { demand, useful, attempts, steps, work, waste, cost } = valuesOf(row, MEMBER);
  return { demand, useful, attempts, steps, workMs: millis(work), wastedMs: millis(waste), cost: costOf(cost) };
}

/** Every operation has a name, so those that have no value of another dimension are what that one's rows lack. */
export function signForValueless(key: number, by: Dimension): number {
  const dimension = DIMENSIONS[pairOf(key)[0]];
  return Number(dimension === "name") - Number(dimension === by);
}

export function addValueless(members: Sheet, by: Dimension): void {
  const lacking = new Array<number>(MEMBER.width).fill(0);
  members.visit((key, start) => {
    const sign = signForValueless(key, by);
    for (let column = 0; sign !== 0 && column < MEMBER.width; column++)
      (lacking[column] as number) += sign * (members.values[start + column] as number);
  });
  if (!lacking[MEMBER.demand]) return;
  members.at(pairKey(DIMENSIONS.indexOf(by), 0));
  for (const [column, amount] of lacking.entries()) members.add(column, amount);
}

/** Also gives the key of each value's row. */
export async function breakdownOfSheet(
  store: Store,
  members: Sheet,
  by: Dimension,
  limit: number,
): Promise<[Breakdown, number[]]> {
  addValueless(members, by);
  const rows = members.rows.filter(([key, row]) => DIMENSIONS[pairOf(key)[0]] === by && row[MEMBER.demand]);
  const all = await store.terms.using(({ textOf }) =>
    rows.map(([key, row]) => ({
      key,
      row,
      demand: row[MEMBER.demand] as number,
      value: pairOf(key)[1] ? textOf(pairOf(key)[1]) : null,
    })),
  );
  const [shown, rest] = largest(all, limit, (a, b) => b.demand - a.demand || compareText(a.value ?? "", b.value ?? ""));

  const values = shown.map(({ value, row }) => ({ value, ...portionOf(row) }));
  return [
    {
      by,
      values,
      other: rest.length ? { values: rest.length, ...portionOf(sumOfRows(rest.map(({ row }) => row))) } : null,
    },
    shown.map(({ key }) => key),
  ];
}

/** The values of one dimension with the most demand, and the rest together. */
export async function breakdown(
  store: Store,
  selection: Selection,
  by: Dimension,
  limit = VALUES_SHOWN,
): Promise<Breakdown> {
  const { members } = await tallyOf(store, selection, ["members"]);
  return (await breakdownOfSheet(store, members, by, limit))[0];
}
