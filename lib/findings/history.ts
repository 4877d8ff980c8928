import { groupBy, sum } from "../collections";
import type { Layer } from "../ledger/facts/layer";
import { ATTEMPT_OUTCOMES } from "../ledger/facts/outcomes";
import {
  type Aggregates,
  BINS,
  emptyAggregates,
  FLOW,
  PLACES,
  SPREAD,
  splitPairKey,
  sumAggregates,
  TOTALS,
} from "../ledger/measures/aggregates";
import { COARSE } from "../ledger/measures/histogram";
import { readColumns, type SumTable, sumRows } from "../ledger/measures/sum-table";
import { dividesLoad, selectAllLoad } from "../queries/core/all-load";
import { OTHER_LAYERS } from "../queries/core/followed-layers";
import { PROVISIONAL_MS } from "../queries/core/horizons";
import { type Selection, selectArrived } from "../queries/core/selection";
import { readTotals } from "../queries/core/summary";
import { loadTexts } from "../queries/core/texts";
import { loadTraitReader } from "../queries/core/traits";
import { CALLEE_TRAITS, type Callee, pickCalledService } from "../queries/layers/callee";
import { addCallees } from "../queries/layers/layer-callees";
import type { Store } from "../store/store";
import { type AttemptTraits, READ_TRAITS, summariseAttemptTraits } from "./attempt-traits";
import {
  type CountedPeriod,
  type LoadedPeriods,
  loadPeriodsAround,
  type Period,
  type PeriodColumns,
  periodEnd,
  total,
} from "./periods";

export interface LayerPeriod extends CountedPeriod {
  /** These count each event at the time when it happened. */
  flow: PeriodColumns<typeof FLOW> & { succeeded: number; attempts: number };
  places: PeriodColumns<typeof PLACES>;
  traits: AttemptTraits;
  /** Returns the count at a position in SPREAD. */
  spread(place: number): number;
}

export interface LayerHistory extends Layer, Callee {
  stringId: number;
  periods: LayerPeriod[];
  /** True if the layer consumes from a queue whose senders are seen. The senders' layer then shows the backlog. */
  isFedByQueue: boolean;
}

/** Returns the service or the system that a layer calls, or else its address. */
export const nameCallee = (layerHistory: LayerHistory): string => pickCalledService(layerHistory) ?? layerHistory.to;

/** What happened in and around a window, period by period. It stops where spans are still arriving. */
export interface History extends LoadedPeriods {
  /** These are sorted by name, so that no finding depends on which layer was seen first. */
  layerHistories: LayerHistory[];
  lookUpText(stringId: number): string;
  /** True if the last period is the present. */
  live: boolean;
  selectedLayer: Layer | undefined;
  /** The same time without the filters that divide a callee's load. It is undefined if there is no such filter. */
  allLoad: History | undefined;
  /** The same time with only the operations that arrived. It is undefined unless this history holds estimates. */
  arrived: History | undefined;
}

/**
 * Reads one of a layer's distributions over some periods, in milliseconds. `at` returns null if the distribution is
 * empty.
 */
export function readDistribution(
  periods: LayerPeriod[],
  place: number,
): { count: number; at(percent: number): number | null; shareUpTo(bin: number): number } {
  const counts = Array.from({ length: BINS }, (_, bin): [number, number] => [
    bin,
    total(periods, ({ spread }) => spread(place + bin)),
  ]);
  const upTo: number[] = [];
  for (const [, inBin] of counts) upTo.push((upTo.at(-1) ?? 0) + inBin);
  const count = upTo.at(-1) as number;
  return {
    count,
    at: (percent) => COARSE.computePercentile(counts, percent),
    shareUpTo: (bin) => (upTo[bin] as number) / (count || 1),
  };
}

/** Alerts are evaluated in the server's own process, so the memory of a diagnosis must be bounded. */
const MOST_TRAITS = 250_000;

const LAYER_PARTS = ["layers", "layerFlow", "places", "spreads"] as const;

