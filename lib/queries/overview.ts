import { groupBy, sum } from "../collections";
import { layerOfText } from "../ledger/layer";
import { emptyTally, type Part, pairKey, pairOf, type Tally, TOTALS, totalOf } from "../ledger/tally";
import type { RefusalCount, Store } from "../store/store";
import { type Change, changesIn } from "./changes";
import { ratio } from "./counts";
import type { Moment } from "./episode";
import { byLayer, followingLayers, OTHER_LAYERS } from "./few-layers";
import { type Headline, headlineOf, type Trouble } from "./headline";
import { type Health, health } from "./health";
import { EXPORT_DELAY_MS } from "./horizons";
import { type Lens, lensOf } from "./lens";
import { type Fold, folded, type Narrowing } from "./narrow-sheets";
import { rangeOf, talliesByStep } from "./selection";
import { flowOf } from "./series";
import { countSources, type Declared, type SourceCounts, sourcesOf } from "./sources";
import { type Split, type SplitBy, split } from "./split";
import { type Summary, summary, summaryOfTally, totalsOf } from "./summary";
import { textsOf } from "./texts";
import { perSecond, type Timeline, timelineOf } from "./timeline";
import { calleeOf, type TraitCount, traitReader } from "./traits";
import { type Bucket, bucketsOf, type View, type Window } from "./window";

export type Refusals = Record<RefusalCount["kind"], number>;

export interface Overview {
  window: Window;
  headline: Headline;
  summary: Summary;
  /** This window and the one before it, less the part of the present that is still arriving. Null if the data starts later. */
  comparison: { current: Summary; previous: Summary } | null;
  timeline: Timeline;
  changes: Change[];
  refusals: Refusals;
  split: Split;
  sources: SourceCounts;
  health: Health;
}

const REPORTED = ["service", "version", "policy", "weight"] as const;

interface Stretch extends Bucket, Moment {
  totals: Summary;
  tally: Tally<"layers" | "traits">;
  traits: TraitCount<(typeof REPORTED)[number]>[];
  refusals: Refusals;
}

const refusalsOf = (counts: RefusalCount[] = []): Refusals => {
  const of = (wanted: RefusalCount["kind"]): number =>
    sum(counts.map(({ kind, count }) => (kind === wanted ? count : 0)));
  return { overloaded: of("overloaded"), refused: of("refused"), badSpans: of("badSpans") };
};

async function stretchesOf(store: Store, lens: Lens, window: Window, narrowing: Narrowing): Promise<Stretch[]> {
  const parts = [...new Set<Part>([...Object.values(lens.parts), "layers", "traits"])];
  const { from, to, stepMs } = window;
  const tallies = await talliesByStep(store, { ...lens.selection, from, to }, stepMs, parts, narrowing);
  const refused = groupBy(
    await store.journal.refusals(rangeOf(window)),
    ({ second }) => Math.floor((second * 1000) / stepMs) * stepMs,
  );
  const buckets = bucketsOf(window).map((bucket) => ({ ...bucket, tally: tallies.get(bucket.t) ?? emptyTally(parts) }));
  const traitsIn = await traitReader(
    store,
    buckets.map(({ tally }) => tally.traits),
    [...REPORTED],
  );
  return buckets.map((bucket) => ({
    ...bucket,
    // Work that began earlier can go on after the last operation has started.
    known: bucket.known || tallies.has(bucket.t) || refused.has(bucket.t),
    flow: flowOf(lens.flow(bucket.tally)),
    totals: summaryOfTally(lens, bucket.tally),
    traits: traitsIn(bucket.tally.traits),
    refusals: refusalsOf(refused.get(bucket.t)),
  }));
}

/** The stretches of the window before this one, and of this one. */
async function historyOf(store: Store, lens: Lens, window: Window): Promise<Record<"before" | "current", Stretch[]>> {
  const { from, to, stepMs } = window;
  const earlier = { ...window, from: 2 * from - to, to: Math.floor(from / stepMs) * stepMs };
  const read = async (narrowing: Narrowing) => ({
    current: await stretchesOf(store, lens, window, narrowing),
    before: await stretchesOf(store, lens, earlier, narrowing),
  });
  if (lens.layer !== undefined) return read(lens.narrowing);
  // The layers that are not followed still report their services, versions and sampling.
  const withAllTraits = (fold: Fold): Narrowing => ({
    ...byLayer(fold),
    traits: folded((key) => pairKey(fold(pairOf(key)[0]), pairOf(key)[1])),
  });
  const both = { ...lens.selection, from: earlier.from, to };
  return (await followingLayers(store, both, (fold) => read(withAllTraits(fold)))).answer;
}

