import { groupBy, sum } from "../collections";
import { COARSE } from "../ledger/histogram";
import { type Layer, layerOfText } from "../ledger/layer";
import { ATTEMPT_OUTCOMES } from "../ledger/outcomes";
import { valuesOf } from "../ledger/sheet";
import { BINS, emptyTally, FLOW, PLACES, pairOf, SPREAD, type Tally, TOTALS } from "../ledger/tally";
import { extent } from "../queries/extent";
import { EXPORT_DELAY_MS, PROVISIONAL_MS } from "../queries/horizons";
import { type Selection, talliesByStep } from "../queries/selection";
import { type Totals, totalsOf } from "../queries/summary";
import { type TraitCount, traitCountsOf } from "../queries/traits";
import { stepFor } from "../queries/window";
import type { Store } from "../store/store";

const PARTS = ["totals", "layers", "layerFlow", "places", "traits", "spreads", "members"] as const;
/** What is normal is learnt from before the window, and an end is looked for after it. */
const LEAST_MARGIN_MS = 600_000;
const MARGIN_STEPS_MS = [10_000, 60_000, 600_000, 3_600_000, 86_400_000];
/** What came before a silence this long is another story. */
const SILENCE_MS = 120_000;

export interface Period {
  t: number;
  seconds: number;
}

type Columns<Layout> = Record<keyof Layout, number>;

/** The operations that started in one period, or their attempts in one layer. */
export interface Cohort extends Period {
  totals: Totals;
  counts: Columns<typeof TOTALS>;
}

export interface Moment extends Cohort {
  tally: Tally<(typeof PARTS)[number]>;
}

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
  tracks: Track[];
  textOf(term: number): string;
  /** Its last period is the present. */
  live: boolean;
}

export const endOf = ({ t, seconds }: Period): number => t + 1000 * seconds;
export const total = <M>(moments: M[], read: (moment: M) => number): number => sum(moments.map(read));
export const rate = <M extends Period>(moments: M[], read: (moment: M) => number): number =>
  total(moments, read) / (total(moments, ({ seconds }) => seconds) || 1);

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

async function momentsIn(
  store: Store,
  selection: Selection,
  from: number,
  to: number,
  stepMs: number,
): Promise<Moment[]> {
  const tallies = to > from ? await talliesByStep(store, { ...selection, from, to }, stepMs, PARTS) : undefined;
  const moments: Moment[] = [];
  for (let step = Math.floor(from / stepMs) * stepMs; tallies && step < to; step += stepMs) {
    const tally = tallies.get(step) ?? emptyTally(PARTS);
    const [t, row] = [Math.max(from, step), tally.totals.peek(0)];
    moments.push({
      t,
      seconds: (Math.min(to, step + stepMs) - t) / 1000,
      tally,
      totals: totalsOf(row),
      counts: valuesOf(row, TOTALS),
    });
  }
  return moments;
}

/** The periods that run on from the first without a long silence. */
function unbroken(moments: Moment[]): Moment[] {
  let silent = 0;
  const end = moments.findIndex(({ totals, seconds }) => {
    silent = totals.demand > 0 ? 0 : silent + 1000 * seconds;
    return silent >= SILENCE_MS;
  });
  const kept = end < 0 ? moments : moments.slice(0, end);
  return kept.slice(0, kept.findLastIndex(({ totals }) => totals.demand > 0) + 1);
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

async function around(store: Store, selection: Selection, now: number): Promise<Moment[]> {
  const settled = Math.floor((now - EXPORT_DELAY_MS) / 1000) * 1000;
  const asked = { from: selection.from ?? 0, to: Math.min(selection.to ?? Infinity, settled) };
  // A window of a few seconds may start after the last settled operation has.
  const data = await extent(store, { from: Math.min(asked.from, asked.to - PROVISIONAL_MS), to: asked.to });
  if (!data) return [];
  const stepMs = stepFor(data.to - data.from);
  const marginMs = Math.max(LEAST_MARGIN_MS, data.to - data.from);
  const coarseMs = MARGIN_STEPS_MS.find((step) => step >= 4 * stepMs) ?? stepMs;
  const earlier = await extent(store, { from: data.from - marginMs, to: data.from });
  const later = await extent(store, { from: data.to, to: Math.min(settled, data.to + marginMs) });
  const before = earlier ? await momentsIn(store, selection, earlier.from, data.from, coarseMs) : [];
  const after = later ? await momentsIn(store, selection, data.to, later.to, coarseMs) : [];
  return [
    ...unbroken(before.reverse()).reverse(),
    ...(await momentsIn(store, selection, data.from, data.to, stepMs)),
    ...unbroken(after),
  ];
}

export async function historyOf(store: Store, selection: Selection, now: number): Promise<History> {
  const moments = await around(store, { ...selection, layer: undefined }, now);
  const traits = (
    await traitCountsOf(
      store,
      moments.map(({ tally }) => tally.traits),
    )
  ).map((own) => groupBy(own, ({ layer }) => layer));
  const layers = new Set(moments.flatMap(({ tally }) => [...tally.layers.starts.keys()]));
  const members = new Set(moments.flatMap(({ tally }) => [...tally.members.starts.keys()]));
  const terms = [...layers, ...Array.from(members, (key) => pairOf(key)[1]).filter(Boolean)];
  const texts = await store.terms.using(({ textOf }) => new Map(terms.map((term) => [term, textOf(term)])));
  const last = moments.at(-1);
  const queues = moments.some(({ tally: { layerFlow } }) =>
    [...layerFlow.starts.keys()].some((term) => layerFlow.valueAt(term, FLOW.dequeued) > 0),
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
    }),
    textOf: (term) => texts.get(term) ?? "",
    live: last !== undefined && endOf(last) > now - PROVISIONAL_MS,
  };
}
