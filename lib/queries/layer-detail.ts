import { sum } from "../collections";
import type { Percentiles } from "../ledger/histogram";
import { valuesOf } from "../ledger/sheet";
import { BINS, emptyTally, LAST_TRY, PLACES, SPREAD, totalOf } from "../ledger/tally";
import type { Store } from "../store/store";
import { ratio } from "./counts";
import { LAYER_PARTS, type LayerRow, layersOfTally } from "./layers";
import { lensOf, spreadOf } from "./lens";
import { millis, talliesByStep } from "./selection";
import { flowOf } from "./series";
import { perSecond, type Timeline, timelineOf } from "./timeline";
import { type Counted, countBy, type TraitCount, traitCountsOf } from "./traits";
import { bucketsOf, type View, type Window } from "./window";

const PARTS = [...LAYER_PARTS, "layerFlow", "places"] as const;

export interface Try {
  /** The last one stands for all later tries too. */
  number: number;
  attempts: number;
  succeeded: number;
  /** From the end of the try before it. */
  backoffMs: Percentiles;
}

export interface LayerDetail {
  window: Window;
  /** Null if it has no attempt in the window. */
  layer: LayerRow | null;
  placesMs: Record<"admission" | "waiting" | "executing" | "inDependency", number>;
  tries: Try[];
  fallbacks: number;
  breakers: Counted[];
  bulkheads: Counted[];
  timeline: Timeline;
}

function placesOf(row: number[]): LayerDetail["placesMs"] {
  const { admission, waiting, executing, inDependency } = valuesOf(row, PLACES);
  return {
    admission: millis(admission),
    waiting: millis(waiting),
    executing: millis(executing),
    inDependency: millis(inDependency),
  };
}

const attemptsWhere = (counts: TraitCount[], holds: (traits: TraitCount) => boolean): number =>
  sum(counts.filter(holds).map(({ calling }) => calling));

/** All about the layer that the view selects. */
export async function layerDetail(store: Store, { window, selection }: View): Promise<LayerDetail> {
  const lens = await lensOf(store, selection);
  const term = lens.layer ?? 0;
  const tallies = await talliesByStep(store, lens.selection, window.stepMs, PARTS);
  const buckets = bucketsOf(window).map((bucket, at) => ({
    ...bucket,
    at,
    tally: tallies.get(bucket.t) ?? emptyTally(PARTS),
  }));
  const total = totalOf([...tallies.values()], PARTS);
  const traitsByBucket = (
    await traitCountsOf(
      store,
      buckets.map(({ tally }) => tally.traits),
    )
  ).map((counts) => counts.filter(({ layer }) => layer === term));
  const traits = traitsByBucket.flat();
  const spread = (place: number): number => total.spreads.peek(term * SPREAD.width + place)[0] as number;

  return {
    window,
    layer: (await layersOfTally(store, total, 1, term)).layers[0] ?? null,
    placesMs: placesOf(total.places.peek(term)),
    tries: Array.from({ length: LAST_TRY }, (_, at) => ({
      number: at + 1,
      attempts: spread(SPREAD.tried + at),
      succeeded: spread(SPREAD.succeeded + at),
      backoffMs: at
        ? spreadOf(total.spreads, term, SPREAD.backoff + (at - 1) * BINS)
        : { p50: null, p90: null, p99: null },
    })).filter(({ attempts }) => attempts > 0),
    fallbacks: attemptsWhere(traits, ({ attemptKind }) => attemptKind === "fallback"),
    breakers: countBy(
      traits,
      ({ breakerName }) => breakerName,
      ({ calling, receiving }) => calling || receiving,
    ),
    bulkheads: countBy(
      traits,
      ({ bulkheadName }) => bulkheadName,
      ({ calling, receiving }) => calling || receiving,
    ),
    timeline: timelineOf(buckets, ({ tally, seconds, at }) => {
      const own = traitsByBucket[at] as TraitCount[];
      const places = valuesOf(tally.places.peek(term), PLACES);
      const latency = spreadOf(tally.spreads, term, SPREAD.latency);
      const waited = spreadOf(tally.spreads, term, SPREAD.waiting);
      const states = Object.fromEntries(
        ["closed", "half_open", "open"].map((state) => [
          state,
          attemptsWhere(own, ({ breakerState }) => breakerState === state),
        ]),
      );
      return {
        ...perSecond("attempt.", flowOf(lens.flow(tally)).attemptOutcomes, seconds),
        // Time spent in a place, per unit of time, is the mean number of attempts that are in it.
        ...perSecond("place.", placesOf(tally.places.peek(term)), seconds * 1000),
        ...perSecond("breaker.", states, seconds),
        fallbacks: attemptsWhere(own, ({ attemptKind }) => attemptKind === "fallback") / seconds,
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
