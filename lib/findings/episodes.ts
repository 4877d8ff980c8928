import type { History, LayerHistory } from "./history";
import { type Cohort, FEWEST, periodEnd, total, unbroken } from "./moments";

/** Anything shorter is a blip. */
export const LASTING_SECONDS = 12;

/** A lull this long ends a spell. */
export const LULL_MS = 15_000;

/** A stretch in which something made up more than its share. */
export interface FindingEpisode<M> {
  during: M[];
  before: M[];
  startedAt: number;
  endedAt: number;
  hits: number;
  /** Hits, per whatever they were counted out of. */
  share: number;
}

export interface EpisodeTest<M> {
  count(moment: M): [hits: number, outOf: number];
  share: number;
  seconds?: number;
  fewest?: number;
  lullMs?: number;
}

/** A spell runs for as long as its hits go on gaining on their share, so one quiet second does not end it. */
export function findEpisodes<M extends Cohort>(moments: M[], test: EpisodeTest<M>): FindingEpisode<M>[] {
  const { seconds = LASTING_SECONDS, fewest = FEWEST, lullMs = LULL_MS } = test;
  const counts = moments.map((moment) => test.count(moment));
  const gains = counts.map(([hits, outOf]) => hits - test.share * outOf);
  const episodes: FindingEpisode<M>[] = [];
  for (let first = 0; first < moments.length; first++) {
    if ((gains[first] as number) <= 0) continue;
    let last = first;
    for (
      let at = first + 1, gained = 0;
      at < moments.length && (moments[at] as M).t - periodEnd(moments[last] as M) < lullMs;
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
    const [startedAt, endedAt] = [(moments[first] as M).t, periodEnd(moments[last] as M)];
    if (hits >= fewest && (endedAt - startedAt) / 1000 - calm >= seconds)
      episodes.push({
        during,
        before: unbroken(moments.slice(0, first).reverse()).reverse(),
        startedAt,
        endedAt,
        hits,
        share: hits / outOf,
      });
    first = last;
  }
  return episodes;
}

export type LayerEpisode = FindingEpisode<LayerHistory["moments"][number]> & { track: LayerHistory };

export const layerEpisodes = (
  { tracks }: History,
  test: EpisodeTest<LayerHistory["moments"][number]>,
): LayerEpisode[] =>
  tracks.flatMap((track) => findEpisodes(track.moments, test).map((episode) => ({ ...episode, track })));

/** What every sign of a spell in a layer begins with. */
export const episodeLocation = ({ track, startedAt, endedAt }: LayerEpisode) => ({
  layer: track.stringId,
  startedAt,
  endedAt,
});
