import { formatLayer, formatShare } from "../../format";
import { afterDeadlineShare } from "../../queries/core/figures";
import { episodeLocation, layerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import type { LayerMoment } from "../history";
import { total } from "../moments";

/** Where no deadline is stated, a caller that has gone stands for one. */
const lateShareOf = ({ totals, counts }: LayerMoment): number =>
  Math.max(afterDeadlineShare(totals) ?? 0, counts.ranOn / (totals.admitted || 1));

export const workAfterDeadline: FindingRule = {
  detect: (history) =>
    layerEpisodes(history, {
      count: (moment) => [lateShareOf(moment) * moment.totals.admitted, moment.totals.admitted],
      share: 0.15,
    }).map((episode) => ({
      ...episodeLocation(episode),
      strength: episode.share * episode.hits,
      title: `${formatShare(episode.share)} of the work at ${formatLayer(episode.track)} is done after anyone is waiting for it`,
      action: `Pass the deadline to ${episode.track.service ?? episode.track.to}, and drop what has passed it before starting on it.`,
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
