// Divides the time in and around a window into periods, and loads the aggregates of each period.
import { sum } from "../collections";
import { DEMAND_DIMENSIONS } from "../ledger/dimensions";
import type { Layer } from "../ledger/facts/layer";
import { type Aggregates, emptyAggregates, MEMBER, TOTALS } from "../ledger/measures/aggregates";
import { readColumns } from "../ledger/measures/sum-table";
import { dimensionFromKey, narrowByMember } from "../queries/core/breakdown";
import { queryExtent } from "../queries/core/extent";
import { narrowByLayer, queryFollowedLayers } from "../queries/core/followed-layers";
import { EXPORT_DELAY_MS, PROVISIONAL_MS } from "../queries/core/horizons";
import { type Narrowing, projectColumns, type Score, topKeys } from "../queries/core/narrow-tables";
import { queryAggregates, queryAggregatesByStep, type Selection } from "../queries/core/selection";
import { readTotals, type Totals } from "../queries/core/summary";
import { findStringIds } from "../queries/core/texts";
import { fitStepToResolution, queryTimeResolution } from "../queries/core/time-resolution";
import { chooseStep } from "../queries/core/window";
import type { Store } from "../store/store";
import { measureChange } from "./sharp-changes";

const PARTS = ["totals", "flow", "layers", "layerFlow", "places", "traits", "spreads", "members"] as const;
/** The margin before the window shows what is normal. The margin after the window shows when a finding ended. */
const LEAST_MARGIN_MS = 600_000;
const MARGIN_STEPS_MS = [10_000, 60_000, 600_000, 3_600_000, 86_400_000];
/** Traffic from before a silence of this length is not used as a baseline. */
export const SILENCE_MS = 120_000;
/** Where the counts or the times change sharply, each round splits this many periods into shorter ones. */
const SPLITS = { each: 6, rounds: 6 };
const SPLIT_STEPS_MS = [86_400_000, 3_600_000, 600_000, 60_000, 10_000, 1000];
/** A change is sharp if it is this many standard deviations larger than chance would give. */
const SHARP = 6;

/** These dimensions, such as the tenant, divide one kind of work among those who compete for it. */
const STARVABLE_DIMENSIONS = DEMAND_DIMENSIONS.filter((dimension) => dimension !== "name");
/** How many values of those dimensions are checked for starvation, and how many names for a jump in 4xx answers. */
const MOST_FOLLOWED = 100;
/** This many of the busiest names are judged by themselves, and as many of the names that lost the most. */
const MOST_NAMES = 50;

/** Fewer cases than this prove nothing. */
export const FEWEST = 20;
/** Fewer 4xx answers are enough, because an operation such as a login may be rare. */
export const FEWEST_CLIENT_ERRORS = 10;

export interface Period {
  t: number;
  seconds: number;
}

export interface DemandPeriod extends Period {
  totals: { demand: number };
}

/** `to` is not included. */
export interface TimeRange {
  from: number;
  to: number;
}

export type PeriodColumns<Layout> = Record<keyof Layout, number>;

/** The operations that started in one period, or their attempts in one layer. */
export interface CountedPeriod extends Period {
  totals: Totals;
  counts: PeriodColumns<typeof TOTALS>;
}

export interface SystemPeriod extends CountedPeriod {
  aggregates: Aggregates<(typeof PARTS)[number]>;
}

export const periodEnd = ({ t, seconds }: Period): number => t + 1000 * seconds;
/** Periods are cut at the edges of the window that was asked for, so none is partly within that window. */
export const isWithin = ({ t }: Period, { from, to }: TimeRange): boolean => t >= from && t < to;
export const total = <M>(periods: M[], read: (period: M) => number): number => sum(periods.map(read));
export const rate = <M extends Period>(periods: M[], read: (period: M) => number): number =>
  total(periods, read) / (total(periods, ({ seconds }) => seconds) || 1);

interface PeriodSource {
  store: Store;
  selection: Selection;
  narrowing: Narrowing;
}

