// Splits totals by the values of one dimension. A row of the `members` sum table holds one value of one dimension.
import { DIMENSIONS, type Dimension } from "../../ledger/dimensions";
import { compareText } from "../../ledger/facts/fact";
import { MEMBER, pairKey, splitPairKey } from "../../ledger/measures/aggregates";
import { readColumns, type SumTable } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { toCost } from "./counts";
import { foldRows, type Narrowing, topKeys } from "./narrow-tables";
import { queryAggregates, type Selection, toMillis } from "./selection";
import { findStringIds, findStringIdsContaining, loadTexts } from "./texts";

const VALUES_SHOWN = 20;
/**
 * If more values than this have equal demand, the values that were seen first are listed. Reading every name to sort
 * them would be slow.
 */
const TIES_SETTLED = 1000;

export interface Portion {
  demand: number;
  useful: number;
  clientErrors: number;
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

/** Says which values to list. All other values are added together. */
export interface ListedValues {
  limit: number;
  /** Lists only the values whose text contains this text, in upper or lower case. */
  contains?: string;
  /** These values are listed even beyond the limit, if they occur. */
  including?: string[];
}

export function readPortion(row: number[]): Portion {
  const { demand, useful, clientErrors, attempts, steps, work, waste, cost } = readColumns(row, MEMBER);
  return {
    demand,
    useful,
    clientErrors,
    attempts,
    steps,
    workMs: toMillis(work),
    wastedMs: toMillis(waste),
    cost: toCost(cost),
  };
}

/** The string id of the row that adds up a dimension's remaining values. No real string id is this large. */
const OTHER_VALUES = pairKey(1, 0) - 1;

/** Keeps the rows that `keeps` accepts, and adds up the other rows of each dimension into one. */
export const narrowByMember = (keeps: (key: number) => boolean): Narrowing => ({
  members: foldRows((key) => (keeps(key) ? key : pairKey(splitPairKey(key)[0], OTHER_VALUES))),
});

export const dimensionFromKey = (key: number): Dimension | undefined => DIMENSIONS[splitPairKey(key)[0]];

/**
 * Adds a row for the operations that have no value of `by`. Every operation has a name, so that row is the sum of the
 * name rows minus the sum of the `by` rows.
 */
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

/** Returns the keys of the rows that may be listed, plus some more, so that the caller can settle ties by text. */
async function findCandidateKeys(
  store: Store,
  members: SumTable,
  by: Dimension,
  { limit, contains }: ListedValues,
): Promise<number[]> {
  const toStringIds = (keys: number[]): number[] =>
    keys.flatMap((key) => (dimensionFromKey(key) === by && splitPairKey(key)[1]) || []);
  const found =
    contains === undefined ? undefined : await findStringIdsContaining(store, toStringIds(members.keys), contains);
  return topKeys(members, limit + TIES_SETTLED, (column, key) =>
    dimensionFromKey(key) === by && (found?.has(splitPairKey(key)[1]) ?? true) ? column(MEMBER.demand) : 0,
  );
}

function sumOtherValues(members: SumTable, by: Dimension, listed: Set<number>): Breakdown["other"] {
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

/** Returns the breakdown and the key of each listed value's row. */
export async function queryKeyedBreakdown(
  store: Store,
  selection: Selection,
  by: Dimension,
  wanted: ListedValues,
): Promise<[Breakdown, number[]]> {
  const { members } = await queryAggregates(
    store,
    selection,
    ["members"],
    narrowByMember((key) => dimensionFromKey(key) === by),
  );
  addValueless(members, by);
  const candidates = await findCandidateKeys(store, members, by, wanted);
  const included = (await findStringIds(store, by, wanted.including ?? []))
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
  return [{ by, values, other: sumOtherValues(members, by, new Set(listed)) }, listed];
}

/** Returns the values of one dimension that have the most demand, and one sum for the other values. */
export async function queryBreakdown(
  store: Store,
  selection: Selection,
  by: Dimension,
  limit = VALUES_SHOWN,
  which: Omit<ListedValues, "limit"> = {},
): Promise<Breakdown> {
  return (await queryKeyedBreakdown(store, selection, by, { limit, ...which }))[0];
}
