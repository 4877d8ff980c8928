import { formatCount, formatDuration, formatLayer } from "../../format";
import { SPREAD } from "../../ledger/measures/aggregates";
import { episodeLocation, layerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { spreadOver } from "../history";

/** Two bins of the histogram, or what timers are off by. */
const ALIKE = { times: 1.17, ms: 4 };
/** Anything shorter is no backoff at all. */
const SHORTEST_MS = 10;

/** Callers that fail together wait the same time, and so come back together. */
export const synchronizedRetries: FindingRule = {
  // A lack of jitter is seen sooner than anything else, and it makes trouble worse without starting the trouble.
  onlyAggravates: true,
  detect: (history) =>
    layerEpisodes(history, {
      count: ({ totals }) => [totals.retries, totals.attempts],
      share: 0.1,
      seconds: 0,
      fewest: 30,
    }).flatMap((episode) => {
      const first = spreadOver(episode.during, SPREAD.backoff);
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
        title: `${formatCount(first.count)} retries at ${formatLayer(episode.track)} all waited about ${formatDuration(median)}: there is no jitter`,
        action: `Use full jitter: wait a random time between 0 and ${formatDuration(2 * median)}, doubling with each try.`,
        evidence: { retries: first.count, backoffP10Ms: low, backoffP50Ms: median, backoffP90Ms: high },
        shownBy: { with: "retry" },
      };
    }),
};
