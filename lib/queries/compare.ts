import { sum } from "../collections";
import { formatCount, formatRate, formatShare } from "../format";
import type { Dimension } from "../ledger/account";
import type { Store } from "../store/store";
import { breakdownOfSheet, type Portion } from "./breakdown";
import { type Selection, tallyOf } from "./selection";
import { series } from "./series";
import { type Summary, summary } from "./summary";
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

type Mix = Map<string | null, Portion>;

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

async function sideOf(store: Store, selection: Bounded): Promise<[ComparedSide, Map<Dimension, Mix>]> {
  const { members } = await tallyOf(store, selection, ["members"]);
  const mixes = new Map<Dimension, Mix>();
  for (const by of MIXES) {
    const [{ values }] = await breakdownOfSheet(store, members, by, Infinity);
    mixes.set(by, new Map(values.map(({ value, ...portion }) => [value, portion])));
  }
  return [{ selection, summary: await summary(store, selection), load: await loadOf(store, selection) }, mixes];
}

/** The share of one side's demand that would have to move to match the other's, and how much of that chance would give. */
function distance(a: Mix, b: Mix): { moved: number; chance: number } {
  const [inA, inB] = [a, b].map((mix) => sum(Array.from(mix.values(), ({ demand }) => demand))) as [number, number];
  const shares = [...new Set([...a.keys(), ...b.keys()])].map(
    (value) => [(a.get(value)?.demand ?? 0) / inA, (b.get(value)?.demand ?? 0) / inB] as const,
  );
  return {
    moved: sum(shares.map(([p, q]) => Math.abs(p - q))) / 2,
    chance: sum(shares.map(([p, q]) => 0.4 * Math.sqrt(((p + q) / 2) * (1 / inA + 1 / inB)))),
  };
}

function warningsOf(a: ComparedSide, b: ComparedSide, mixOf: (by: Dimension) => [Mix, Mix]): string[] {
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
      const { moved, chance } = distance(...mixOf(by));
      return moved - chance > MIX_TOLERANCE
        ? `The mix differs: ${formatShare(moved)} of demand has another ${by}. The totals do not compare like with like.`
        : [];
    }),
  ];
}

export async function compare(store: Store, first: Bounded, second: Bounded): Promise<Comparison> {
  const [a, mixesA] = await sideOf(store, first);
  const [b, mixesB] = await sideOf(store, second);
  const mixOf = (by: Dimension): [Mix, Mix] => [mixesA.get(by) as Mix, mixesB.get(by) as Mix];
  const [namesA, namesB] = mixOf("name");
  const names = [...new Set([...namesA.keys(), ...namesB.keys()])].map((name) => ({
    name: name ?? "",
    a: namesA.get(name) ?? null,
    b: namesB.get(name) ?? null,
  }));
  const size = (row: Comparison["names"][number]): number => (row.a?.demand ?? 0) + (row.b?.demand ?? 0);
  names.sort((x, y) => size(y) - size(x));
  return {
    a,
    b,
    names: names.slice(0, NAMES_SHOWN),
    moreNames: Math.max(0, names.length - NAMES_SHOWN),
    warnings: warningsOf(a, b, mixOf),
  };
}