/** The keys of the values of dimensions that the periods keep apart. */
interface FollowedValues {
  /** The values, such as tenants, that had a notable number of operations refused or left waiting. */
  unserved: number[];
  /** The operation names that had a notable number of 4xx answers, and other answers too. */
  withClientErrors: number[];
  /** The operation names that are judged by themselves. */
  names: number[];
}

async function findFollowedValues(store: Store, selection: Selection): Promise<FollowedValues> {
  const isName = (key: number): boolean => dimensionFromKey(key) === "name";
  const canStarve = (key: number): boolean =>
    STARVABLE_DIMENSIONS.some((dimension) => dimension === dimensionFromKey(key));
  const [demand, unserved, clientErrors, notLost] = [0, 1, 2, 3];
  const { members } = await queryAggregates(store, selection, ["members"], {
    members: projectColumns(
      [[MEMBER.demand], [MEMBER.unserved], [MEMBER.clientErrors], [MEMBER.useful, MEMBER.unjudged]],
      (key) => (canStarve(key) || isName(key) ? key : 0),
    ),
  });
  // The score is a count times its share, so that a small starved tenant ranks above a large tenant that loses a
  // little.
  const findWorst = (
    counted: number,
    isNotable: (column: (index: number) => number, key: number) => boolean,
  ): number[] =>
    topKeys(members, MOST_FOLLOWED, (column, key) =>
      isNotable(column, key) ? column(counted) ** 2 / column(demand) : 0,
    ).sort((a, b) => a - b);
  const findNames = (score: Score): number[] =>
    topKeys(members, MOST_NAMES, (column, key) => (isName(key) ? score(column, key) : 0));
  const names = [
    ...findNames((column) => column(demand)),
    ...findNames((column) => (column(demand) - column(notLost)) ** 2 / column(demand)),
  ];
  return {
    names: [...new Set(names)].sort((a, b) => a - b),
    unserved: findWorst(unserved, (column, key) => canStarve(key) && column(unserved) >= FEWEST),
    withClientErrors: findWorst(
      clientErrors,
      (column, key) =>
        isName(key) && column(clientErrors) >= FEWEST_CLIENT_ERRORS && column(clientErrors) < column(demand),
    ),
  };
}

async function loadPeriods(
  { store, selection, narrowing }: PeriodSource,
  from: number,
  to: number,
  wantedMs: number,
): Promise<SystemPeriod[]> {
  const stepMs = fitStepToResolution(await queryTimeResolution(store, { ...selection, from, to }), wantedMs);
  const aggregatesByTime =
    to > from ? await queryAggregatesByStep(store, { ...selection, from, to }, stepMs, PARTS, narrowing) : undefined;
  const periods: SystemPeriod[] = [];
  for (let step = Math.floor(from / stepMs) * stepMs; aggregatesByTime && step < to; step += stepMs) {
    const aggregates = aggregatesByTime.get(step) ?? emptyAggregates(PARTS);
    const [t, row] = [Math.max(from, step), aggregates.totals.peek(0)];
    periods.push({
      t,
      seconds: (Math.min(to, step + stepMs) - t) / 1000,
      aggregates,
      totals: readTotals(row),
      counts: readColumns(row, TOTALS),
    });
  }
  return periods;
}

/** Returns the periods from the first one up to the first long silence. */
export function takeUntilSilence<M extends DemandPeriod>(periods: M[]): M[] {
  let silent = 0;
  const end = periods.findIndex(({ totals, seconds }) => {
    silent = totals.demand > 0 ? 0 : silent + 1000 * seconds;
    return silent >= SILENCE_MS;
  });
  const kept = end < 0 ? periods : periods.slice(0, end);
  return kept.slice(0, kept.findLastIndex(({ totals }) => totals.demand > 0) + 1);
}

/**
 * Splits long periods where the counts or the times change. Otherwise a short incident would be missed, or its rates
 * would be averaged over the whole period.
 */
