import { formatLayer, formatShare } from "../../format";
import { episodeLocation, layerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

/** An early warning: nothing has failed yet. */
export const slowCalls: FindingRule = {
  standalone: { severity: "info", countHarm: () => 0 },
  detect: (history) =>
    layerEpisodes(history, { count: ({ counts, totals }) => [counts.slow, totals.attempts], share: 0.05 }).map(
      (episode) => ({
        ...episodeLocation(episode),
        title: `${formatShare(episode.share)} of attempts at ${formatLayer(episode.track)} used over 80% of their timeout`,
        action: `A little more latency in ${episode.track.service ?? episode.track.to} will turn them into timeouts and retries.`,
        evidence: { attempts: episode.hits, share: episode.share },
        shownBy: { with: "slow" },
      }),
    ),
};
