import { formatCount, formatLayer, formatShare } from "../../format";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

export const nonRetryableRetried: FindingRule = {
  detect: (history) =>
    findLayerEpisodes(history, {
      count: ({ counts, totals }) => [counts.hopelessRetries, totals.attempts],
      share: 0.005,
      fewest: 10,
      lullMs: 60_000,
    }).map((episode) => ({
      ...episodeLocation(episode),
      title: `${formatLayer(episode.layerHistory)} made ${formatCount(episode.hits)} retries after errors that say the request itself is wrong`,
      action: `Do not retry a 400, 403, 404, 422 or INVALID_ARGUMENT at ${formatLayer(episode.layerHistory)}: ${formatShare(episode.share)} of its attempts go.`,
      evidence: { retries: episode.hits, share: episode.share },
      shownBy: { with: "hopelessRetry" },
    })),
};
