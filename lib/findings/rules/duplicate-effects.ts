import { formatLayer, plural } from "../../format";
import { episodeLocation, layerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

/** One is a fact, and needs no volume to be believed. */
export const duplicateEffects: FindingRule = {
  standalone: { severity: "critical", countHarm: (evidence) => Number(evidence.duplicateEffects) },
  detect: (history) =>
    layerEpisodes(history, {
      count: ({ totals }) => [totals.duplicateEffects, totals.attempts],
      share: 0,
      seconds: 0,
      fewest: 1,
      lullMs: 300_000,
    }).map((episode) => ({
      ...episodeLocation(episode),
      title: `${plural(episode.hits, "effect was", "effects were")} committed again at ${formatLayer(episode.track)}`,
      action: `Undo the repeats. Then make ${episode.track.service ?? episode.track.to} deduplicate by operation id, or stop retrying a write that timed out.`,
      evidence: { duplicateEffects: episode.hits },
      shownBy: { with: "duplicateEffects" },
    })),
};
