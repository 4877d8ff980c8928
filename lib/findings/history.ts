import { groupBy, sum } from "../collections";
import { COARSE } from "../ledger/histogram";
import { type Layer, layerOfText } from "../ledger/layer";
import { ATTEMPT_OUTCOMES } from "../ledger/outcomes";
import { valuesOf } from "../ledger/sheet";
import { BINS, emptyTally, FLOW, PLACES, pairOf, SPREAD, type Tally, TOTALS } from "../ledger/tally";
import { OTHER_LAYERS } from "../queries/few-layers";
import { PROVISIONAL_MS } from "../queries/horizons";
import type { Selection } from "../queries/selection";
import { totalsOf } from "../queries/summary";
import { textsOf } from "../queries/texts";
import { traitReader } from "../queries/traits";
import type { Store } from "../store/store";
import { type AttemptTraits, attemptTraitsOf, READ_TRAITS } from "./attempt-traits";
import { type Cohort, type Columns, endOf, momentsAround, type Period, type Periods, total } from "./moments";

export interface LayerMoment extends Cohort {
  /** By when each event happened. */
  flow: Columns<typeof FLOW> & { succeeded: number; attempts: number };
  places: Columns<typeof PLACES>;
  traits: AttemptTraits;
  /** The count at a place in SPREAD. */
  spread(place: number): number;
}

export interface Track extends Layer {
  term: number;
  /** The callee's own name, if that is known. */
  service: string | null;
  moments: LayerMoment[];
  /** It consumes from a queue whose senders are seen, and whose own layer therefore shows the backlog. */
  fed: boolean;
}

/** What happened in and around a window, period by period, up to the part of the present that is still arriving. */
export interface History extends Periods {
  /** By name, so that no finding depends on which layer was seen first. */
  tracks: Track[];
  textOf(term: number): string;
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
  { t, seconds, tally }: Period & { tally: Tally<(typeof LAYER_PARTS)[number]> },
  term: number,
  traits: AttemptTraits,
): LayerMoment {
  const [row, events] = [tally.layers.peek(term), tally.layerFlow.peek(term)];

  const outcomes = events.slice(FLOW.attemptOutcomes, FLOW.attemptOutcomes + ATTEMPT_OUTCOMES.length);
  return {
    t,
    seconds,
    totals: totalsOf(row),
    counts: valuesOf(row, TOTALS),
    flow: Object.assign(valuesOf(events, FLOW), { succeeded: outcomes[0] as number, attempts: sum(outcomes) }),
    places: valuesOf(tally.places.peek(term), PLACES),
    traits,
    spread: (place) => tally.spreads.valueAt(term * SPREAD.width + place, 0),
  };
}

/** Most periods of a quiet layer have nothing in them, and these share their figures. */
const IDLE = layerMomentOf({ t: 0, seconds: 0, tally: emptyTally(LAYER_PARTS) }, 0, attemptTraitsOf([]));

/** However many layers there are, it has a track for each of `including`. */
export async function historyOf(store: Store, selection: Selection, now: number, including: Layer[]): Promise<History> {
  const periods = await momentsAround(store, { ...selection, layer: undefined }, now, including);
  const { moments, unserved } = periods;
  const traitsIn = await traitReader(
    store,
    moments.map(({ tally }) => tally.traits),
    [...READ_TRAITS],
    MOST_TRAITS,
  );
  const active = moments.map((moment) => {
    const { layers, layerFlow, traits } = moment.tally;
    const counts = groupBy(traitsIn(traits), ({ layer }) => layer);
    return new Map(
      Array.from(new Set([...layers.keys, ...layerFlow.keys]), (term) => [
        term,
        layerMomentOf(moment, term, attemptTraitsOf(counts.get(term) ?? [])),
      ]),
    );
  });
  const layers = new Set(moments.flatMap(({ tally }) => tally.layers.keys));
  layers.delete(OTHER_LAYERS);
  const texts = await textsOf(store, [...layers, ...unserved.flatMap((key) => pairOf(key)[1] || [])]);
  const last = moments.at(-1);
  const queues = moments.some(({ tally: { layerFlow } }) =>
    layerFlow.keys.some((term) => layerFlow.valueAt(term, FLOW.dequeued) > 0),
  );
  return {
    ...periods,
    tracks: Array.from(layers, (term) => {
      const own = moments.map(({ t, seconds }, at) => active[at]?.get(term) ?? { ...IDLE, t, seconds });
      const service = own.find(({ traits }) => traits.service !== null)?.traits.service ?? null;
      return {
        ...layerOfText(texts.get(term) as string),
        term,
        service,
        moments: own,
        fed: queues && own.some(({ places }) => places.deliveries > 0),
      };
    }).sort((a, b) => (a.text < b.text ? -1 : 1)),
    textOf: (term) => texts.get(term) ?? "",
    live: last !== undefined && endOf(last) > now - PROVISIONAL_MS,
  };
}
