import { formatLayer, formatShare } from "../../format";
import { afterDeadlineShare } from "../../queries/core/figures";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import type { LayerPeriod } from "../history";
import { total } from "../periods";

/** Where no deadline is stated, the time at which the caller gave up serves as the deadline. */
const estimateLateShare = ({ totals, counts }: LayerPeriod): number =>
  Math.max(afterDeadlineShare(totals) ?? 0, counts.ranOn / (totals.admitted || 1));

export const workAfterDeadline: FindingRule = {
  detect: (history) =>
    findLayerEpisodes(history, {
      count: (period) => [estimateLateShare(period) * period.totals.admitted, period.totals.admitted],
      share: 0.15,
    }).map((episode) => ({
      ...episodeLocation(episode),
      strength: episode.share * episode.hits,
      title: `${formatShare(episode.share)} of the work at ${formatLayer(episode.layerHistory)} is done after anyone is waiting for it`,
      action: `Pass the deadline to ${episode.layerHistory.callee}, and drop what has passed it before starting on it.`,
      evidence: {
        share: episode.share,
        afterDeadlineMs: total(episode.during, ({ totals }) => totals.afterDeadlineMs),
        workMs: total(episode.during, ({ totals }) => totals.workMs),
      },
      shownBy: episode.during.some(({ totals }) => totals.afterDeadlineMs > 0)
        ? { with: "workAfterDeadline" }
        : ({ attemptOutcome: "abandoned" } as Record<string, string>),
    })),
};
