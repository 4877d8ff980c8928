import type { History, Track } from "./history";
import { type Cohort, endOf, FEWEST, total, unbroken } from "./moments";

/** Anything shorter is a blip. */
export const LASTING_SECONDS = 12;

/** A lull this long ends a spell. */
export const LULL_MS = 15_000;

/** A stretch in which something made up more than its share. */
export interface Spell<M> {
  during: M[];
  before: M[];
  startedAt: number;
  endedAt: number;
  hits: number;
  /** Hits, per whatever they were counted out of. */
  share: number;
}

export interface Test<M> {
  count(moment: M): [hits: number, outOf: number];
  share: number;
  seconds?: number;
  fewest?: number;
  lullMs?: number;
}

/** A spell runs for as long as its hits go on gaining on their share, so one quiet second does not end it. */
export function spellsOf<M extends Cohort>(moments: M[], test: Test<M>): Spell<M>[] {
  const { seconds = LASTING_SECONDS, fewest = FEWEST, lullMs = LULL_MS } = test;
  const counts = moments.map((moment) => test.count(moment));
  const gains = counts.map(([hits, outOf]) => hits - test.share * outOf);
  const spells: Spell<M>[] = [];
  for (let first = 0; first < moments.length; first++) {
    if ((gains[first] as number) <= 0) continue;
    let last = first;
    for (
      let at = first + 1, gained = 0;
      at < moments.length && (moments[at] as M).t - endOf(moments[last] as M) < lullMs;
      at++
    ) {
      gained += gains[at] as number;
      if (gained <= 0) continue;
      [last, gained] = [at, 0];
    }
    const during = moments.slice(first, last + 1);
    const [hits, outOf] = [0, 1].map((part) =>
      total(counts.slice(first, last + 1), (count) => count[part] as number),
    ) as [number, number];
    // Two blips with a lull between them do not make a spell. Periods with no traffic count neither way.
    const calm =
      total(during, ({ seconds: length }) => length) -
      total(
        during.filter((_, at) => (gains[first + at] as number) >= 0),
        (each) => each.seconds,
      );
    const [startedAt, endedAt] = [(moments[first] as M).t, endOf(moments[last] as M)];
    if (hits >= fewest && (endedAt - startedAt) / 1000 - calm >= seconds)
      spells.push({
        during,
        before: unbroken(moments.slice(0, first).reverse()).reverse(),
        startedAt,
        endedAt,
        hits,
        share: hits / outOf,
      });
    first = last;
  }
  return spells;
}

export type LayerSpell = Spell<Track["moments"][number]> & { track: Track };

export const layerSpells = ({ tracks }: History, test: Test<Track["moments"][number]>): LayerSpell[] =>
  tracks.flatMap((track) => spellsOf(track.moments, test).map((spell) => ({ ...spell, track })));

/** What every sign of a spell in a layer begins with. */
export const placeOf = ({ track, startedAt, endedAt }: LayerSpell) => ({ layer: track.term, startedAt, endedAt });
