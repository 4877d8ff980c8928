import type { History, LayerHistory, LayerPeriod } from "./history";
import { type DemandPeriod, FEWEST, periodEnd, takeUntilSilence, total } from "./periods";

/** By default, an episode must last at least this long. */
export const LASTING_SECONDS = 12;

/** A quiet time of this length ends an episode. */
export const LULL_MS = 15_000;

/** Says whether something that was last seen at `endedAt` goes on at present. */
export function isStillOpen({ live, periods }: History, endedAt: number): boolean {
  const last = periods.at(-1);
  return live && last !== undefined && periodEnd(last) - endedAt < Math.max(LULL_MS, 1000 * last.seconds);
}

/** A run of periods in which the hits were more than the test's share. */
export interface FindingEpisode<M> {
  during: M[];
  before: M[];
  startedAt: number;
  endedAt: number;
  hits: number;
  /** The hits divided by the total that they were counted out of. */
  share: number;
}

export interface EpisodeTest<M> {
  count(period: M): [hits: number, outOf: number];
  share: number;
  seconds?: number;
  fewest?: number;
  lullMs?: number;
}

/**
 * An episode continues while its running sum of hits stays above the test's share, so one quiet second does not end it.
 */
export function findEpisodes<M extends DemandPeriod>(periods: M[], test: EpisodeTest<M>): FindingEpisode<M>[] {
  const { seconds = LASTING_SECONDS, fewest = FEWEST, lullMs = LULL_MS } = test;
  const counts = periods.map((period) => test.count(period));
  const gains = counts.map(([hits, outOf]) => hits - test.share * outOf);
  const episodes: FindingEpisode<M>[] = [];
  for (let first = 0; first < periods.length; first++) {
    if ((gains[first] as number) <= 0) continue;
    let last = first;
    for (
      let at = first + 1, gained = 0;
      at < periods.length && (periods[at] as M).t - periodEnd(periods[last] as M) < lullMs;
      at++
    ) {
      gained += gains[at] as number;
      if (gained <= 0) continue;
      [last, gained] = [at, 0];
    }
    const during = periods.slice(first, last + 1);
    const [hits, outOf] = [0, 1].map((part) =>
      total(counts.slice(first, last + 1), (count) => count[part] as number),
    ) as [number, number];
    // Two short bursts with a quiet time between them are not an episode. Periods with no traffic do not count as
    // quiet.
    const calm =
      total(during, ({ seconds: length }) => length) -
      total(
        during.filter((_, at) => (gains[first + at] as number) >= 0),
        (each) => each.seconds,
      );
    const [startedAt, endedAt] = [(periods[first] as M).t, periodEnd(periods[last] as M)];
    if (hits >= fewest && (endedAt - startedAt) / 1000 - calm >= seconds)
      episodes.push({
        during,
        before: takeUntilSilence(periods.slice(0, first).reverse()).reverse(),
        startedAt,
        endedAt,
        hits,
        share: hits / outOf,
      });
    first = last;
  }
  return episodes;
}

export type LayerEpisode = FindingEpisode<LayerPeriod> & { layerHistory: LayerHistory };

export const findLayerEpisodes = ({ layerHistories }: History, test: EpisodeTest<LayerPeriod>): LayerEpisode[] =>
  layerHistories.flatMap((layerHistory) =>
    findEpisodes(layerHistory.periods, test).map((episode) => ({ ...episode, layerHistory })),
  );

/** Returns the fields that every observation of an episode in a layer starts with. */
export const episodeLocation = ({ layerHistory, startedAt, endedAt }: LayerEpisode) => ({
  layer: layerHistory.stringId,
  startedAt,
  endedAt,
});
