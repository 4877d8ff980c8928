import { formatCount, formatDuration, formatLayer, formatRate, formatShare } from "../../format";
import { SPREAD } from "../../ledger/measures/aggregates";
import { countFirstTries } from "../../queries/core/figures";
import { detectInAllLoad } from "../all-load";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { readDistribution } from "../history";
import { rate, total } from "../periods";

export const SATURATED = 0.8;

export const bulkheadSaturated: FindingRule = {
  detect: detectInAllLoad((history) =>
    findLayerEpisodes(history, {
      count: ({ places }) => [
        (places.bulkheadActive * places.bulkheadReports) / (places.bulkheadLimit || 1),
        places.bulkheadReports,
      ],
      share: SATURATED,
    }).map((episode) => {
      const { layerHistory, during, before } = episode;
      const limit = Math.round(
        total(during, ({ places }) => places.bulkheadLimit) / total(during, ({ places }) => places.bulkheadReports),
      );
      // The time spent waiting for a slot would make any size look too small, so use the latency from before the
      // episode.
      const queued = total(during, ({ places }) => places.waiting) > 0.2 * total(during, ({ totals }) => totals.workMs);
      const p99 = readDistribution(queued && before.length > 0 ? before : during, SPREAD.served).at(99);
      const perSecond = rate(during, ({ totals }) => countFirstTries(totals));
      const suggested = p99 === null ? null : Math.ceil((1.5 * perSecond * p99) / 1000);
      return {
        ...episodeLocation(episode),
        title: `The bulkhead at ${formatLayer(layerHistory)} is ${formatShare(Math.min(1, episode.share))} full, of ${formatCount(limit)}`,
        action:
          suggested !== null && suggested > limit
            ? `Size it to ${formatCount(suggested)}: ${formatRate(perSecond)} × a p99 of ${formatDuration(p99)} × 1.5.`
            : "It is large enough for the usual work, so find what is holding its slots.",
        evidence: { share: episode.share, limit, suggestedLimit: suggested, perSecond, p99Ms: p99 },
        shownBy: {},
      };
    }),
  ),
};
