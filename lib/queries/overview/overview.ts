// Gathers the data of the overview page. Reports use the same data.

import { groupBy, sum } from "../../collections";
import type { NamedLayer } from "../../format";
import {
  type AggregatePart,
  type Aggregates,
  emptyAggregates,
  pairKey,
  splitPairKey,
  sumAggregates,
  TOTALS,
} from "../../ledger/measures/aggregates";
import type { RefusalCount } from "../../store/journal/journal";
import type { Store } from "../../store/store";
import { ratio } from "../core/counts";
import {
  afterDeadlineShare,
  attemptSuccessShare,
  clientErrorShare,
  costPerUseful,
  countCompleted,
  countExpired,
  countUnsuccessful,
  missingParentShare,
  sumPeriods,
  usefulShare,
} from "../core/figures";
import { narrowByLayer, OTHER_LAYERS, queryFollowedLayers } from "../core/followed-layers";
import { type Health, queryHealth } from "../core/health";
import { EXPORT_DELAY_MS } from "../core/horizons";
import { type LayerView, resolveLayerView } from "../core/layer-view";
import { type Fold, foldRows, type Narrowing } from "../core/narrow-tables";
import { queryAggregatesByStep, toRange } from "../core/selection";
import { readFlow, toFlowRates } from "../core/series";
import { countSources, type Declared, describeSources, type SourceCounts } from "../core/sources";
import { querySummary, readTotals, type Summary, summarise } from "../core/summary";
import { loadTexts } from "../core/texts";
import { buildTimeline, perSecond, type Timeline } from "../core/timeline";
import { loadTraitReader, type TraitCount } from "../core/traits";
import { type Bucket, type View, type Window, windowBuckets } from "../core/window";
import { CALLEE_TRAITS } from "../layers/callee";
import { addCallees } from "../layers/layer-callees";
import { splitUncertain, type UncertainCounts } from "../operations/in-flight";
import { findChanges, type ReportedChange } from "./changes";
import type { TimeStep } from "./episode";
import { type Headline, type Trouble, writeHeadline } from "./headline";
import { querySplit, type Split, type SplitBy } from "./split";

export type Refusals = Record<RefusalCount["kind"], number>;

export interface Overview {
  window: Window;
  headline: Headline;
  summary: Summary;
  uncertain: UncertainCounts;
  /**
   * This window and the previous one, both shortened by the time for which spans are still arriving. Null if the data
   * starts after the previous window does.
   */
  comparison: { current: Summary; previous: Summary } | null;
  timeline: Timeline;
  changes: ReportedChange[];
  refusals: Refusals;
  split: Split;
  sources: SourceCounts;
  health: Health;
}

const REPORTED = [...CALLEE_TRAITS, "version", "policy", "weight"] as const;

interface OverviewPeriod extends Bucket, TimeStep {
  totals: Summary;
  aggregates: Aggregates<"layers" | "traits">;
  traits: TraitCount<(typeof REPORTED)[number]>[];
  refusals: Refusals;
}

const sumRefusals = (counts: RefusalCount[] = []): Refusals => {
  const of = (wanted: RefusalCount["kind"]): number =>
    sum(counts.map(({ kind, count }) => (kind === wanted ? count : 0)));
  return { overloaded: of("overloaded"), refused: of("refused"), badSpans: of("badSpans") };
};

async function loadPeriods(
  store: Store,
  layerView: LayerView,
  window: Window,
  narrowing: Narrowing,
): Promise<OverviewPeriod[]> {
  const parts = [...new Set<AggregatePart>([...Object.values(layerView.parts), "layers", "traits"])];
  const { from, to, stepMs } = window;
  const aggregatesByTime = await queryAggregatesByStep(
    store,
    { ...layerView.selection, from, to },
    stepMs,
    parts,
    narrowing,
  );
  const refused = groupBy(
    await store.journal.refusals(toRange(window)),
    ({ second }) => Math.floor((second * 1000) / stepMs) * stepMs,
  );
  const buckets = windowBuckets(window).map((bucket) => ({
    ...bucket,
    aggregates: aggregatesByTime.get(bucket.t) ?? emptyAggregates(parts),
  }));
  const readTraits = await loadTraitReader(
    store,
    buckets.map(({ aggregates }) => aggregates.traits),
    [...REPORTED],
  );
  return buckets.map((bucket) => ({
    ...bucket,
    // Work that began earlier can go on after the last operation has started.
    known: bucket.known || aggregatesByTime.has(bucket.t) || refused.has(bucket.t),
    flow: readFlow(layerView.flow(bucket.aggregates)),
    totals: summarise(layerView, bucket.aggregates),
    traits: readTraits(bucket.aggregates.traits),
    refusals: sumRefusals(refused.get(bucket.t)),
  }));
}

/** Loads the periods of the previous window and of this window. */
async function loadBothWindows(
  store: Store,
  layerView: LayerView,
  window: Window,
): Promise<Record<"before" | "current", OverviewPeriod[]>> {
  const { from, to, stepMs } = window;
  const earlier = { ...window, from: 2 * from - to, to: Math.floor(from / stepMs) * stepMs };
  const read = async (narrowing: Narrowing) => ({
    current: await loadPeriods(store, layerView, window, narrowing),
    before: await loadPeriods(store, layerView, earlier, narrowing),
  });
  if (layerView.layer !== undefined) return read(layerView.narrowing);
  // The layers that are not followed still report their services, versions and sampling.
  const withAllTraits = (fold: Fold): Narrowing => ({
    ...narrowByLayer(fold),
    traits: foldRows((key) => pairKey(fold(splitPairKey(key)[0]), splitPairKey(key)[1])),
  });
  const both = { ...layerView.selection, from: earlier.from, to };
  return (await queryFollowedLayers(store, both, (fold) => read(withAllTraits(fold)))).answer;
}

