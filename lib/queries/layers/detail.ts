import { sum } from "../../collections";
import { BINS, emptyAggregates, LAST_TRY, PLACES, SPREAD, sumAggregates } from "../../ledger/measures/aggregates";
import type { Percentiles } from "../../ledger/measures/histogram";
import { readColumns } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { ratio } from "../core/counts";
import { keepOnly, narrowByLayer } from "../core/followed-layers";
import { makePercentileReader, resolveLayerView } from "../core/layer-view";
import { queryAggregatesByStep, toMillis } from "../core/selection";
import { readFlow, toFlowRates } from "../core/series";
import { buildTimeline, perSecond, type Timeline } from "../core/timeline";
import { countBy, loadTraitCounts, loadTraitReader, type TraitCount } from "../core/traits";
import { type View, type Window, windowBuckets } from "../core/window";
import { buildLayerRows, type LayerRow } from "./layers";
import { listAggregatedLayers } from "./list";

const PARTS = ["layers", "traits", "spreads", "layerFlow", "places"] as const;
const NAMES_SHOWN = 5;

type GuardTraits = TraitCount<"attemptKind" | "breakerState">;

/** The few commonest names, and how many more there are. */
export interface Names {
  names: string[];
  more: number;
}

export interface Try {
  /** The last number also covers all later tries. */
  number: number;
  attempts: number;
  succeeded: number;
  /** The wait since the end of the previous try. */
  backoffMs: Percentiles;
}

export interface LayerDetail {
  window: Window;
  /** Null if the layer has no attempt in the window. */
  layer: LayerRow | null;
  placesMs: Record<"admission" | "waiting" | "executing" | "inDependency", number>;
  tries: Try[];
  fallbacks: number;
  breakers: Names;
  bulkheads: Names;
  timeline: Timeline;
}

function readPlaces(row: number[]): LayerDetail["placesMs"] {
  const { admission, waiting, executing, inDependency } = readColumns(row, PLACES);
  return {
    admission: toMillis(admission),
    waiting: toMillis(waiting),
    executing: toMillis(executing),
    inDependency: toMillis(inDependency),
  };
}

const countAttemptsWhere = (counts: GuardTraits[], holds: (traits: GuardTraits) => boolean): number =>
  sum(counts.filter(holds).map(({ calling }) => calling));

/** Returns the details of the layer that the view selects. */
export async function queryLayerDetail(store: Store, { window, selection }: View): Promise<LayerDetail> {
  const layerView = await resolveLayerView(store, selection);
  const stringId = layerView.layer ?? 0;
  const aggregatesByTime = await queryAggregatesByStep(
    store,
    layerView.selection,
    window.stepMs,
    PARTS,
    narrowByLayer(keepOnly([stringId])),
  );
  const buckets = windowBuckets(window).map((bucket) => ({
    ...bucket,
    aggregates: aggregatesByTime.get(bucket.t) ?? emptyAggregates(PARTS),
  }));
  const total = sumAggregates([...aggregatesByTime.values()], PARTS);
  const readGuardTraits = await loadTraitReader(store, [total.traits], ["attemptKind", "breakerState"]);
  const named = await loadTraitCounts(store, total.traits, ["breakerName", "bulkheadName"]);
  const listNames = (trait: "breakerName" | "bulkheadName"): Names => {
    const all = countBy(
      named,
      (counted) => counted[trait],
      ({ calling, receiving }) => calling || receiving,
    );
    return { names: all.slice(0, NAMES_SHOWN).map(({ name }) => name), more: Math.max(0, all.length - NAMES_SHOWN) };
  };
  const spread = (place: number): number => total.spreads.peek(stringId * SPREAD.width + place)[0] as number;

  return {
    window,
    layer: (await buildLayerRows(store, total, await listAggregatedLayers(store, total), selection))[0] ?? null,
    placesMs: readPlaces(total.places.peek(stringId)),
    tries: Array.from({ length: LAST_TRY }, (_, at) => ({
      number: at + 1,
      attempts: spread(SPREAD.tried + at),
      succeeded: spread(SPREAD.succeeded + at),
      backoffMs: at
        ? makePercentileReader(total.spreads, SPREAD.backoff + (at - 1) * BINS)(stringId)
        : { p50: null, p90: null, p99: null },
    })).filter(({ attempts }) => attempts > 0),
    fallbacks: countAttemptsWhere(readGuardTraits(total.traits), ({ attemptKind }) => attemptKind === "fallback"),
    breakers: listNames("breakerName"),
    bulkheads: listNames("bulkheadName"),
    timeline: buildTimeline(buckets, ({ aggregates, seconds }) => {
      const own = readGuardTraits(aggregates.traits);
      const places = readColumns(aggregates.places.peek(stringId), PLACES);
      const latency = makePercentileReader(aggregates.spreads, SPREAD.latency)(stringId);
      const waited = makePercentileReader(aggregates.spreads, SPREAD.waiting)(stringId);
      const states = Object.fromEntries(
        ["closed", "half_open", "open"].map((state) => [
          state,
          countAttemptsWhere(own, ({ breakerState }) => breakerState === state),
        ]),
      );
      return {
        ...toFlowRates(readFlow(layerView.flow(aggregates)), seconds),
        // The time spent in a place, per unit of time, equals the mean number of attempts in that place (Little's law).
        ...perSecond("place.", readPlaces(aggregates.places.peek(stringId)), seconds * 1000),
        ...perSecond("breaker.", states, seconds),
        fallbacks: countAttemptsWhere(own, ({ attemptKind }) => attemptKind === "fallback") / seconds,
        latencyP50: latency.p50,
        latencyP99: latency.p99,
        bulkheadUse: ratio(places.bulkheadActive, places.bulkheadLimit),
        queueDepth: ratio(places.queueDepth, places.queueReports),
        waitedP50: waited.p50,
        waitedP99: waited.p99,
      };
    }),
  };
}
