import { formatLayer, formatShare } from "../../format";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

export const breakerOpen: FindingRule = {
  detect: (history) =>
    findLayerEpisodes(history, {
      count: ({ traits, totals }) => [traits.metOpen, totals.attempts],
      share: 0.5,
      seconds: 8,
      fewest: 10,
    }).map((episode) => ({
      ...episodeLocation(episode),
      title: `The breaker at ${formatLayer(episode.layerHistory)} is open, and refused ${formatShare(episode.share)} of attempts`,
      action: `Mend ${episode.layerHistory.callee}, and leave the breaker to close by itself. Until then, fail fast or fall back.`,
      evidence: { refused: episode.hits, share: episode.share },
      shownBy: { with: "refusal" },
    })),
};
