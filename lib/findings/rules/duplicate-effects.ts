import { formatLayer, plural } from "../../format";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

/** An effect was committed more than once. A single case is proof, so there is no minimum number. */
export const duplicateEffects: FindingRule = {
  standalone: (evidence) => ({ severity: "critical", harm: Number(evidence.duplicateEffects) }),
  detect: (history) =>
    findLayerEpisodes(history, {
      count: ({ totals }) => [totals.duplicateEffects, totals.attempts],
      share: 0,
      seconds: 0,
      fewest: 1,
      lullMs: 300_000,
    }).map((episode) => ({
      ...episodeLocation(episode),
      title: `${plural(episode.hits, "effect was", "effects were")} committed again at ${formatLayer(episode.layerHistory)}`,
      action: `Undo the repeats. Then make ${episode.layerHistory.callee} deduplicate by operation id, or stop retrying a write that timed out.`,
      evidence: { duplicateEffects: episode.hits },
      shownBy: { with: "duplicateEffects" },
    })),
};