function toChartValues({ flow, totals, seconds, refusals }: OverviewPeriod): Record<string, number | null> {
  const { outcomes, degraded, cost, workMs, attempts, timeToUsefulMs } = totals;
  return {
    ...toFlowRates(flow, seconds),
    ...perSecond("outcome.", { ...outcomes, useful: outcomes.useful - degraded, degraded }, seconds),
    ...perSecond("", { ...refusals, missingParents: totals.missingParents }, seconds),
    ...perSecond("", { completions: countCompleted(totals), expiredWork: countExpired(totals) }, seconds),
    ...timeToUsefulMs,
    costPerAttempt: cost.perAttempt,
    costPerUseful: cost.perUseful,
    workPerAttempt: ratio(workMs, attempts),
    workPerUseful: costPerUseful(workMs, outcomes.useful),
    pastDeadline: afterDeadlineShare(totals),
    attemptSuccess: attemptSuccessShare(totals),
    operationSuccess: usefulShare(totals),
    // Totals that do not divide their attempts are older than the count of 4xx answers too.
    clientErrorShare: flow.steps === null ? null : clientErrorShare(totals),
  };
}

async function queryPreviousWindow(
  store: Store,
  { window, selection }: View,
  whole: Summary,
): Promise<Overview["comparison"]> {
  const length = window.to - window.from;
  const to = Math.min(window.to, Math.floor((window.now - EXPORT_DELAY_MS) / 1000) * 1000);
  if (!window.data || window.data.from > window.from - length + window.stepMs || to <= window.from) return null;
  return {
    current: to === window.to ? whole : await querySummary(store, { ...selection, to }),
    previous: await querySummary(store, { ...selection, from: window.from - length, to: to - length }),
  };
}

function findTrouble(
  periods: OverviewPeriod[],
  layerView: LayerView,
  named: Map<number, NamedLayer & { service: string | null }>,
): Trouble {
  const active = new Set(periods.flatMap(({ traits }) => traits.map(({ layer }) => layer)));
  const totals = sumAggregates(
    periods.map(({ aggregates }) => aggregates),
    ["layers"],
  ).layers;
  const layers = [...active].flatMap((stringId) => {
    const layer = named.get(stringId);
    const layerTotals = readTotals(totals.peek(stringId));
    const [retries, failures] = [layerTotals.retries, countUnsuccessful(layerTotals)];
    return layer ? { ...layer, retries, failures } : [];
  });
  const elsewhere = layerView.layer === undefined ? totals.valueAt(OTHER_LAYERS, TOTALS.retries) : 0;
  return { layers, retries: elsewhere + sum(layers.map(({ retries }) => retries)) };
}

export async function queryOverview(store: Store, config: Declared, view: View, by: SplitBy): Promise<Overview> {
  const { window, selection } = view;
  const layerView = await resolveLayerView(store, selection);
  const { before, current } = await loadBothWindows(store, layerView, window);
  const totals = summarise(
    layerView,
    sumAggregates(
      current.map(({ aggregates }) => aggregates as Aggregates),
      Object.values(layerView.parts),
    ),
  );

  const periods = [...before, ...current].filter(({ known }) => known);
  const traits = periods.flatMap((period) => period.traits);
  const layers = new Set(traits.map(({ layer }) => layer));
  layers.delete(OTHER_LAYERS);
  const stored = Array.from(await loadTexts(store, [...layers]), ([stringId, text]) => ({ stringId, text }));
  const named = new Map((await addCallees(store, stored, traits, window.from)).map((each) => [each.stringId, each]));
  const orphanShare = (some: OverviewPeriod[]): number => missingParentShare(sumPeriods(some)) ?? 0;
  const hasLostSpans = (some: OverviewPeriod[]): boolean => {
    const settled = some.filter(({ t }) => t < window.now - EXPORT_DELAY_MS - window.stepMs);
    return (
      some.some(({ refusals }) => sum(Object.values(refusals)) > 0) ||
      orphanShare(settled) > orphanShare(periods.slice(0, 10)) + 0.1
    );
  };

  return {
    window,
    headline: writeHeadline({
      window,
      totals,
      periods,
      findTrouble: (some) => findTrouble(some, layerView, named),
      hasLostSpans,
    }),
    summary: totals,
    uncertain: await splitUncertain(store, selection, window.now, totals.outcomes.uncertain),
    comparison: await queryPreviousWindow(store, view, totals),
    timeline: buildTimeline(current, toChartValues),
    changes: findChanges(periods).filter(({ t }) => t >= window.from),
    refusals: sumRefusals(await store.journal.refusals(toRange(window))),
    split: await querySplit(store, view, by, totals),
    sources: countSources(
      describeSources(
        current.flatMap(({ traits }) => traits),
        config,
      ),
    ),
    health: await queryHealth(store, window.now),
  };
}
