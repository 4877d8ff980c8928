import { formatLayer, formatShare } from "../../format";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

/** Calls use most of their timeout. This is an early warning, because nothing has failed yet. */
export const slowCalls: FindingRule = {
  standalone: () => ({ severity: "info", harm: 0 }),
  detect: (history) =>
    findLayerEpisodes(history, { count: ({ counts, totals }) => [counts.slow, totals.attempts], share: 0.05 }).map(
      (episode) => ({
        ...episodeLocation(episode),
        title: `${formatShare(episode.share)} of attempts at ${formatLayer(episode.layerHistory)} used over 80% of their timeout`,
        action: `A little more latency in ${episode.layerHistory.callee} will turn them into timeouts and retries.`,
        evidence: { attempts: episode.hits, share: episode.share },
        shownBy: { with: "slow" },
      }),
    ),
};
