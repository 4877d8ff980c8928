import { DIMENSIONS, type Dimension } from "../../ledger/dimensions";
import { compareText } from "../../ledger/facts/fact";
import { MEMBER, pairKey, splitPairKey } from "../../ledger/measures/aggregates";
import { readColumns, type SumTable } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { toCost } from "./counts";
import { folded, type Narrowing, topKeys } from "./narrow-tables";
import { millis, queryAggregates, type Selection } from "./selection";
import { loadTexts, stringIdsContaining, stringIdsNamed } from "./texts";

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
export interface ListedValues {
  limit: number;
  /** Only those whose text contains this, in any case. */
  contains?: string;
  /** The texts of some that are listed beyond the limit, if they occur. */
  including?: string[];
}

export function readPortion(row: number[]): Portion {
  const { demand, useful, attempts, steps, work, waste, cost } = readColumns(row, MEMBER);
  return { demand, useful, attempts, steps, workMs: millis(work), wastedMs: millis(waste), cost: toCost(cost) };
}

/** The term of the row that holds the values of a dimension which are not kept apart. No term is this large. */
const OTHER_VALUES = pairKey(1, 0) - 1;

/** Keeps the rows that `keeps` picks, and one sum for the rest of each dimension. */
export const byMember = (keeps: (key: number) => boolean): Narrowing => ({
  members: folded((key) => (keeps(key) ? key : pairKey(splitPairKey(key)[0], OTHER_VALUES))),
});

export const dimensionFromKey = (key: number): Dimension | undefined => DIMENSIONS[splitPairKey(key)[0]];

/** Every operation has a name, so those that have no value of another dimension are what that one's rows lack. */
export function addValueless(members: SumTable, by: Dimension): void {
  const lacking = new Array<number>(MEMBER.width).fill(0);
  members.visit((key, start) => {
    const sign = Number(dimensionFromKey(key) === "name") - Number(dimensionFromKey(key) === by);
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
  members: SumTable,
  by: Dimension,
  { limit, contains }: ListedValues,
): Promise<number[]> {
  const stringIdsOf = (keys: number[]): number[] =>
    keys.flatMap((key) => (dimensionFromKey(key) === by && splitPairKey(key)[1]) || []);
  const found =
    contains === undefined ? undefined : await stringIdsContaining(store, stringIdsOf(members.keys), contains);
  return topKeys(members, limit + TIES_SETTLED, (column, key) =>
    dimensionFromKey(key) === by && (found?.has(splitPairKey(key)[1]) ?? true) ? column(MEMBER.demand) : 0,
  );
}

function otherOf(members: SumTable, by: Dimension, listed: Set<number>): Breakdown["other"] {
  const row = new Array<number>(MEMBER.width).fill(0);
  let values = 0;
  members.visit((key, start) => {
    if (dimensionFromKey(key) !== by || listed.has(key) || !members.values[start + MEMBER.demand]) return;
    values++;
    for (let column = 0; column < MEMBER.width; column++)
      (row[column] as number) += members.values[start + column] as number;
  });
  return values > 0 ? { values, ...readPortion(row) } : null;
}

/** Also gives the key of each value's row. */
export async function keyedBreakdown(
  store: Store,
  selection: Selection,
  by: Dimension,
  wanted: ListedValues,
): Promise<[Breakdown, number[]]> {
  const { members } = await queryAggregates(
    store,
    selection,
    ["members"],
    byMember((key) => dimensionFromKey(key) === by),
  );
  addValueless(members, by);
  const candidates = await candidatesIn(store, members, by, wanted);
  const included = (await stringIdsNamed(store, by, wanted.including ?? []))
    .map((stringId) => pairKey(DIMENSIONS.indexOf(by), stringId))
    .filter((key) => members.valueAt(key, MEMBER.demand) > 0);
  const keys = [...new Set([...candidates, ...included])];
  const texts = await loadTexts(
    store,
    keys.flatMap((key) => splitPairKey(key)[1] || []),
  );
  const shown = keys
    .map((key) => ({
      key,
      demand: members.valueAt(key, MEMBER.demand),
      value: texts.get(splitPairKey(key)[1]) ?? null,
    }))
    .sort((a, b) => b.demand - a.demand || compareText(a.value ?? "", b.value ?? ""))
    .filter(({ key }, place) => place < wanted.limit || included.includes(key));
  const listed = shown.map(({ key }) => key);
  const values = shown.map(({ key, value }) => ({ value, ...readPortion(members.peek(key)) }));
  return [{ by, values, other: otherOf(members, by, new Set(listed)) }, listed];
}

/** The values of one dimension with the most demand, and the rest together. */
export async function queryBreakdown(
  store: Store,
  selection: Selection,
  by: Dimension,
  limit = VALUES_SHOWN,
  which: Omit<ListedValues, "limit"> = {},
): Promise<Breakdown> {
  return (await keyedBreakdown(store, selection, by, { limit, ...which }))[0];
}
