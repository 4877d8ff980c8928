import { sum } from "../collections";
import { DEMAND_DIMENSIONS } from "../ledger/dimensions";
import type { Layer } from "../ledger/facts/layer";
import { type Aggregates, emptyAggregates, MEMBER, TOTALS } from "../ledger/measures/aggregates";
import { readColumns } from "../ledger/measures/sum-table";
import { byMember, dimensionFromKey } from "../queries/core/breakdown";
import { queryExtent } from "../queries/core/extent";
import { byLayer, followingLayers } from "../queries/core/followed-layers";
import { EXPORT_DELAY_MS, PROVISIONAL_MS } from "../queries/core/horizons";
import { type Narrowing, projected, topKeys } from "../queries/core/narrow-tables";
import { aggregatesByStep, queryAggregates, type Selection } from "../queries/core/selection";
import { readTotals, type Totals } from "../queries/core/summary";
import { stringIdsNamed } from "../queries/core/texts";
import { queryTimeResolution, stepWithin } from "../queries/core/time-resolution";
import { stepFor } from "../queries/core/window";
import type { Store } from "../store/store";

const PARTS = ["totals", "layers", "layerFlow", "places", "traits", "spreads", "members"] as const;
/** What is normal is learnt from before the window, and an end is looked for after it. */
const LEAST_MARGIN_MS = 600_000;
const MARGIN_STEPS_MS = [10_000, 60_000, 600_000, 3_600_000, 86_400_000];
/** What came before a silence this long is another story. */
export const SILENCE_MS = 120_000;
/** Periods are split this many at a time, and this often, where something changes between them. */
const SPLITS = { each: 6, rounds: 6 };
const SPLIT_STEPS_MS = [86_400_000, 3_600_000, 600_000, 60_000, 10_000, 1000];
/** In standard deviations of what chance would give. */
const SHARP = 6;

/** These dimensions, such as the tenant, divide one kind of work among those who compete for it. */
const STARVABLE_DIMENSIONS = DEMAND_DIMENSIONS.filter((dimension) => dimension !== "name");
/** How many values of those dimensions are checked for starvation. */
const MOST_UNSERVED = 100;

/** Fewer than this prove nothing. */
export const FEWEST = 20;

export interface Period {
  t: number;
  seconds: number;
}

export type MomentColumns<Layout> = Record<keyof Layout, number>;

/** The operations that started in one period, or their attempts in one layer. */
export interface Cohort extends Period {
  totals: Totals;
  counts: MomentColumns<typeof TOTALS>;
}

export interface Moment extends Cohort {
  aggregates: Aggregates<(typeof PARTS)[number]>;
}

export const periodEnd = ({ t, seconds }: Period): number => t + 1000 * seconds;
export const total = <M>(moments: M[], read: (moment: M) => number): number => sum(moments.map(read));
export const rate = <M extends Period>(moments: M[], read: (moment: M) => number): number =>
  total(moments, read) / (total(moments, ({ seconds }) => seconds) || 1);

/** What periods are read from. */
interface MomentSource {
  store: Store;
  selection: Selection;
  parts: readonly (typeof PARTS)[number][];
  narrowing: Narrowing;
}

/** The keys of the classes and tenants that had enough operations refused or left waiting to matter. */
async function unservedIn(store: Store, selection: Selection): Promise<number[]> {
  const canStarve = (key: number): boolean =>
    STARVABLE_DIMENSIONS.some((dimension) => dimension === dimensionFromKey(key));
  const { members } = await queryAggregates(store, selection, ["members"], {
    members: projected([[MEMBER.unserved], [MEMBER.demand]], (key) => (canStarve(key) ? key : 0)),
  });
  // A count times its share, so that a small tenant which is starved ranks above large ones that lose a little.
  return topKeys(members, MOST_UNSERVED, (column, key) =>
    canStarve(key) && column(0) >= FEWEST ? column(0) ** 2 / column(1) : 0,
  ).sort((a, b) => a - b);
}

async function momentsIn(
  { store, selection, parts, narrowing }: MomentSource,
  from: number,
  to: number,
  wantedMs: number,
): Promise<Moment[]> {
  const stepMs = stepWithin(await queryTimeResolution(store, { ...selection, from, to }), wantedMs);
  const aggregatesList =
    to > from ? await aggregatesByStep(store, { ...selection, from, to }, stepMs, parts, narrowing) : undefined;
  const moments: Moment[] = [];
  for (let step = Math.floor(from / stepMs) * stepMs; aggregatesList && step < to; step += stepMs) {
    const aggregates = aggregatesList.get(step) ?? emptyAggregates(PARTS);
    const [t, row] = [Math.max(from, step), aggregates.totals.peek(0)];
    moments.push({
      t,
      seconds: (Math.min(to, step + stepMs) - t) / 1000,
      aggregates,
      totals: readTotals(row),
      counts: readColumns(row, TOTALS),
    });
  }
  return moments;
}

