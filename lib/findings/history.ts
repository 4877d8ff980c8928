import { groupBy, sum } from "../collections";
import { type Layer, parseLayerText } from "../ledger/facts/layer";
import { ATTEMPT_OUTCOMES } from "../ledger/facts/outcomes";
import {
  type Aggregates,
  BINS,
  emptyAggregates,
  FLOW,
  PLACES,
  SPREAD,
  splitPairKey,
  TOTALS,
} from "../ledger/measures/aggregates";
import { COARSE } from "../ledger/measures/histogram";
import { readColumns } from "../ledger/measures/sum-table";
import { OTHER_LAYERS } from "../queries/core/followed-layers";
import { PROVISIONAL_MS } from "../queries/core/horizons";
import type { Selection } from "../queries/core/selection";
import { readTotals } from "../queries/core/summary";
import { loadTexts } from "../queries/core/texts";
import { traitReader } from "../queries/core/traits";
import type { Store } from "../store/store";
import { type AttemptTraits, READ_TRAITS, summariseAttemptTraits } from "./attempt-traits";
import { type Cohort, type MomentColumns, momentsAround, type Period, type Periods, periodEnd, total } from "./moments";

export interface LayerMoment extends Cohort {
  /** By when each event happened. */
  flow: MomentColumns<typeof FLOW> & { succeeded: number; attempts: number };
  places: MomentColumns<typeof PLACES>;
  traits: AttemptTraits;
  /** The count at a place in SPREAD. */
  spread(place: number): number;
}

export interface LayerHistory extends Layer {
  stringId: number;
  /** The callee's own name, if that is known. */
  service: string | null;
  moments: LayerMoment[];
  /** It consumes from a queue whose senders are seen, and whose own layer therefore shows the backlog. */
  fed: boolean;
}

/** What happened in and around a window, period by period, up to the part of the present that is still arriving. */
export interface History extends Periods {
  /** By name, so that no finding depends on which layer was seen first. */
  tracks: LayerHistory[];
  textOf(stringId: number): string;
  /** Its last period is the present. */
  live: boolean;
}

/** Of one of a layer's distributions over some periods, in milliseconds. `at` is null if it is empty. */
export function spreadOver(
  moments: LayerMoment[],
  place: number,
): { count: number; at(percent: number): number | null } {
  const counts = Array.from({ length: BINS }, (_, bin): [number, number] => [
    bin,
    total(moments, ({ spread }) => spread(place + bin)),
  ]);
  return { count: total(counts, ([, count]) => count), at: (percent) => COARSE.percentileOf(counts, percent) };
}

/** Alerts are evaluated in the server itself, so what a diagnosis holds must have a bound. */
const MOST_TRAITS = 250_000;

const LAYER_PARTS = ["layers", "layerFlow", "places", "spreads"] as const;

function layerMomentOf(
  { t, seconds, aggregates }: Period & { aggregates: Aggregates<(typeof LAYER_PARTS)[number]> },
  stringId: number,
  traits: AttemptTraits,
): LayerMoment {
  const [row, events] = [aggregates.layers.peek(stringId), aggregates.layerFlow.peek(stringId)];

  const outcomes = events.slice(FLOW.attemptOutcomes, FLOW.attemptOutcomes + ATTEMPT_OUTCOMES.length);
  return {
    t,
    seconds,
    totals: readTotals(row),
    counts: readColumns(row, TOTALS),
    flow: Object.assign(readColumns(events, FLOW), { succeeded: outcomes[0] as number, attempts: sum(outcomes) }),
    places: readColumns(aggregates.places.peek(stringId), PLACES),
    traits,
    spread: (place) => aggregates.spreads.valueAt(stringId * SPREAD.width + place, 0),
  };
}

/** Most periods of a quiet layer have nothing in them, and these share their figures. */
const IDLE = layerMomentOf(
  { t: 0, seconds: 0, aggregates: emptyAggregates(LAYER_PARTS) },
  0,
  summariseAttemptTraits([]),
);

/** However many layers there are, it has a track for each of `including`. */
export async function loadHistory(
  store: Store,
  selection: Selection,
  now: number,
  including: Layer[],
): Promise<History> {
  const periods = await momentsAround(store, { ...selection, layer: undefined }, now, including);
  const { moments, unserved } = periods;
  const traitsIn = await traitReader(
    store,
    moments.map(({ aggregates }) => aggregates.traits),
    [...READ_TRAITS],
    MOST_TRAITS,
  );
  const active = moments.map((moment) => {
    const { layers, layerFlow, traits } = moment.aggregates;
    const counts = groupBy(traitsIn(traits), ({ layer }) => layer);
    return new Map(
      Array.from(new Set([...layers.keys, ...layerFlow.keys]), (stringId) => [
        stringId,
        layerMomentOf(moment, stringId, summariseAttemptTraits(counts.get(stringId) ?? [])),
      ]),
    );
  });
  const layers = new Set(moments.flatMap(({ aggregates }) => aggregates.layers.keys));
  layers.delete(OTHER_LAYERS);
  const texts = await loadTexts(store, [...layers, ...unserved.flatMap((key) => splitPairKey(key)[1] || [])]);
  const last = moments.at(-1);
  const queues = moments.some(({ aggregates: { layerFlow } }) =>
    layerFlow.keys.some((stringId) => layerFlow.valueAt(stringId, FLOW.dequeued) > 0),
  );
  return {
    ...periods,
    tracks: Array.from(layers, (stringId) => {
      const own = moments.map(({ t, seconds }, at) => active[at]?.get(stringId) ?? { ...IDLE, t, seconds });
      const service = own.find(({ traits }) => traits.service !== null)?.traits.service ?? null;
      return {
        ...parseLayerText(texts.get(stringId) as string),
        stringId,
        service,
        moments: own,
        fed: queues && own.some(({ places }) => places.deliveries > 0),
      };
    }).sort((a, b) => (a.text < b.text ? -1 : 1)),
    textOf: (stringId) => texts.get(stringId) ?? "",
    live: last !== undefined && periodEnd(last) > now - PROVISIONAL_MS,
  };
}
