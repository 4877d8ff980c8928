import { formatDuration, formatLayer, formatShare } from "../../format";
import { SPREAD } from "../../ledger/measures/aggregates";
import { COARSE } from "../../ledger/measures/histogram";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { type LayerPeriod, nameCallee, readDistribution } from "../history";
import { overlap } from "../origin/layer-shift";
import { findOrigins } from "../origin/origins";
import { total } from "../periods";

/** A time limit ends calls within this factor of one duration, and other calls outlast it at most this often for each. */
const LIMIT = { spread: 1.5, outlasting: 0.05 };

/** Lost connections count as timeouts too, but they come at any time, and calls that last longer still succeed. */
function isCutByLimit(periods: LayerPeriod[]): boolean {
  const [cut, all] = [readDistribution(periods, SPREAD.timedOut), readDistribution(periods, SPREAD.latency)];
  const [early, usual, late] = [20, 50, 80].map((percent) => cut.at(percent) ?? 0) as [number, number, number];
  const bin = COARSE.findBin(1000 * usual);
  const outlasting = all.count * (1 - all.shareUpTo(bin)) - cut.count * (1 - cut.shareUpTo(bin));
  return late <= LIMIT.spread * early && outlasting <= LIMIT.outlasting * cut.count;
}

/** The callee is as quick as ever, and the timeout cuts off the tail of its healthy answers. */
export const timeoutTooTight: FindingRule = {
  detect: (history) =>
    findLayerEpisodes(history, {
      count: ({ totals }) => [totals.timeouts, totals.attempts],
      share: 0.02,
      fewest: 15,
      lullMs: 60_000,
    }).flatMap((episode) => {
      const { layerHistory, during, before } = episode;
      const [now, usual] = [readDistribution(during, SPREAD.served), readDistribution(before, SPREAD.served)];
      const timeout = readDistribution(during, SPREAD.timedOut).at(50) ?? 0;
      const [median, p99] = [now.at(50) ?? Infinity, now.at(99) ?? 0];
      // The median stays where it was if fewer than half of the answers slowed down.
      const slowed =
        (usual.count >= 30 && median > 1.5 * (usual.at(50) as number)) ||
        findOrigins(history).slow.some((each) => each.service === nameCallee(layerHistory) && overlap(each, episode));
      // If the callee hangs, or its answers are lost, few answers come close to the timeout.
      const crowded = (now.at(100 * (1 - episode.share / 2)) ?? 0) >= 0.75 * timeout;
      const queued =
        total(during, ({ places }) => places.waiting) >
        total(during, ({ places }) => places.executing + places.inDependency);
      if (
        now.count < 50 ||
        episode.share > 0.7 ||
        median > 1.2 * timeout ||
        p99 > 5 * timeout ||
        slowed ||
        queued ||
        !crowded ||
        !isCutByLimit(during)
      )
        return [];
      // Without the callee's spans, nothing shows how far past the timeout the callee runs.
      const known = p99 > 1.05 * timeout;
      const [least, most] = [1.2, 1.5].map((times) => Math.round(times * Math.max(p99, timeout))) as [number, number];
      return {
        ...episodeLocation(episode),
        title: `The ${formatDuration(timeout)} timeout at ${formatLayer(layerHistory)} cuts off ${formatShare(episode.share)} of attempts to a healthy callee`,
        action: `Raise it to ${known ? "between" : "at least between"} ${formatDuration(least)} and ${formatDuration(most)}, which is 1.2 to 1.5 times the healthy p99.`,
        evidence: {
          timeoutMs: timeout,
          healthyP99Ms: known ? p99 : null,
          suggestedFromMs: least,
          suggestedToMs: most,
          timedOutShare: episode.share,
        },
        shownBy: { with: "timeout" },
      };
    }),
};
