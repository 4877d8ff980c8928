import { formatCount, formatDuration, formatLayer } from "../../format";
import { readStated } from "../../ledger/rules/attempts";
import { findOutlastedCaller } from "../../ledger/rules/retry-faults";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { FindingRule, Refinement } from "../finding";
import { findAttemptsAtFault, keepCommonestLayer } from "../sampled-attempts";

/** Names the caller whose timeout runs out first. */
const nameOuterTimeout: Refinement = (finding, sample, describeLayer) => {
  const [outer] =
    keepCommonestLayer(findAttemptsAtFault(finding, sample).flatMap((attempt) => findOutlastedCaller(attempt) ?? [])) ??
    [];
  if (!outer) return {};
  const limit = (readStated(outer, ({ tags }) => tags.timeout) ?? outer.outer.fact.end - outer.outer.fact.start) / 1000;
  return {
    action: `Timeouts must shrink down the chain. ${describeLayer(outer.layer)} gives up after ${formatDuration(limit)}, so all the tries beneath it must end sooner than that.`,
    evidence: { ...finding.evidence, outerLayer: describeLayer(outer.layer), outerTimeoutMs: limit },
  };
};

/** An inner timeout outlasts its caller's. */
export const timeoutInversion: FindingRule = {
  refine: nameOuterTimeout,
  detect: (history) =>
    findLayerEpisodes(history, {
      count: ({ counts, totals }) => [counts.outlasting, totals.attempts],
      share: 0.02,
      fewest: 10,
      seconds: 6,
    }).map((episode) => ({
      ...episodeLocation(episode),
      title: `${formatLayer(episode.layerHistory)} waits longer than its caller does, in ${formatCount(episode.hits)} attempts`,
      action: `Timeouts must shrink down the chain: set the one at ${formatLayer(episode.layerHistory)} below its caller's, or pass the deadline on.`,
      evidence: { attempts: episode.hits, share: episode.share },
      shownBy: { with: "outlasting" },
    })),
};
