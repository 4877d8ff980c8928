// Finds the times when a service's calls waited long for a connection from a pool, or got none.

import { findLayerEpisodes, type LayerEpisode } from "../episodes";
import type { History, LayerPeriod } from "../history";

/** A wait for a connection is long from this many milliseconds on. */
export const LONG_WAIT_MS = 250;

const LIMITS = { seconds: 8, fewest: 10 };
const TIMEOUT_SHARE = 0.05;
const LONG_WAIT_SHARE = 0.2;

/** The waits are known only as a sum, so this is the number of long waits that would add up to it. */
const countLongWaits = ({ places, totals }: LayerPeriod): number =>
  Math.min(totals.attempts, Math.floor(places.waiting / 1000 / LONG_WAIT_MS));

/** A pool with no spans shows only as the error of the requests that its service answers. */
export const findUntracedPoolEpisodes = (history: History): LayerEpisode[] =>
  findLayerEpisodes(
    { ...history, layerHistories: history.layerHistories.filter(({ system }) => system === null) },
    { ...LIMITS, share: TIMEOUT_SHARE, count: ({ traits, totals }) => [traits.poolTimeouts, totals.attempts] },
  );

export function findPoolEpisodes(history: History): LayerEpisode[] {
  const layerHistories = history.layerHistories.filter(({ system }) => system !== null);
  // Either share is enough by itself, so timeouts are weighed to reach the limit of long waits.
  const count = (period: LayerPeriod): [number, number] => [
    (LONG_WAIT_SHARE / TIMEOUT_SHARE) * period.traits.poolTimeouts + countLongWaits(period),
    period.totals.attempts,
  ];
  return [
    ...findLayerEpisodes({ ...history, layerHistories }, { ...LIMITS, share: LONG_WAIT_SHARE, count }),
    ...findUntracedPoolEpisodes(history),
  ];
}
