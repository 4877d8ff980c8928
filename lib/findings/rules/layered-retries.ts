import { formatLayer, formatTimes } from "../../format";
import { episodeLocation, layerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { total } from "../moments";

/** Several layers retry the same failure, and their attempts multiply. */
export const layeredRetries: FindingRule = (history) =>
  layerEpisodes(history, {
    count: ({ counts, totals }) => [counts.nestedRetries, totals.attempts],
    share: 0.05,
    seconds: 6,
  }).map((episode) => {
    const amplification =
      total(episode.during, ({ totals }) => totals.attempts) / total(episode.during, ({ totals }) => totals.steps);
    return {
      ...episodeLocation(episode),
      strength: episode.hits,
      title: `Several layers retry the same failure, so ${formatLayer(episode.track)} takes ${formatTimes(amplification)} its steps`,
      action: `Retry in one layer only: keep the retries at ${formatLayer(episode.track)}, and remove those above it.`,
      evidence: { amplification, retriesUnderRetries: episode.hits },
      shownBy: { with: "nestedRetry" },
    };
  });
