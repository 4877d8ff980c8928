import { formatLayer, formatShare, formatTimes } from "../../format";
import type { Layer } from "../../ledger/facts/layer";
import type { Attempt } from "../../ledger/rules/attempts";
import type { Operation } from "../../ledger/rules/operation";
import { findRetryAbove } from "../../ledger/rules/retry-faults";
import { amplification, sumPeriods } from "../../queries/core/figures";
import { episodeLocation, findLayerEpisodes } from "../episodes";
import type { Finding, FindingRule, Refinement } from "../finding";
import { findAttemptsAtFault, keepCommonestLayer } from "../sampled-attempts";

/**
 * Supposes that `layer` made no retries. Returns the share of the finding's attempts that would not be made, and the
 * share of operations that would then fail.
 */
function estimateWithoutRetries(layer: Layer, finding: Finding, sample: Operation[]): [load: number, lost: number] {
  const gone = new Set<Attempt>();
  for (const { attempts } of sample)
    for (const attempt of attempts)
      if ((attempt.try > 1 && attempt.layer.text === layer.text) || gone.has(attempt.parent as Attempt))
        gone.add(attempt);
  const own = findAttemptsAtFault(finding, sample);
  const rescued = sample.filter(({ decision, steps }) => {
    const wins = steps.map(({ attempts }) => attempts.filter(({ outcome }) => outcome === "succeeded"));
    return (
      decision.outcome === "useful" &&
      wins.some((each) => each.length > 0 && each.every((attempt) => gone.has(attempt)))
    );
  });
  return [own.filter((attempt) => gone.has(attempt)).length / own.length, rescued.length / sample.length];
}

/** Names the outermost layer that retries, and says what removing its retries would have done. */
const nameOuterLayer: Refinement = (finding, sample, describeLayer) => {
  const outermost = (attempt: Attempt): Attempt => {
    let top = attempt;
    for (let next = findRetryAbove(top); next; next = findRetryAbove(top)) top = next;
    return top;
  };
  const [first] =
    keepCommonestLayer(
      findAttemptsAtFault(finding, sample).flatMap((attempt) => (findRetryAbove(attempt) ? outermost(attempt) : [])),
    ) ?? [];
  if (!first) return {};
  const [load, lost] = estimateWithoutRetries(first.layer, finding, sample);
  return {
    action: `Remove retries at ${describeLayer(first.layer)}: ${formatShare(load)} of the load on ${finding.callee} goes, and ${formatShare(lost)} of operations would have failed (in a sample of ${sample.length}).`,
    evidence: {
      ...finding.evidence,
      outerLayer: describeLayer(first.layer),
      loadRemovedShare: load,
      wouldFailShare: lost,
      sample: sample.length,
    },
  };
};

/** Several layers retry the same failure, and their attempts multiply. */
export const layeredRetries: FindingRule = {
  refine: nameOuterLayer,
  detect: (history) =>
    findLayerEpisodes(history, {
      count: ({ counts, totals }) => [counts.nestedRetries, totals.attempts],
      share: 0.05,
      seconds: 6,
    }).map((episode) => {
      const perStep = amplification(sumPeriods(episode.during));
      return {
        ...episodeLocation(episode),
        strength: episode.hits,
        title: `Several layers retry the same failure, so ${formatLayer(episode.layerHistory)} takes ${formatTimes(perStep)} its steps`,
        action: `Retry in one layer only: keep the retries at ${formatLayer(episode.layerHistory)}, and remove those above it.`,
        evidence: { amplification: perStep, retriesUnderRetries: episode.hits },
        shownBy: { with: "nestedRetry" },
      };
    }),
};