/** The periods that run on from the first without a long silence. */
export function unbroken<M extends Cohort>(moments: M[]): M[] {
  let silent = 0;
  const end = moments.findIndex(({ totals, seconds }) => {
    silent = totals.demand > 0 ? 0 : silent + 1000 * seconds;
    return silent >= SILENCE_MS;
  });
  const kept = end < 0 ? moments : moments.slice(0, end);
  return kept.slice(0, kept.findLastIndex(({ totals }) => totals.demand > 0) + 1);
}

const WATCHED: ((totals: Totals) => number)[] = [
  ({ demand }) => demand,
  ({ retries }) => retries,
  ({ demand, outcomes }) => demand - outcomes.useful,
];

/** By how much a period's counts differ from what a neighbour's rates would give it, beyond chance and drift. */
function sharpnessOf(moment: Moment, neighbour: Moment | undefined): number {
  if (!neighbour) return 0;
  const scale = moment.seconds / neighbour.seconds;
  return Math.max(
    ...WATCHED.map((read) => {
      const [count, expected] = [read(moment.totals), scale * read(neighbour.totals)];
      return (
        (Math.abs(count - expected) - 0.1 * Math.min(count, expected)) /
        Math.sqrt(1 + count + Math.max(1, scale) * expected)
      );
    }),
  );
}

/** A minute's incident would be lost in a long period, or have its rates spread over all of it. */
async function sharpened(source: MomentSource, coarse: Moment[]): Promise<Moment[]> {
  let moments = coarse;
  for (let round = 0; round < SPLITS.rounds; round++) {
    const sharp = moments
      .map((moment, at, all) => ({
        moment,
        sharpness: Math.max(sharpnessOf(moment, all[at - 1]), sharpnessOf(moment, all[at + 1])),
      }))
      .filter(({ moment, sharpness }) => sharpness > SHARP && moment.seconds > 2 && moment.totals.demand > 0)
      .sort((a, b) => b.sharpness - a.sharpness)
      .slice(0, SPLITS.each);
    const parts = new Map<Moment, Moment[]>();
    for (const { moment } of sharp) {
      const stepMs = SPLIT_STEPS_MS.find((step) => step < (1000 * moment.seconds) / 2) as number;
      parts.set(moment, await momentsIn(source, moment.t, periodEnd(moment), stepMs));
    }
    moments = moments.flatMap((moment) => parts.get(moment) ?? moment);
  }
  return moments;
}

export interface Periods {
  moments: Moment[];
  /** The keys of the members that had many operations refused or left waiting. Periods keep no others apart. */
  unserved: number[];
  /** How many layers in trouble the periods do not keep apart. */
  missed: number;
}

/** The periods of a window, and of what leads up to it and follows it. They are shortest where the most changes. */
export async function momentsAround(
  store: Store,
  selection: Selection,
  now: number,
  including: Layer[],
): Promise<Periods> {
  const settled = Math.floor((now - EXPORT_DELAY_MS) / 1000) * 1000;
  const asked = { from: selection.from ?? 0, to: Math.min(selection.to ?? Infinity, settled) };
  // A window of a few seconds may start after the last settled operation has.
  const data = await queryExtent(store, { from: Math.min(asked.from, asked.to - PROVISIONAL_MS), to: asked.to });
  if (!data) return { moments: [], unserved: [], missed: 0 };
  const stepMs = stepFor(data.to - data.from);
  const marginMs = Math.max(LEAST_MARGIN_MS, data.to - data.from);
  const coarseMs = MARGIN_STEPS_MS.find((step) => step >= 4 * stepMs) ?? stepMs;
  const earlier = await queryExtent(store, { from: data.from - marginMs, to: data.from });
  const later = await queryExtent(store, { from: data.to, to: Math.min(settled, data.to + marginMs) });
  const around = { ...selection, from: (earlier ?? data).from, to: (later ?? data).to };
  const unserved = await unservedIn(store, around);
  const parts = unserved.length > 0 ? PARTS : PARTS.filter((part) => part !== "members");
  const kept = new Set(unserved);
  const read = async (layers: Narrowing): Promise<Moment[]> => {
    const source = { store, selection, parts, narrowing: { ...layers, ...byMember((key) => kept.has(key)) } };
    const during = await momentsIn(source, data.from, data.to, stepMs);
    const before = earlier ? await momentsIn(source, earlier.from, data.from, coarseMs) : [];
    const after = later ? await momentsIn(source, data.to, later.to, coarseMs) : [];
    return sharpened(source, [...unbroken(before.reverse()).reverse(), ...during, ...unbroken(after)]);
  };
  const { answer, missed } = await followingLayers(
    store,
    around,
    (fold) => read(byLayer(fold)),
    () =>
      stringIdsNamed(
        store,
        "layer",
        including.map(({ text }) => text),
      ),
  );
  return { moments: answer, unserved, missed };
}
