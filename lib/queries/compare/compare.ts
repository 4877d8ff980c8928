// Compares two selections, such as two windows or two retry policies, and warns when the comparison is not fair.
import { formatCount, formatRate, formatShare } from "../../format";
import { DEMAND_DIMENSIONS, type Dimension } from "../../ledger/dimensions";
import { compareText } from "../../ledger/facts/fact";
import { MEMBER, splitPairKey } from "../../ledger/measures/aggregates";
import { SumTable } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { addValueless, dimensionFromKey, narrowByMember, type Portion, readPortion } from "../core/breakdown";
import { countArrived, describeEstimate } from "../core/estimates";
import { usefulShare } from "../core/figures";
import { topKeys } from "../core/narrow-tables";
import { queryAggregates, type Selection, selectArrived } from "../core/selection";
import { querySummary, type Summary } from "../core/summary";
import { loadTexts } from "../core/texts";
import { queryUsefulShares, type WithUsefulShare } from "../core/value-shares";
import { areLoadsUnequal, type Load, queryLoad } from "./load";

const NAMES_SHOWN = 30;
const FEWEST = 30;
const MIX_TOLERANCE = 0.15;

export type BoundedSelection = Selection & { from: number; to: number };

export interface ComparedSide {
  selection: BoundedSelection;
  summary: Summary;
  /** The demand, under all policies, while this side's operations ran. Null if the side has no operations. */
  load: Load | null;
}

export type NamePortion = Portion & WithUsefulShare;

export interface Comparison {
  a: ComparedSide;
  b: ComparedSide;
  names: { name: string; a: NamePortion | null; b: NamePortion | null }[];
  moreNames: number;
  /** Reasons why the two sides may not be comparable. */
  warnings: string[];
}

async function querySide(store: Store, selection: BoundedSelection): Promise<[ComparedSide, SumTable]> {
  const isMixed = (key: number): boolean => DEMAND_DIMENSIONS.includes(dimensionFromKey(key) as Dimension);
  const { members } = await queryAggregates(store, selectArrived(selection), ["members"], narrowByMember(isMixed));
  for (const by of DEMAND_DIMENSIONS) addValueless(members, by);
  return [
    { selection, summary: await querySummary(store, selection), load: await queryLoad(store, selection) },
    members,
  ];
}

/** Returns the demand of each dimension's values, with one column for each side. */
function buildMixes(sides: SumTable[]): SumTable {
  const mixes = new SumTable(sides.length);
  for (const [side, members] of sides.entries())
    members.visit((key, start) => mixes.at(key).add(side, members.values[start + MEMBER.demand] as number));
  return mixes;
}

/**
 * `moved` is the share of one side's demand that would have to change its value to match the other side. `chance` is
 * how much of that share random variation alone would give.
 */
function measureMixDifference(mixes: SumTable, by: Dimension): { moved: number; chance: number } {
  const total = (read: (a: number, b: number) => number): number => {
    let amount = 0;
    mixes.visit((key, start) => {
      if (dimensionFromKey(key) === by)
        amount += read(mixes.values[start] as number, mixes.values[start + 1] as number);
    });
    return amount;
  };
  const [inA, inB] = [total((a) => a), total((_, b) => b)];
  return {
    moved: total((a, b) => Math.abs(a / inA - b / inB)) / 2,
    chance: total((a, b) => 0.4 * Math.sqrt(((a / inA + b / inB) / 2) * (1 / inA + 1 / inB))),
  };
}

function warnOfLoad(a: ComparedSide, b: ComparedSide): string[] {
  if (!a.load || !b.load || !areLoadsUnequal(a.load, b.load)) return [];
  const [busier, quieter] = a.load.rate > b.load.rate ? [a, b] : [b, a];
  // Demand often falls in an incident, because users wait or leave. Less load does not explain worse results.
  const verdict =
    (usefulShare(busier.summary) ?? 0) > (usefulShare(quieter.summary) ?? 1)
      ? `${quieter === a ? "A" : "B"} has the lower useful share, although it had less load.`
      : "Load alone could explain the difference.";
  return [`A ran under ${formatRate(a.load.rate)} of demand and B under ${formatRate(b.load.rate)}. ${verdict}`];
}

function buildWarnings(a: ComparedSide, b: ComparedSide, mixes: SumTable): string[] {
  const few = Object.entries({ A: a, B: b }).filter(([, side]) => countArrived(side.summary) < FEWEST);
  if (few.length)
    return few.map(
      ([label, side]) => `${label} has only ${formatCount(countArrived(side.summary))} operations, too few to compare.`,
    );
  return [
    ...Object.entries({ A: a, B: b }).flatMap(([label, { summary }]) =>
      summary.estimatedFrom
        ? `${label} is sampled. Its demand is ${formatCount(summary.demand)} ${describeEstimate(summary, summary.demand)}.`
        : [],
    ),
    ...warnOfLoad(a, b),
    ...DEMAND_DIMENSIONS.flatMap((by) => {
      const { moved, chance } = measureMixDifference(mixes, by);
      return moved - chance > MIX_TOLERANCE
        ? `The mix differs: ${formatShare(moved)} of demand has another ${by}. The totals do not compare like with like.`
        : [];
    }),
  ];
}

export async function queryComparison(
  store: Store,
  first: BoundedSelection,
  second: BoundedSelection,
): Promise<Comparison> {
  const [a, inA] = await querySide(store, first);
  const [b, inB] = await querySide(store, second);
  const mixes = buildMixes([inA, inB]);
  const keys = topKeys(mixes, NAMES_SHOWN, (column, key) =>
    dimensionFromKey(key) === "name" ? column(0) + column(1) : 0,
  );
  const texts = await loadTexts(
    store,
    keys.flatMap((key) => splitPairKey(key)[1] || []),
  );
  const readName = (key: number): string => texts.get(splitPairKey(key)[1]) ?? "";
  const queryPortions = async (side: ComparedSide, members: SumTable): Promise<(NamePortion | null)[]> => {
    const portions = keys.map((key) => readPortion(members.peek(key)));
    const rows = portions.map((portion, at) => ({ ...portion, value: readName(keys[at] as number) }));
    const shares = await queryUsefulShares(store, side.selection, "name", side.summary, rows);
    return portions.map((portion, at) => (portion.demand > 0 ? { ...portion, usefulShare: shares[at] ?? null } : null));
  };
  const [portionsA, portionsB] = [await queryPortions(a, inA), await queryPortions(b, inB)];
  const size = (row: Comparison["names"][number]): number => (row.a?.demand ?? 0) + (row.b?.demand ?? 0);
  const names = keys
    .map((key, at) => ({ name: readName(key), a: portionsA[at] ?? null, b: portionsB[at] ?? null }))
    .sort((x, y) => size(y) - size(x) || compareText(x.name, y.name));
  const moreNames = mixes.keys.filter((key) => dimensionFromKey(key) === "name").length - names.length;
  return { a, b, names, moreNames, warnings: buildWarnings(a, b, mixes) };
}
