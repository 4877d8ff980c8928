import { formatLayer, formatRate, formatTimes } from "../../format";
import { amplification, countFirstTries, sumPeriods } from "../../queries/core/figures";
import { episodeLocation, layerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { rate, total } from "../moments";

/** Attempts rise, and demand does not. */
export const retryStorm: FindingRule = {
  detect: (history) =>
    layerEpisodes(history, {
      count: ({ totals }) => [totals.retries, countFirstTries(totals)],
      share: 0.3,
      fewest: 30,
    }).flatMap((episode) => {
      const { during, before, track } = episode;
      const [demand, usual] = [during, before].map((moments) => rate(moments, ({ totals }) => totals.demand)) as [
        number,
        number,
      ];
      const perStep = amplification(sumPeriods(during));
      // When customers multiply the load more than retries do, it is a surge.
      if (total(before, ({ totals }) => totals.demand) >= 50 && demand / usual > Math.max(1.5, perStep ?? Infinity))
        return [];
      const attempts = rate(during, ({ totals }) => totals.attempts);
      return {
        ...episodeLocation(episode),
        strength: episode.hits,
        title: `Retry storm at ${formatLayer(track)}: ${formatRate(attempts)} attempts for ${formatRate(demand)} of demand, ${formatTimes(perStep)} the steps`,
        action: `Give ${formatLayer(track)} a retry budget of 10%, which would hold it to ${formatRate(1.1 * rate(during, ({ totals }) => countFirstTries(totals)))}.`,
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
