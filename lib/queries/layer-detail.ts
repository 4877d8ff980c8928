import { sum } from "../collections";
import type { Percentiles } from "../ledger/histogram";
import { valuesOf } from "../ledger/sheet";
import { BINS, emptyTally, LAST_TRY, PLACES, SPREAD, totalOf } from "../ledger/tally";
import type { Store } from "../store/store";
import { ratio } from "./counts";
import { byLayer, keeping } from "./few-layers";
import { layersIn } from "./layer-list";
import { type LayerRow, layerRowsOf } from "./layers";
import { lensOf, spreadsOf } from "./lens";
import { millis, talliesByStep } from "./selection";
import { flowOf } from "./series";
import { perSecond, type Timeline, timelineOf } from "./timeline";
import { countBy, type TraitCount, traitCountsOf, traitReader } from "./traits";
import { bucketsOf, type View, type Window } from "./window";

const PARTS = ["layers", "traits", "spreads", "layerFlow", "places"] as const;
const NAMES_SHOWN = 5;

type Guarded = TraitCount<"attemptKind" | "breakerState">;

/** The commonest few, and how many more there are. */
export interface Names {
  names: string[];
  more: number;
}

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
  breakers: Names;
  bulkheads: Names;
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

const attemptsWhere = (counts: Guarded[], holds: (traits: Guarded) => boolean): number =>
  sum(counts.filter(holds).map(({ calling }) => calling));

/** All about the layer that the view selects. */
export async function layerDetail(store: Store, { window, selection }: View): Promise<LayerDetail> {
  const lens = await lensOf(store, selection);
  const term = lens.layer ?? 0;
  const tallies = await talliesByStep(store, lens.selection, window.stepMs, PARTS, byLayer(keeping([term])));
  const buckets = bucketsOf(window).map((bucket) => ({
    ...bucket,
    tally: tallies.get(bucket.t) ?? emptyTally(PARTS),
  }));
  const total = totalOf([...tallies.values()], PARTS);
  const guarded = await traitReader(store, [total.traits], ["attemptKind", "breakerState"]);
  const named = await traitCountsOf(store, total.traits, ["breakerName", "bulkheadName"]);
  const namesOf = (trait: "breakerName" | "bulkheadName"): Names => {
    const all = countBy(
      named,
      (counted) => counted[trait],
      ({ calling, receiving }) => calling || receiving,
    );
    return { names: all.slice(0, NAMES_SHOWN).map(({ name }) => name), more: Math.max(0, all.length - NAMES_SHOWN) };
  };
  const spread = (place: number): number => total.spreads.peek(term * SPREAD.width + place)[0] as number;

  return {
    window,
    layer: (await layerRowsOf(store, total, await layersIn(store, total)))[0] ?? null,
    placesMs: placesOf(total.places.peek(term)),
    tries: Array.from({ length: LAST_TRY }, (_, at) => ({
      number: at + 1,
      attempts: spread(SPREAD.tried + at),
      succeeded: spread(SPREAD.succeeded + at),
      backoffMs: at
        ? spreadsOf(total.spreads, SPREAD.backoff + (at - 1) * BINS)(term)
        : { p50: null, p90: null, p99: null },
    })).filter(({ attempts }) => attempts > 0),
    fallbacks: attemptsWhere(guarded(total.traits), ({ attemptKind }) => attemptKind === "fallback"),
    breakers: namesOf("breakerName"),
    bulkheads: namesOf("bulkheadName"),
    timeline: timelineOf(buckets, ({ tally, seconds }) => {
      const own = guarded(tally.traits);
      const places = valuesOf(tally.places.peek(term), PLACES);
      const latency = spreadsOf(tally.spreads, SPREAD.latency)(term);
      const waited = spreadsOf(tally.spreads, SPREAD.waiting)(term);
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
