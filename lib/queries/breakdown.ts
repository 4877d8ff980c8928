import { DIMENSIONS, type Dimension } from "../ledger/account";
import { compareText } from "../ledger/fact";
import { type Sheet, valuesOf } from "../ledger/sheet";
import { MEMBER, pairKey, pairOf } from "../ledger/tally";
import type { Store } from "../store/store";
import { costOf } from "./counts";
import { folded, leadersOf, type Narrowing } from "./narrow-sheets";
import { millis, type Selection, tallyOf } from "./selection";
import { termsContaining, termsNamed, textsOf } from "./texts";

const VALUES_SHOWN = 20;
/** Among more equals than this, those that were seen first are listed, as reading every name would be slow. */
const TIES_SETTLED = 1000;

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

/** Which values a list has. All others are added together. */
export interface ListOf {
  limit: number;
  /** Only those whose text contains this, in any case. */
  contains?: string;
  /** The texts of some that are listed beyond the limit, if they occur. */
  including?: string[];
}

export function portionOf(row: number[]): Portion {
  const { demand, useful, attempts, steps, work, waste, cost } = valuesOf(row, MEMBER);
  return { demand, useful, attempts, steps, workMs: millis(work), wastedMs: millis(waste), cost: costOf(cost) };
}

/** The term of the row that holds the values of a dimension which are not kept apart. No term is this large. */
const OTHER_VALUES = pairKey(1, 0) - 1;

/** Keeps the rows that `keeps` picks, and one sum for the rest of each dimension. */
export const byMember = (keeps: (key: number) => boolean): Narrowing => ({
  members: folded((key) => (keeps(key) ? key : pairKey(pairOf(key)[0], OTHER_VALUES))),
});

export const dimensionOf = (key: number): Dimension | undefined => DIMENSIONS[pairOf(key)[0]];

/** Every operation has a name, so those that have no value of another dimension are what that one's rows lack. */
export function addValueless(members: Sheet, by: Dimension): void {
  const lacking = new Array<number>(MEMBER.width).fill(0);
  members.visit((key, start) => {
    const sign = Number(dimensionOf(key) === "name") - Number(dimensionOf(key) === by);
    for (let column = 0; sign !== 0 && column < MEMBER.width; column++)
      (lacking[column] as number) += sign * (members.values[start + column] as number);
  });
  if (!lacking[MEMBER.demand]) return;
  members.at(pairKey(DIMENSIONS.indexOf(by), 0));
  for (const [column, amount] of lacking.entries()) members.add(column, amount);
}

/** The keys of the rows that may be listed, with some more, among which ties are settled by their text. */
async function candidatesIn(
  store: Store,
  members: Sheet,
  by: Dimension,
  { limit, contains }: ListOf,
): Promise<number[]> {
  const termsOf = (keys: number[]): number[] =>
    keys.flatMap((key) => (dimensionOf(key) === by && pairOf(key)[1]) || []);
  const found = contains === undefined ? undefined : await termsContaining(store, termsOf(members.keys), contains);
  return leadersOf(members, limit + TIES_SETTLED, (column, key) =>
    dimensionOf(key) === by && (found?.has(pairOf(key)[1]) ?? true) ? column(MEMBER.demand) : 0,
  );
}

function otherOf(members: Sheet, by: Dimension, listed: Set<number>): Breakdown["other"] {
  const row = new Array<number>(MEMBER.width).fill(0);
  let values = 0;
  members.visit((key, start) => {
    if (dimensionOf(key) !== by || listed.has(key) || !members.values[start + MEMBER.demand]) return;
    values++;
    for (let column = 0; column < MEMBER.width; column++)
      (row[column] as number) += members.values[start + column] as number;
  });
  return values > 0 ? { values, ...portionOf(row) } : null;
}

/** Also gives the key of each value's row. */
export async function keyedBreakdown(
  store: Store,
  selection: Selection,
  by: Dimension,
  wanted: ListOf,
): Promise<[Breakdown, number[]]> {
  const { members } = await tallyOf(
    store,
    selection,
    ["members"],
    byMember((key) => dimensionOf(key) === by),
  );
  addValueless(members, by);
  const candidates = await candidatesIn(store, members, by, wanted);
  const included = (await termsNamed(store, by, wanted.including ?? []))
    .map((term) => pairKey(DIMENSIONS.indexOf(by), term))
    .filter((key) => members.valueAt(key, MEMBER.demand) > 0);
  const keys = [...new Set([...candidates, ...included])];
  const texts = await textsOf(
    store,
    keys.flatMap((key) => pairOf(key)[1] || []),
  );
  const shown = keys
    .map((key) => ({ key, demand: members.valueAt(key, MEMBER.demand), value: texts.get(pairOf(key)[1]) ?? null }))
    .sort((a, b) => b.demand - a.demand || compareText(a.value ?? "", b.value ?? ""))
    .filter(({ key }, place) => place < wanted.limit || included.includes(key));
  const listed = shown.map(({ key }) => key);
  const values = shown.map(({ key, value }) => ({ value, ...portionOf(members.peek(key)) }));
  return [{ by, values, other: otherOf(members, by, new Set(listed)) }, listed];
}

/** The values of one dimension with the most demand, and the rest together. */
export async function breakdown(
  store: Store,
  selection: Selection,
  by: Dimension,
  limit = VALUES_SHOWN,
  which: Omit<ListOf, "limit"> = {},
): Promise<Breakdown> {
  return (await keyedBreakdown(store, selection, by, { limit, ...which }))[0];
}
