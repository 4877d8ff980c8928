import { formatLayer, formatRate, formatShare } from "../../format";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { rate } from "../periods";

/** The fallback cannot take the load that has moved to it. */
export const fallbackOverload: FindingRule = {
  detect: (history) =>
    findLayerEpisodes(history, { count: ({ traits }) => [traits.failedFallbacks, traits.fallbacks], share: 0.15 }).map(
      (episode) => {
        const load = rate(episode.during, ({ traits }) => traits.fallbacks);
        return {
          ...episodeLocation(episode),
          title: `The fallback at ${formatLayer(episode.layerHistory)} takes ${formatRate(load)}, and ${formatShare(episode.share)} of that fails`,
          action: `Limit what falls back to about ${formatRate(load * (1 - episode.share))} and refuse the rest, or give it capacity for the whole load.`,
          evidence: { perSecond: load, failedShare: episode.share },
          shownBy: { outcome: "failed,rejected,uncertain,expired,late" },
        };
      },
    ),
};
