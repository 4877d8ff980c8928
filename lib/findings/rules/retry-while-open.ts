import { formatCount, formatLayer } from "../../format";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

export const retryWhileOpen: FindingRule = {
  detect: (history) =>
    findLayerEpisodes(history, {
      count: ({ counts, totals }) => [counts.retriesWhileOpen, totals.attempts],
      share: 0.05,
      seconds: 6,
    }).map((episode) => ({
      ...episodeLocation(episode),
      title: `${formatLayer(episode.layerHistory)} made ${formatCount(episode.hits)} retries against its own open breaker`,
      action: "Treat an open breaker as final: take its error out of what the retry policy retries.",
      evidence: { retries: episode.hits, share: episode.share },
      shownBy: { with: "retryWhileOpen" },
    })),
};
