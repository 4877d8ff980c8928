import { formatLayer, formatTimes } from "../../format";
import { amplification, sumPeriods } from "../../queries/core/figures";
import { episodeLocation, layerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

/** Several layers retry the same failure, and their attempts multiply. */
export const layeredRetries: FindingRule = (history) =>
  layerEpisodes(history, {
    count: ({ counts, totals }) => [counts.nestedRetries, totals.attempts],
    share: 0.05,
    seconds: 6,
  }).map((episode) => {
    const perStep = amplification(sumPeriods(episode.during));
    return {
      ...episodeLocation(episode),
      strength: episode.hits,
      title: `Several layers retry the same failure, so ${formatLayer(episode.track)} takes ${formatTimes(perStep)} its steps`,
      action: `Retry in one layer only: keep the retries at ${formatLayer(episode.track)}, and remove those above it.`,
      evidence: { amplification: perStep, retriesUnderRetries: episode.hits },
      shownBy: { with: "nestedRetry" },
    };
  });
