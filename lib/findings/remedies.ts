// What only whole operations can tell: which layer to change, and what changing it would have done.
import { groupBy } from "../collections";
import { formatDuration, formatLayer, formatShare } from "../format";
import type { Layer } from "../ledger/facts/layer";
import { type Attempt, stated } from "../ledger/rules/attempts";
import type { Operation } from "../ledger/rules/operation";
import { outlasted, retriedAbove } from "../ledger/rules/retry-faults";
import type { Finding } from "./finding";

type Remedy = (finding: Finding, sample: Operation[]) => Partial<Pick<Finding, "action" | "evidence">>;

const atFault = ({ from, to }: Finding, sample: Operation[]): Attempt[] =>
  sample.flatMap(({ attempts }) =>
    attempts.filter(({ layer, wrapper }) => !wrapper && layer.from === from && layer.to === to),
  );

const commonest = (attempts: Attempt[]): Attempt[] | undefined =>
  [...groupBy(attempts, ({ layer }) => layer.text).values()].sort((a, b) => b.length - a.length)[0];

/** Were there no retries in `layer`: the share of the finding's attempts that goes, and of operations that then fail. */
function withoutRetriesIn(layer: Layer, finding: Finding, sample: Operation[]): [load: number, lost: number] {
  const gone = new Set<Attempt>();
  for (const { attempts } of sample)
    for (const attempt of attempts)
      if ((attempt.try > 1 && attempt.layer.text === layer.text) || gone.has(attempt.parent as Attempt))
        gone.add(attempt);
  const own = atFault(finding, sample);
  const rescued = sample.filter(({ verdict, steps }) => {
    const wins = steps.map(({ attempts }) => attempts.filter(({ outcome }) => outcome === "succeeded"));
    return (
      verdict.outcome === "useful" && wins.some((each) => each.length > 0 && each.every((attempt) => gone.has(attempt)))
    );
  });
  return [own.filter((attempt) => gone.has(attempt)).length / own.length, rescued.length / sample.length];
}

const layeredRetries: Remedy = (finding, sample) => {
  const outermost = (attempt: Attempt): Attempt => {
    let top = attempt;
    for (let next = retriedAbove(top); next; next = retriedAbove(top)) top = next;
    return top;
  };
  const [first] =
    commonest(atFault(finding, sample).flatMap((attempt) => (retriedAbove(attempt) ? outermost(attempt) : []))) ?? [];
  if (!first) return {};
  const [load, lost] = withoutRetriesIn(first.layer, finding, sample);
  return {
    action: `Remove retries at ${formatLayer(first.layer)}: ${formatShare(load)} of the load on ${finding.to} goes, and ${formatShare(lost)} of operations would have failed (in a sample of ${sample.length}).`,
    evidence: {
      ...finding.evidence,
      outerLayer: formatLayer(first.layer),
      loadRemovedShare: load,
      wouldFailShare: lost,
      sample: sample.length,
    },
  };
};

const timeoutInversion: Remedy = (finding, sample) => {
  const [outer] = commonest(atFault(finding, sample).flatMap((attempt) => outlasted(attempt) ?? [])) ?? [];
  if (!outer) return {};
  const limit = (stated(outer, ({ tags }) => tags.timeout) ?? outer.outer.fact.end - outer.outer.fact.start) / 1000;
  return {
    action: `Timeouts must shrink down the chain. ${formatLayer(outer.layer)} gives up after ${formatDuration(limit)}, so all the tries beneath it must end sooner than that.`,
    evidence: { ...finding.evidence, outerLayer: formatLayer(outer.layer), outerTimeoutMs: limit },
  };
};

export const REMEDIES: Partial<Record<Finding["kind"], Remedy>> = {
  layered_retries: layeredRetries,
  timeout_inversion: timeoutInversion,
};