async function splitAtChanges(source: PeriodSource, coarse: SystemPeriod[], names: number[]): Promise<SystemPeriod[]> {
  let periods = coarse;
  // A period that differed from neither of its neighbours is not measured again, unless a neighbour is split.
  let unsettled = new Set(coarse);
  for (let round = 0; round < SPLITS.rounds && unsettled.size > 0; round++) {
    const sharp = periods
      .flatMap((period, at, all) => {
        const neighbours = [all[at - 1], all[at + 1]].filter((each) => each !== undefined);
        if (period.seconds <= 2 || period.totals.demand === 0) return [];
        if (![period, ...neighbours].some((each) => unsettled.has(each))) return [];
        const sharpness = Math.max(...neighbours.map((neighbour) => measureChange(period, neighbour, names)));
        return sharpness > SHARP ? { period, sharpness } : [];
      })
      .sort((a, b) => b.sharpness - a.sharpness)
      .map(({ period }) => period);
    const parts = new Map<SystemPeriod, SystemPeriod[]>();
    for (const period of sharp.slice(0, SPLITS.each)) {
      const stepMs = SPLIT_STEPS_MS.find((step) => step < (1000 * period.seconds) / 2) as number;
      parts.set(period, await loadPeriods(source, period.t, periodEnd(period), stepMs));
    }
    periods = periods.flatMap((period) => parts.get(period) ?? period);
    unsettled = new Set(sharp.flatMap((period) => parts.get(period) ?? period));
  }
  return periods;
}

export interface LoadedPeriods extends FollowedValues {
  periods: SystemPeriod[];
  /** How many layers in trouble the periods do not keep apart. */
  unexaminedLayers: number;
}

/** Loads the periods before, during and after a window. The periods are shortest where the counts change most. */
export async function loadPeriodsAround(
  store: Store,
  selection: Selection,
  now: number,
  including: Layer[],
): Promise<LoadedPeriods> {
  const settled = Math.floor((now - EXPORT_DELAY_MS) / 1000) * 1000;
  const asked = { from: selection.from ?? 0, to: Math.min(selection.to ?? Infinity, settled) };
  // A window of a few seconds may start after the last settled operation has.
  const data = await queryExtent(store, { from: Math.min(asked.from, asked.to - PROVISIONAL_MS), to: asked.to });
  if (!data) return { periods: [], unserved: [], withClientErrors: [], names: [], unexaminedLayers: 0 };
  const stepMs = chooseStep(data.to - data.from);
  const marginMs = Math.max(LEAST_MARGIN_MS, data.to - data.from);
  const coarseMs = MARGIN_STEPS_MS.find((step) => step >= 4 * stepMs) ?? stepMs;
  const earlier = await queryExtent(store, { from: data.from - marginMs, to: data.from });
  const later = await queryExtent(store, { from: data.to, to: Math.min(settled, data.to + marginMs) });
  const around = { ...selection, from: (earlier ?? data).from, to: (later ?? data).to };
  const followed = await findFollowedValues(store, around);
  const kept = new Set([...followed.unserved, ...followed.withClientErrors, ...followed.names]);
  const read = async (layers: Narrowing): Promise<SystemPeriod[]> => {
    const source = { store, selection, narrowing: { ...layers, ...narrowByMember((key) => kept.has(key)) } };
    const during = await loadPeriods(source, data.from, data.to, stepMs);
    const before = earlier ? await loadPeriods(source, earlier.from, data.from, coarseMs) : [];
    const after = later ? await loadPeriods(source, data.to, later.to, coarseMs) : [];
    // What comes after the window is split by itself, so that it cannot change the periods of a window that has passed.
    return [
      ...(await splitAtChanges(source, [...takeUntilSilence(before.reverse()).reverse(), ...during], followed.names)),
      ...(await splitAtChanges(source, takeUntilSilence(after), followed.names)),
    ];
  };
  const { answer, unexaminedLayers } = await queryFollowedLayers(
    store,
    around,
    (fold) => read(narrowByLayer(fold)),
    () =>
      findStringIds(
        store,
        "layer",
        including.map(({ text }) => text),
      ),
  );
  return { periods: answer, ...followed, unexaminedLayers };
}
