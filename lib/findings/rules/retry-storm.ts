import { formatLayer, formatRate, formatTimes } from "../../format";
import { amplification, countFirstTries, sumPeriods } from "../../queries/core/figures";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { rate, total } from "../periods";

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
      // If new demand multiplies the load more than retries do, the episode is a surge and not a storm.
      if (total(before, ({ totals }) => totals.demand) >= 50 && demand / usual > Math.max(1.5, perStep ?? Infinity))
        return [];
      const attempts = rate(during, ({ totals }) => totals.attempts);
      return {
        ...episodeLocation(episode),
        strength: episode.hits,
        title: `Retry storm at ${formatLayer(layerHistory)}: ${formatRate(attempts)} attempts for ${formatRate(demand)} of demand, ${formatTimes(perStep)} the steps`,
        action: `Give ${formatLayer(layerHistory)} a retry budget of 10%, which would hold it to ${formatRate(1.1 * rate(during, ({ totals }) => countFirstTries(totals)))}.`,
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
