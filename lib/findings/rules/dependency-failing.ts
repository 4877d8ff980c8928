import { formatShare } from "../../format";
import { countBy } from "../../queries/core/traits";
import type { FindingRule } from "../finding";
import type { History, LayerHistory } from "../history";
import type { FailureShift } from "../origin/failures";
import { findOrigins } from "../origin/origins";
import { total } from "../periods";
import { describeRetryEffect, measureRetryEffect } from "../retry-effect";

/** Returns the error that rose the most, so that a steady 404 does not name the finding. */
function findRisingError({ during, before }: FailureShift): string | undefined {
  const countAttempts = (periods: typeof during): number => total(periods, ({ totals }) => totals.attempts) || 1;
  const weigh = (periods: typeof during): (readonly [string, number])[] =>
    periods.flatMap(({ traits }) =>
      Array.from(traits.errors, ([error, count]) => [error, count / countAttempts(periods)] as const),
    );
  const usual = new Map(
    countBy(
      weigh(before),
      ([error]) => error,
      ([, share]) => share,
    ).map(({ name, count }) => [name, count]),
  );
  const rises = countBy(
    weigh(during),
    ([error]) => error,
    ([, share]) => share,
  );
  return countBy(
    rises,
    ({ name }) => name,
    ({ name, count }) => count - (usual.get(name) ?? 0),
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

/** Says whether the same caller went on calling the service at another address, which did not fail. */
const hasWorkingAddress = (
  { layerHistories }: History,
  failing: LayerHistory[],
  { layerHistory, startedAt, endedAt }: FailureShift,
): boolean =>
  layerHistories.some(
    (other) =>
      !failing.includes(other) &&
      other.from === layerHistory.from &&
      other.callee === layerHistory.callee &&
      other.periods.some(({ t, totals }) => t > startedAt && t < endedAt && totals.attemptOutcomes.succeeded > 0),
  );

/** Failures begin in one service or system. */
export const dependencyFailing: FindingRule = {
  detect: (history) =>
    findOrigins(history).failing.map(({ service, shifts: [shift, ...others], startedAt, endedAt }) => {
      const { layerHistory, during, share, usualShare, faults } = shift;
      const error = findRisingError(shift);
      const effect = measureRetryEffect(during);
      const calls = layerHistory.from === null ? "its requests" : `the calls from ${layerHistory.from}`;
      const failing = [shift, ...others].map((each) => each.layerHistory);
      const where = hasWorkingAddress(history, failing, shift) ? ` at ${layerHistory.to}` : "";
      return {
        layer: layerHistory.stringId,
        otherLayers: others.map((each) => each.layerHistory.stringId),
        service,
        startedAt,
        endedAt,
        title: `${layerHistory.callee} is failing${where}: ${formatShare(share)} of ${calls} fail${error ? `, mostly with ${error}` : ""}${describeRetryEffect(layerHistory, effect)}`,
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
