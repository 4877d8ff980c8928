import { formatDuration, formatShare } from "../../format";
import { POOL_TIMEOUT } from "../../ledger/libraries/connections";
import { SPREAD } from "../../ledger/measures/aggregates";
import { detectInAllLoad } from "../all-load";
import { episodeLocation, findLayerEpisodes, type LayerEpisode } from "../episodes";
import type { FindingRule, Observation } from "../finding";
import { type LayerPeriod, nameCallee, readDistribution } from "../history";
import { total } from "../periods";

/** A wait for a connection is long from this many milliseconds on. */
const LONG_WAIT_MS = 250;

const countTimeouts = ({ traits }: LayerPeriod): number => traits.errors.get(POOL_TIMEOUT) ?? 0;

/** The waits are known only as a sum, so this is the number of long waits that would add up to it. */
const countLongWaits = ({ places, totals }: LayerPeriod): number =>
  Math.min(totals.attempts, Math.floor(places.waiting / 1000 / LONG_WAIT_MS));

function observe(episode: LayerEpisode): Observation {
  const { layerHistory, during } = episode;
  const isCall = layerHistory.system !== null && layerHistory.from !== null;
  // A pool with no span shows only as the error of the requests that its service answers.
  const owner = isCall ? (layerHistory.from as string) : nameCallee(layerHistory);
  const timeouts = total(during, countTimeouts);
  const timeoutShare = timeouts / total(during, ({ totals }) => totals.attempts);
  const waitMs = readDistribution(during, SPREAD.waiting).at(90);
  const effects = [
    timeouts > 0 && `${formatShare(timeoutShare)} of ${isCall ? "calls" : "requests"} got no connection`,
    (waitMs ?? 0) >= LONG_WAIT_MS && `one call in ten waited ${formatDuration(waitMs)} or more`,
  ].filter(Boolean);
  return {
    ...episodeLocation(episode),
    service: owner,
    title: `${owner} has run out of connections${isCall ? ` to ${layerHistory.callee}` : ""}${effects.length > 0 ? `: ${effects.join(", and ")}` : ""}`,
    action: `Find what holds the connections of ${owner}: slow statements, a transaction that waits for another call, or a leak. A larger pool helps only if the database has room.`,
    evidence: { timeouts, timeoutShare, p90WaitMs: waitMs },
    shownBy: timeouts > 0 ? { error: POOL_TIMEOUT } : { sort: "work" },
  };
}

/** Calls wait long for a connection from a pool, or get none. */
export const poolExhausted: FindingRule = {
  detect: detectInAllLoad((history) => {
    const systems = history.layerHistories.filter(({ system }) => system !== null);
    const others = history.layerHistories.filter(({ system }) => system === null);
    const limits = { seconds: 8, fewest: 10 };
    return [
      ...findLayerEpisodes(
        { ...history, layerHistories: systems },
        {
          ...limits,
          share: 0.2,
          count: (period) => [4 * countTimeouts(period) + countLongWaits(period), period.totals.attempts],
        },
      ),
      ...findLayerEpisodes(
        { ...history, layerHistories: others },
        { ...limits, share: 0.05, count: (period) => [countTimeouts(period), period.totals.attempts] },
      ),
    ].map(observe);
  }),
};