function valuesOf({ flow, totals, seconds, refusals }: Stretch): Record<string, number | null> {
  const { outcomes, degraded, cost, workMs, attempts, timeToUsefulMs } = totals;
  const { attemptOutcomes, ...events } = flow;
  return {
    ...perSecond("", events, seconds),
    ...perSecond("attempt.", attemptOutcomes, seconds),
    ...perSecond("outcome.", { ...outcomes, useful: outcomes.useful - degraded, degraded }, seconds),
    ...perSecond("", { ...refusals, missingParents: totals.missingParents }, seconds),
    ...perSecond(
      "",
      { completions: outcomes.useful + outcomes.late, expiredWork: outcomes.expired + outcomes.late },
      seconds,
    ),
    ...timeToUsefulMs,
    costPerAttempt: cost.perAttempt,
    costPerUseful: cost.perUseful,
    workPerAttempt: ratio(workMs, attempts),
    workPerUseful: ratio(workMs, outcomes.useful),
    pastDeadline: ratio(totals.afterDeadlineMs, workMs),
    attemptSuccess: ratio(totals.attemptOutcomes.succeeded, attempts),
    operationSuccess: ratio(outcomes.useful, totals.demand),
  };
}

async function comparisonOf(
  store: Store,
  { window, selection }: View,
  whole: Summary,
): Promise<Overview["comparison"]> {
  const length = window.to - window.from;
  const to = Math.min(window.to, Math.floor((window.now - EXPORT_DELAY_MS) / 1000) * 1000);
  if (!window.data || window.data.from > window.from - length + window.stepMs || to <= window.from) return null;
  return {
    current: to === window.to ? whole : await summary(store, { ...selection, to }),
    previous: await summary(store, { ...selection, from: window.from - length, to: to - length }),
  };
}

function troubleIn(stretches: Stretch[], lens: Lens, texts: Map<number, string>): Trouble {
  const traits = groupBy(
    stretches.flatMap((stretch) => stretch.traits.filter(({ layer }) => layer !== OTHER_LAYERS)),
    ({ layer }) => layer,
  );
  const totals = totalOf(
    stretches.map(({ tally }) => tally),
    ["layers"],
  ).layers;
  const layers = Array.from(traits, ([term, own]) => {
    const { retries, attempts, attemptOutcomes } = totalsOf(totals.peek(term));
    const failures = attempts - attemptOutcomes.succeeded;
    return { ...layerOfText(texts.get(term) as string), service: calleeOf(own), retries, failures };
  });
  const elsewhere = lens.layer === undefined ? totals.valueAt(OTHER_LAYERS, TOTALS.retries) : 0;
  return { layers, retries: elsewhere + sum(layers.map(({ retries }) => retries)) };
}

export async function overview(store: Store, config: Declared, view: View, by: SplitBy): Promise<Overview> {
  const { window, selection } = view;
  const lens = await lensOf(store, selection);
  const { before, current } = await historyOf(store, lens, window);
  const totals = summaryOfTally(
    lens,
    totalOf(
      current.map(({ tally }) => tally as Tally),
      Object.values(lens.parts),
    ),
  );

  const moments = [...before, ...current].filter(({ known }) => known);
  const layers = new Set(moments.flatMap(({ traits }) => traits.map(({ layer }) => layer)));
  layers.delete(OTHER_LAYERS);
  const texts = await textsOf(store, [...layers]);
  const orphanShare = (some: Stretch[]): number =>
    sum(some.map((each) => each.totals.missingParents)) / Math.max(1, sum(some.map((each) => each.totals.demand)));
  const lossIn = (some: Stretch[]): boolean => {
    const settled = some.filter(({ t }) => t < window.now - EXPORT_DELAY_MS - window.stepMs);
    return (
      some.some(({ refusals }) => sum(Object.values(refusals)) > 0) ||
      orphanShare(settled) > orphanShare(moments.slice(0, 10)) + 0.1
    );
  };

  return {
    window,
    headline: headlineOf({ window, totals, moments, troubleIn: (some) => troubleIn(some, lens, texts), lossIn }),
    summary: totals,
    comparison: await comparisonOf(store, view, totals),
    timeline: timelineOf(current, valuesOf),
    changes: changesIn(moments).filter(({ t }) => t >= window.from),
    refusals: refusalsOf(await store.journal.refusals(rangeOf(window))),
    split: await split(store, view, by),
    sources: countSources(
      sourcesOf(
        current.flatMap(({ traits }) => traits),
        config,
      ),
    ),
    health: await health(store, window.now),
  };
}
