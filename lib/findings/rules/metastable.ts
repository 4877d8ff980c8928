import { formatLayer, formatRate, formatShare } from "../../format";
import { countFirstTries, sumPeriods, usefulShare } from "../../queries/core/figures";
import { detectInAllLoad } from "../all-load";
import { episodeLocation, findEpisodes, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import type { LayerPeriod } from "../history";
import { countServed } from "../levels";
import { periodEnd, rate, total } from "../periods";

const firstTries = ({ totals }: LayerPeriod): number => countFirstTries(totals);

/** The callee is as quick as ever and demand is as it was, yet retries keep it too busy to answer anyone in time. */
export const metastable: FindingRule = {
  detect: detectInAllLoad((history) =>
    findLayerEpisodes(history, {
      count: ({ totals }) => [totals.demand - totals.outcomes.useful, totals.demand],
      share: 0.6,
    }).flatMap((episode) => {
      const { layerHistory, during, before } = episode;
      const demand = rate(during, firstTries);
      const offered = rate(during, ({ totals }) => totals.attempts);
      const overloaded =
        total(during, ({ totals }) => totals.timeouts) > 0.3 * total(during, ({ totals }) => totals.attempts);
      if (!overloaded || offered < 1.3 * demand) return [];
      // The trigger has gone once the callee finishes enough work to cover the first tries, and the first tries are no
      // more than it served before.
      const usual =
        total(before, firstTries) >= 20 && total(before, ({ seconds }) => seconds) >= 6
          ? rate(before.slice(1), firstTries) || demand
          : demand;
      const able = findEpisodes(during, {
        count: (period) => [countServed(period), demand * period.seconds],
        share: 0.85,
      }).at(-1);
      if (
        !able ||
        periodEnd(during.at(-1) as LayerPeriod) - able.endedAt > 15_000 ||
        rate(able.during, firstTries) > 1.25 * usual
      )
        return [];
      const capacity = rate(able.during, countServed);
      if (capacity < 0.9 * demand || capacity > 0.9 * offered) return [];
      const share = usefulShare(sumPeriods(during));
      return {
        ...episodeLocation(episode),
        strength: total(during, ({ totals }) => totals.retries),
        title: `Retries keep ${formatLayer(layerHistory)} down after the trigger has gone: it does ${formatRate(capacity)} of work, and ${formatShare(share)} of operations are useful`,
        action: `It will not recover by itself. Cut the load from ${formatRate(offered)} to under ${formatRate(capacity)}: turn off retries at ${formatLayer(layerHistory)}, and drop queued work whose caller has gone.`,
        evidence: {
          offeredPerSecond: offered,
          demandPerSecond: demand,
          capacityPerSecond: capacity,
          usefulShare: share,
          triggerGoneAt: able.startedAt,
        },
        shownBy: { with: "timeout" },
      };
    }),
  ),
};
