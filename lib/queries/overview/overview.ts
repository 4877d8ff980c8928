// Gathers the data of the overview page. Reports use the same data.

import { groupBy, sum } from "../../collections";
import { type Aggregates, emptyAggregates, splitPairKey, sumAggregates } from "../../ledger/measures/aggregates";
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
  usefulShare,
} from "../core/figures";
import { type Health, queryHealth } from "../core/health";
import { EXPORT_DELAY_MS } from "../core/horizons";
import { type LayerView, resolveLayerView } from "../core/layer-view";
import { foldRows, type Narrowing } from "../core/narrow-tables";
import { queryAggregatesByStep, toRange } from "../core/selection";
import { type Flow, readFlow, toFlowRates } from "../core/series";
import { countSources, type Declared, describeSources, type SourceCounts } from "../core/sources";
import { querySummary, queryTotals, type Summary, summarise } from "../core/summary";
import { buildTimeline, perSecond, type Timeline } from "../core/timeline";
import { loadTraitReader, type TraitCount } from "../core/traits";
import { type Bucket, type View, type Window, windowBuckets } from "../core/window";
import { splitUncertain, type UncertainCounts } from "../operations/in-flight";
import { findChanges, type ReportedChange, SKIPPED } from "./changes";
import { querySplit, type Split, type SplitBy } from "./split";

export type Refusals = Record<RefusalCount["kind"], number>;

export interface Overview {
  window: Window;
  summary: Summary;
  uncertain: UncertainCounts;
  /**
   * This window and the previous one, both shortened by the time for which spans are still arriving. Null if the data
   * does not cover the start of the previous window.
   */
  comparison: { current: Summary; previous: Summary } | null;
  timeline: Timeline;
  changes: ReportedChange[];
  refusals: Refusals;
  split: Split;
  sources: SourceCounts;
  health: Health;
}

const REPORTED = ["service", "version", "policy", "weight"] as const;
/** At a steady rate, a time in which this many operations are expected is hardly ever empty. */
const OPENING_OPERATIONS = 5;

interface OverviewPeriod extends Bucket {
  flow: Flow;
  totals: Summary;
  aggregates: Aggregates<"traits">;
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
  const parts = [...Object.values(layerView.parts), "traits" as const];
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

/** The steps just before the window show which versions and policies were in use already. */
async function queryChanges(
  store: Store,
  { selection }: LayerView,
  { from, stepMs }: Window,
  narrowing: Narrowing,
  periods: OverviewPeriod[],
): Promise<ReportedChange[]> {
  const start = Math.floor(from / stepMs) * stepMs;
  const lead = { ...selection, from: start - SKIPPED * stepMs, to: start };
  const earlier = [...(await queryAggregatesByStep(store, lead, stepMs, ["traits"], narrowing))];
  const readTraits = await loadTraitReader(
    store,
    earlier.map(([, { traits }]) => traits),
    [...REPORTED],
  );
  const before = earlier.map(([t, { traits }]) => ({ t, traits: readTraits(traits) }));
  return findChanges([...before, ...periods]).filter(({ t }) => t >= from);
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

/** Returns null unless the selected operations were arriving when the previous window began. */
async function queryPreviousWindow(
  store: Store,
  { window, selection }: View,
  whole: Summary,
): Promise<Overview["comparison"]> {
  const length = window.to - window.from;
  const from = window.from - length;
  const to = Math.min(window.to, Math.floor((window.now - EXPORT_DELAY_MS) / 1000) * 1000);
  if (!window.data || window.data.from > from + window.stepMs || to <= window.from) return null;
  const previous = await querySummary(store, { ...selection, from, to: to - length });
  // Older data may be followed by a time in which nothing was sent, and that time is unknown too.
  const openingMs = Math.max(2 * window.stepMs, (OPENING_OPERATIONS * length) / (previous.demand || 1));
  const opening = await queryTotals(store, { ...selection, from, to: from + Math.min(length / 2, openingMs) });
  if (opening.demand === 0) return null;
  return { current: to === window.to ? whole : await querySummary(store, { ...selection, to }), previous };
}

export async function queryOverview(store: Store, config: Declared, view: View, by: SplitBy): Promise<Overview> {
  const { window, selection } = view;
  const layerView = await resolveLayerView(store, selection);
  // Services, versions and sampling are read without their layers, of which there may be any number.
  const narrowing =
    layerView.layer === undefined ? { traits: foldRows((key) => splitPairKey(key)[1]) } : layerView.narrowing;
  const periods = await loadPeriods(store, layerView, window, narrowing);
  const totals = summarise(
    layerView,
    sumAggregates(
      periods.map(({ aggregates }) => aggregates as Aggregates),
      Object.values(layerView.parts),
    ),
  );
  return {
    window,
    summary: totals,
    comparison: await queryPreviousWindow(store, view, totals),
    uncertain: await splitUncertain(store, selection, window.now, totals.outcomes.uncertain),
    timeline: buildTimeline(periods, toChartValues),
    changes: await queryChanges(store, layerView, window, narrowing, periods),
    refusals: sumRefusals(await store.journal.refusals(toRange(window))),
    split: await querySplit(store, view, by, totals),
    sources: countSources(
      describeSources(
        periods.flatMap(({ traits }) => traits),
        config,
      ),
    ),
    health: await queryHealth(store, window.now),
  };
}
