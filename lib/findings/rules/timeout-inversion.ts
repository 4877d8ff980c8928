import { formatCount, formatLayer } from "../../format";
import { episodeLocation, layerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

/** An inner timeout outlasts its caller's. */
export const timeoutInversion: FindingRule = (history) =>
  layerEpisodes(history, {
    count: ({ counts, totals }) => [counts.outlasting, totals.attempts],
    share: 0.02,
    fewest: 10,
    seconds: 6,
  }).map((episode) => ({
    ...episodeLocation(episode),
    title: `${formatLayer(episode.track)} waits longer than its caller does, in ${formatCount(episode.hits)} attempts`,
    action: `Timeouts must shrink down the chain: set the one at ${formatLayer(episode.track)} below its caller's, or pass the deadline on.`,
    evidence: { attempts: episode.hits, share: episode.share },
    shownBy: { with: "outlasting" },
  }));
