import { formatCount, formatDuration, formatLayer } from "../../format";
import { SPREAD } from "../../ledger/measures/aggregates";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { readDistribution } from "../history";

/** Two waits are alike if they are within two bins of the histogram, or within the error of a timer. */
const ALIKE = { times: 1.17, ms: 4 };
/** A shorter wait is not a backoff. */
const SHORTEST_MS = 10;

/** Callers that fail together wait the same time, and so come back together. */
export const synchronizedRetries: FindingRule = {
  // A lack of jitter is seen sooner than anything else, and it makes trouble worse without starting the trouble.
  onlyAggravates: true,
  detect: (history) =>
    findLayerEpisodes(history, {
      count: ({ totals }) => [totals.retries, totals.attempts],
      share: 0.1,
      seconds: 0,
      fewest: 30,
    }).flatMap((episode) => {
      const first = readDistribution(episode.during, SPREAD.backoff);
      const [low, median, high] = [10, 50, 90].map((percent) => first.at(percent) ?? 0) as [number, number, number];
      const perSecond = (1000 * first.count) / (episode.endedAt - episode.startedAt);
      if (
        first.count < 30 ||
        perSecond < 1 ||
        median < SHORTEST_MS ||
        high > Math.max(ALIKE.times * low, low + ALIKE.ms)
      )
        return [];
      return {
        ...episodeLocation(episode),
        title: `${formatCount(first.count)} retries at ${formatLayer(episode.layerHistory)} all waited about ${formatDuration(median)}: there is no jitter`,
        action: `Use full jitter: wait a random time between 0 and ${formatDuration(2 * median)}, doubling with each try.`,
        evidence: { retries: first.count, backoffP10Ms: low, backoffP50Ms: median, backoffP90Ms: high },
        shownBy: { with: "retry" },
      };
    }),
};
