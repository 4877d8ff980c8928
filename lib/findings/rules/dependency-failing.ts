import { formatRate, formatShare } from "../../format";
import { countBy } from "../../queries/core/traits";
import { sumAttemptTraits } from "../attempt-traits";
import { investigateFailures } from "../concentration/investigate";
import type { FindingRule, Observation } from "../finding";
import { type LayerPeriod, nameCallee } from "../history";
import type { FailureShift } from "../origin/failures";
import { listLayers } from "../origin/layer-shift";
import { findOrigins, type Origin } from "../origin/origins";
import { findSilences, type Silence } from "../origin/silences";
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

function observeFailures({
  service,
  shifts: [shift, ...others],
  startedAt,
  endedAt,
}: Origin<FailureShift>): Observation {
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
    shownBy: error ? { error } : {},
  };
}

function observeSilence({ layerHistory, stalls, usualPerSecond, perSecond }: Silence): Observation {
  const { callee, from, stringId } = layerHistory;
  const slowed = stalls.find(({ delayMs }) => delayMs !== undefined);
  const stalled = [...new Set(stalls.map((stall) => nameCallee(stall.layerHistory)))].sort().join(", ");
  return {
    layer: stringId,
    otherLayers: stalls.map((stall) => stall.layerHistory.stringId),
    service: nameCallee(layerHistory),
    startedAt: Math.min(...stalls.map(({ startedAt }) => startedAt)),
    endedAt: Math.max(...stalls.map(({ endedAt }) => endedAt)),
    delay: slowed && {
      eachMs: slowed.delayMs ?? 0,
      totalMs: total(stalls, ({ addedMs = 0 }) => addedMs),
      operations: slowed.operations ?? 0,
      timesOut: true,
    },
    title: `${callee} seems to be down: successful calls to it from ${from} fell from ${formatRate(usualPerSecond)} to ${formatRate(perSecond)}, and requests wait in ${stalled}`,
    action: `Check that ${callee} is running and can be reached. Its client ends no span while it waits, so this is inferred. If it is well, look for a leak of connections in ${from}.`,
    evidence: { usualCallsPerSecond: usualPerSecond, callsPerSecond: perSecond },
    shownBy: {},
  };
}

/** Failures begin in one service or system. */
export const dependencyFailing: FindingRule = {
  investigate: investigateFailures,
  detect: (history) => [
    ...findOrigins(history).failing.map(observeFailures),
    ...findSilences(history).map(observeSilence),
  ],
};
