import { formatDuration, formatShare } from "../../format";
import { POOL_TIMEOUT } from "../../ledger/libraries/connections";
import { SPREAD } from "../../ledger/measures/aggregates";
import { detectInAllLoad } from "../all-load";
import { episodeLocation, type LayerEpisode } from "../episodes";
import type { FindingRule, Observation } from "../finding";
import { nameCallee, readDistribution } from "../history";
import { findPoolEpisodes, LONG_WAIT_MS } from "../origin/pools";
import { total } from "../periods";

function observe(episode: LayerEpisode): Observation {
  const { layerHistory, during } = episode;
  const isCall = layerHistory.system !== null && layerHistory.from !== null;
  // A pool with no span shows only as the error of the requests that its service answers.
  const owner = isCall ? (layerHistory.from as string) : nameCallee(layerHistory);
  const timeouts = total(during, ({ traits }) => traits.poolTimeouts);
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
    shownBy: during.some(({ traits }) => traits.errors.has(POOL_TIMEOUT)) ? { error: POOL_TIMEOUT } : { sort: "work" },
  };
}

/** Calls wait long for a connection from a pool, or get none. */
export const poolExhausted: FindingRule = {
  detect: detectInAllLoad((history) => findPoolEpisodes(history).map(observe)),
};
