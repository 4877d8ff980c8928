import { groupBy, sum } from "../collections";
import { COARSE } from "../ledger/histogram";
import { type Layer, layerOfText } from "../ledger/layer";
import { ATTEMPT_OUTCOMES } from "../ledger/outcomes";
import { valuesOf } from "../ledger/sheet";
import { BINS, FLOW, PLACES, pairOf, SPREAD, TOTALS } from "../ledger/tally";
import { PROVISIONAL_MS } from "../queries/horizons";
import type { Selection } from "../queries/selection";
import { totalsOf } from "../queries/summary";
import { type TraitCount, traitCountsOf } from "../queries/traits";
import type { Store } from "../store/store";
import { type Cohort, type Columns, endOf, type Moment, momentsAround, total } from "./moments";

export interface LayerMoment extends Cohort {
  /** By when each event happened. */
  flow: Columns<typeof FLOW> & { succeeded: number; attempts: number };
  places: Columns<typeof PLACES>;
  traits: TraitCount[];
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
export interface History {
  moments: Moment[];
  /** By name, so that no finding depends on which layer was seen first. */
  tracks: Track[];
  /** The keys of the members that had many operations refused or left waiting. */
  unserved: number[];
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

function layerMomentOf({ t, seconds, tally }: Moment, term: number, traits: TraitCount[] = []): LayerMoment {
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

export async function historyOf(store: Store, selection: Selection, now: number): Promise<History> {
  const { moments, unserved } = await momentsAround(store, { ...selection, layer: undefined }, now);
  const traits = (
    await traitCountsOf(
      store,
      moments.map(({ tally }) => tally.traits),
    )
  ).map((own) => groupBy(own, ({ layer }) => layer));
  const layers = new Set(moments.flatMap(({ tally }) => tally.layers.keys));
  const terms = [...layers, ...Array.from(unserved, (key) => pairOf(key)[1]).filter(Boolean)];
  const texts = await store.terms.using(({ textOf }) => new Map(terms.map((term) => [term, textOf(term)])));
  const last = moments.at(-1);
  const queues = moments.some(({ tally: { layerFlow } }) =>
    layerFlow.keys.some((term) => layerFlow.valueAt(term, FLOW.dequeued) > 0),
  );
  return {
    moments,
    tracks: Array.from(layers, (term) => {
      const own = moments.map((moment, at) => layerMomentOf(moment, term, traits[at]?.get(term)));
      const service = own.flatMap((moment) => moment.traits).find(({ receiving }) => receiving > 0)?.service ?? null;
      return {
        ...layerOfText(texts.get(term) as string),
        term,
        service,
        moments: own,
        fed: queues && own.some(({ places }) => places.deliveries > 0),
      };
    }).sort((a, b) => (a.text < b.text ? -1 : 1)),
    unserved,
    textOf: (term) => texts.get(term) ?? "",
    live: last !== undefined && endOf(last) > now - PROVISIONAL_MS,
  };
}
