import { formatLayer, formatRate, formatShare, formatTimes } from "../../format";
import { amplification, countFirstTries, sumPeriods } from "../../queries/core/figures";
import { episodeLocation, findLayerEpisodes, type LayerEpisode } from "../episodes";
import type { FindingRule } from "../finding";
import { rate, total } from "../periods";
import { measureRetryEffect } from "../retry-effect";

const LEAST_AMPLIFICATION = 1.1;
/** A callee that completes less than this share of the calls is down, and is not merely overloaded. */
const DOWN_BELOW = 0.2;
/** Retries that save more than this share of the retried calls are doing their job. */
const SAVING_ABOVE = 0.5;

function advise({ layerHistory, during }: LayerEpisode): string {
  const { savedShare, servedShare } = measureRetryEffect(during);
  const budgeted = formatRate(1.1 * rate(during, ({ totals }) => countFirstTries(totals)));
  if (servedShare < DOWN_BELOW)
    return `Restore ${layerHistory.callee} first. It completes almost nothing, so fewer retries would not bring results back. A retry budget would only cut its load to ${budgeted}.`;
  if (savedShare > SAVING_ABOVE)
    return `The retries save ${formatShare(savedShare)} of the failed calls, so a retry budget would lose results. Find out why first tries fail at ${layerHistory.callee}.`;
  return `Give ${formatLayer(layerHistory)} a retry budget of 10%, which would hold it to ${budgeted}.`;
}

/** Attempts rise, and demand does not. */
export const retryStorm: FindingRule = {
  detect: (history) =>
    findLayerEpisodes(history, {
      count: ({ totals }) => [totals.retries, countFirstTries(totals)],
      share: 0.3,
      fewest: 30,
    }).flatMap((episode) => {
      const { during, before, layerHistory } = episode;
      const [demand, usual] = [during, before].map((periods) => rate(periods, ({ totals }) => totals.demand)) as [
        number,
        number,
      ];
      const perStep = amplification(sumPeriods(during));
      // A replica that takes over from a failed one gets only retries, but gets each call once.
      if ((perStep ?? 1) < LEAST_AMPLIFICATION) return [];
      // If new demand multiplies the load more than retries do, the episode is a surge and not a storm.
      if (total(before, ({ totals }) => totals.demand) >= 50 && demand / usual > Math.max(1.5, perStep ?? Infinity))
        return [];
      const attempts = rate(during, ({ totals }) => totals.attempts);
      return {
        ...episodeLocation(episode),
        strength: episode.hits,
        title: `Retry storm at ${formatLayer(layerHistory)}: ${formatRate(attempts)} attempts for ${formatRate(demand)} of demand, ${formatTimes(perStep)} the steps`,
        action: advise(episode),
        evidence: {
          amplification: perStep,
          retries: episode.hits,
          attemptsPerSecond: attempts,
          demandPerSecond: demand,
          usualDemandPerSecond: usual || null,
        },
        shownBy: { with: "retry" },
      };
    }),
};
