import { formatShare } from "../../format";
import { countBy } from "../../queries/core/traits";
import { sumAttemptTraits } from "../attempt-traits";
import { investigateFailures } from "../concentration/investigate";
import type { FindingRule } from "../finding";
import type { LayerPeriod } from "../history";
import type { FailureShift } from "../origin/failures";
import { listLayers } from "../origin/layer-shift";
import { findOrigins } from "../origin/origins";
import { total } from "../periods";
import { describeRetryEffect, measureRetryEffect } from "../retry-effect";

function computeErrorShares(periods: LayerPeriod[]): Map<string, number> {
  const attempts = total(periods, ({ totals }) => totals.attempts);
  const { errors } = sumAttemptTraits(periods.map(({ traits }) => traits));
  return new Map(Array.from(errors, ([error, count]) => [error, count / attempts]));
}

/** Returns the error that rose the most, so that a steady 404 does not name the finding. */
function findRisingError({ during, before }: FailureShift): string | undefined {
  const usual = computeErrorShares(before);
  return countBy(
    [...computeErrorShares(during)],
    ([error]) => error,
    ([error, share]) => share - (usual.get(error) ?? 0),
  )[0]?.name;
}

function advise({ layerHistory: { callee, from }, during, faults }: FailureShift): string {
  const unsent = total(during, ({ totals }) => totals.attemptOutcomes.unsent);
  if (unsent > faults / 2)
    return `${from} cannot connect to ${callee}. Check that it is running, and that its address and the network are right.`;
  const refused = total(during, ({ totals }) => totals.attemptOutcomes.rejected);
  return refused > faults / 2
    ? `${callee} refuses the calls before it does any work. Look at its limits, its health and what changed in it.`
    : `The failures begin in ${callee}, and not in any traced call that it makes. Look at its logs, and at what changed in it.`;
}

/** Failures begin in one service or system. */
export const dependencyFailing: FindingRule = {
  investigate: investigateFailures,
  detect: (history) =>
    findOrigins(history).failing.map(({ service, shifts: [shift, ...others], startedAt, endedAt }) => {
      const { layerHistory, during, share, usualShare, faults } = shift;
      const error = findRisingError(shift);
      const effect = measureRetryEffect(during);
      const calls =
        layerHistory.from === null
          ? "its requests"
          : `the calls from ${layerHistory.from}${layerHistory.isPart ? ` to ${layerHistory.to}` : ""}`;
      const [layer, ...otherLayers] = listLayers([shift, ...others], ({ places }) => places.ownFaults);
      return {
        layer,
        otherLayers,
        service,
        startedAt,
        endedAt,
        title: `${layerHistory.callee} is failing: ${formatShare(share)} of ${calls} fail${error ? `, mostly with ${error}` : ""}${describeRetryEffect(layerHistory, effect)}`,
        action: advise(shift),
        evidence: {
          error: error ?? null,
          attempts: faults,
          share,
          usualShare,
          retryLoad: effect.load,
          savedShare: effect.savedShare,
        },
        shownBy: error ? { error } : ({} as Record<string, string>),
      };
    }),
};
