import { sum } from "../collections";
import { formatCount, formatRate, formatShare } from "../format";
import type { Dimension } from "../ledger/account";
import { compareText } from "../ledger/fact";
import { Sheet } from "../ledger/sheet";
import { MEMBER, pairOf } from "../ledger/tally";
import type { Store } from "../store/store";
import { addValueless, byMember, dimensionOf, type Portion, portionOf } from "./breakdown";
import { leadersOf } from "./narrow-sheets";
import { type Selection, tallyOf } from "./selection";
import { series } from "./series";
import { type Summary, summary } from "./summary";
import { textsOf } from "./texts";
import { stepFor } from "./window";

const NAMES_SHOWN = 30;
const FEWEST = 30;
const DEMAND_TOLERANCE = 1.25;
const MIX_TOLERANCE = 0.15;
const MIXES = ["name", "class", "tenant"] as const;

export type Bounded = Selection & { from: number; to: number };

export interface ComparedSide {
  selection: Bounded;
  summary: Summary;
  /** All demand, of any policy, that this side's operations met, a second. Null if it has none. */
  load: number | null;
}

export interface Comparison {
  a: ComparedSide;
  b: ComparedSide;
  names: { name: string; a: Portion | null; b: Portion | null }[];
  moreNames: number;
  /** Why the two may not be comparable. */
  warnings: string[];
}

async function loadOf(store: Store, selection: Bounded): Promise<number | null> {
  // Steps of at least ten seconds, so that chance bunching does not read as load.
  const step = Math.max(10_000, stepFor(selection.to - selection.from));
  const own = (await series(store, selection, step)).points;
  const all =
    selection.policy === undefined ? own : (await series(store, { ...selection, policy: undefined }, step)).points;
  const rates = new Map(
    all.map(({ t, demand }) => [t, (1000 * demand) / (Math.min(selection.to, t + step) - Math.max(selection.from, t))]),
  );
  const demand = sum(own.map((point) => point.demand));
  return demand ? sum(own.map((point) => point.demand * (rates.get(point.t) ?? 0))) / demand : null;
}

async function sideOf(store: Store, selection: Bounded): Promise<[ComparedSide, Sheet]> {
  const isMixed = (key: number): boolean => (MIXES as readonly unknown[]).includes(dimensionOf(key));
  const { members } = await tallyOf(store, selection, ["members"], byMember(isMixed));
  for (const by of MIXES) addValueless(members, by);
  return [{ selection, summary: await summary(store, selection), load: await loadOf(store, selection) }, members];
}

/** Each member's demand, with a column for each side. */
function mixesOf(sides: Sheet[]): Sheet {
  const mixes = new Sheet(sides.length);
  for (const [side, members] of sides.entries())
    members.visit((key, start) => mixes.at(key).add(side, members.values[start + MEMBER.demand] as number));
  return mixes;
}

/** The share of one side's demand that would have to move to match the other's, and how much of that chance would give. */
function distance(mixes: Sheet, by: Dimension): { moved: number; chance: number } {
  const total = (read: (a: number, b: number) => number): number => {
    let amount = 0;
    mixes.visit((key, start) => {
      if (dimensionOf(key) === by) amount += read(mixes.values[start] as number, mixes.values[start + 1] as number);
    });
    return amount;
  };
  const [inA, inB] = [total((a) => a), total((_, b) => b)];
  return {
    moved: total((a, b) => Math.abs(a / inA - b / inB)) / 2,
    chance: total((a, b) => 0.4 * Math.sqrt(((a / inA + b / inB) / 2) * (1 / inA + 1 / inB))),
  };
}

function warningsOf(a: ComparedSide, b: ComparedSide, mixes: Sheet): string[] {
  const few = Object.entries({ A: a, B: b }).filter(([, side]) => side.summary.demand < FEWEST);
  if (few.length)
    return few.map(
      ([label, side]) => `${label} has only ${formatCount(side.summary.demand)} operations, too few to compare.`,
    );
  const [loadA, loadB] = [a.load as number, b.load as number];
  const unequal = Math.max(loadA, loadB) > DEMAND_TOLERANCE * Math.min(loadA, loadB);
  return [
    ...(a.summary.sampled + b.summary.sampled > 0
      ? ["Some of these operations were sampled, so the figures count only what was kept."]
      : []),
    ...(unequal
      ? [
          `A ran under ${formatRate(loadA)} of demand and B under ${formatRate(loadB)}. Load alone could explain the difference.`,
        ]
      : []),
    ...MIXES.flatMap((by) => {
      const { moved, chance } = distance(mixes, by);
      return moved - chance > MIX_TOLERANCE
        ? `The mix differs: ${formatShare(moved)} of demand has another ${by}. The totals do not compare like with like.`
        : [];
    }),
  ];
}

export async function compare(store: Store, first: Bounded, second: Bounded): Promise<Comparison> {
  const [a, inA] = await sideOf(store, first);
  const [b, inB] = await sideOf(store, second);
  const mixes = mixesOf([inA, inB]);
  const keys = leadersOf(mixes, NAMES_SHOWN, (column, key) =>
    dimensionOf(key) === "name" ? column(0) + column(1) : 0,
  );
  const texts = await textsOf(
    store,
    keys.flatMap((key) => pairOf(key)[1] || []),
  );
  const portionIn = (members: Sheet, key: number): Portion | null =>
    members.valueAt(key, MEMBER.demand) > 0 ? portionOf(members.peek(key)) : null;
  const size = (row: Comparison["names"][number]): number => (row.a?.demand ?? 0) + (row.b?.demand ?? 0);
  const names = keys
    .map((key) => ({ name: texts.get(pairOf(key)[1]) ?? "", a: portionIn(inA, key), b: portionIn(inB, key) }))
    .sort((x, y) => size(y) - size(x) || compareText(x.name, y.name));
  const moreNames = mixes.keys.filter((key) => dimensionOf(key) === "name").length - names.length;
  return { a, b, names, moreNames, warnings: warningsOf(a, b, mixes) };
}