/** Reads one layer's period, or the sum of several layers' periods. */
export function readLayerPeriod(
  { t, seconds, aggregates }: Period & { aggregates: Aggregates<(typeof LAYER_PARTS)[number]> },
  stringIds: number[],
  traits: AttemptTraits,
): LayerPeriod {
  const readRow = (sumTable: SumTable): number[] => sumRows(stringIds.map((stringId) => sumTable.peek(stringId)));
  const [row, events] = [readRow(aggregates.layers), readRow(aggregates.layerFlow)];
  // An operation that failed over crossed several of the layers, and must not be counted in each.
  row[TOTALS.exhausted] = Math.max(
    ...stringIds.map((stringId) => aggregates.layers.valueAt(stringId, TOTALS.exhausted)),
  );
  const outcomes = events.slice(FLOW.attemptOutcomes, FLOW.attemptOutcomes + ATTEMPT_OUTCOMES.length);
  return {
    t,
    seconds,
    totals: readTotals(row),
    counts: readColumns(row, TOTALS),
    flow: Object.assign(readColumns(events, FLOW), { succeeded: outcomes[0] as number, attempts: sum(outcomes) }),
    places: readColumns(readRow(aggregates.places), PLACES),
    traits,
    spread: (place) =>
      stringIds.reduce((count, stringId) => count + aggregates.spreads.valueAt(stringId * SPREAD.width + place, 0), 0),
  };
}

/** Most periods of a quiet layer are empty. All empty periods share these counts, to save memory. */
const IDLE = readLayerPeriod(
  { t: 0, seconds: 0, aggregates: emptyAggregates(LAYER_PARTS) },
  [0],
  summariseAttemptTraits([]),
);

/** Like `loadHistory`, but without `allLoad`. */
export async function loadSelectedHistory(
  store: Store,
  selection: Selection,
  now: number,
  including: Layer[],
): Promise<History> {
  const loaded = await loadPeriodsAround(store, { ...selection, layer: undefined }, now, including);
  const { periods, unserved, withClientErrors, names } = loaded;
  const readTraits = await loadTraitReader(
    store,
    periods.map(({ aggregates }) => aggregates.traits),
    [...READ_TRAITS, ...CALLEE_TRAITS],
    MOST_TRAITS,
  );
  const active = periods.map((period) => {
    const { layers, layerFlow, traits } = period.aggregates;
    const counts = groupBy(readTraits(traits), ({ layer }) => layer);
    return new Map(
      Array.from(new Set([...layers.keys, ...layerFlow.keys]), (stringId) => [
        stringId,
        readLayerPeriod(period, [stringId], summariseAttemptTraits(counts.get(stringId) ?? [])),
      ]),
    );
  });
  const layers = new Set(periods.flatMap(({ aggregates }) => aggregates.layers.keys));
  layers.delete(OTHER_LAYERS);
  const texts = await loadTexts(store, [
    ...layers,
    ...[...unserved, ...withClientErrors, ...names].flatMap((key) => splitPairKey(key)[1] || []),
  ]);
  const allTraits = sumAggregates(
    periods.map(({ aggregates }) => aggregates),
    ["traits"],
  ).traits;
  const stored = Array.from(layers, (stringId) => ({ stringId, text: texts.get(stringId) as string }));
  const named = await addCallees(store, stored, readTraits(allTraits), selection.from);
  const last = periods.at(-1);
  const queues = periods.some(({ aggregates: { layerFlow } }) =>
    layerFlow.keys.some((stringId) => layerFlow.valueAt(stringId, FLOW.dequeued) > 0),
  );
  return {
    ...loaded,
    layerHistories: named
      .map((layer) => {
        const own = periods.map(({ t, seconds }, at) => active[at]?.get(layer.stringId) ?? { ...IDLE, t, seconds });
        return {
          ...layer,
          periods: own,
          isFedByQueue: queues && own.some(({ places }) => places.deliveries > 0),
        };
      })
      .sort((a, b) => (a.text < b.text ? -1 : 1)),
    lookUpText: (stringId) => texts.get(stringId) ?? "",
    live: last !== undefined && periodEnd(last) > now - PROVISIONAL_MS,
    selectedLayer: selection.layer,
    allLoad: undefined,
    arrived: periods.some(({ totals }) => totals.estimatedFrom)
      ? await loadSelectedHistory(store, selectArrived(selection), now, named)
      : undefined,
  };
}

/** The history always covers the layers in `including`, however many other layers there are. */
export async function loadHistory(
  store: Store,
  selection: Selection,
  now: number,
  including: Layer[],
): Promise<History> {
  const history = await loadSelectedHistory(store, selection, now, including);
  if (!dividesLoad(selection)) return history;
  const allLoad = await loadSelectedHistory(store, selectAllLoad(selection), now, history.layerHistories);
  return { ...history, allLoad, arrived: history.arrived && { ...history.arrived, allLoad: allLoad.arrived } };
}
