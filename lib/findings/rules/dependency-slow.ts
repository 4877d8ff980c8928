import { sum } from "../../collections";
import { formatDuration, formatShare } from "../../format";
import { BINS, SPREAD } from "../../ledger/measures/aggregates";
import { investigateSlowness } from "../concentration/investigate";
import type { FindingRule } from "../finding";
import { nameCallee, readDistribution } from "../history";
import { listLayers } from "../origin/layer-shift";
import { findOrigins } from "../origin/origins";
import { computeMeanMs, type Slowdown } from "../origin/slowdowns";
import { total } from "../periods";
import { describeRetryEffect, measureRetryEffect } from "../retry-effect";

/** Timeouts of a smaller share of attempts are left out of the title. */
const NOTABLE_TIMEOUTS = 0.05;

/**
 * Estimates how many operations were slowed. It takes the duration at which the share of quicker attempts fell the most,
 * so attempts that were always slow do not count.
 */
function countSlowed({ during, before }: Slowdown): number {
  const [now, usual] = [readDistribution(during, SPREAD.latency), readDistribution(before, SPREAD.latency)];
  const falls = Array.from({ length: BINS }, (_, bin) => usual.shareUpTo(bin) - now.shareUpTo(bin));
  return Math.ceil(Math.max(0, ...falls) * total(during, ({ totals }) => totals.demand));
}

function describe(service: string, slowdown: Slowdown): { what: string; action: string; place: string } {
  const { layerHistory, during, before, part } = slowdown;
  const { from } = layerHistory;
  const callee = layerHistory.isPart ? `${layerHistory.callee} at ${layerHistory.to}` : layerHistory.callee;
  const change = `${formatDuration(computeMeanMs(during, part))}, up from ${formatDuration(computeMeanMs(before, part))}`;
  if (service !== nameCallee(layerHistory))
    return {
      place: "caller",
      what: `${service} is slow: most of its calls are delayed. The delay of a call to ${callee} is ${change}`,
      action: `Calls to different callees slowed down together, so look at ${service} itself: its CPU limit, its garbage collection and its network.`,
    };
  if (part === "admission")
    return {
      place: "network",
      what: `${callee} is slow to reach: the delay of a call from ${from} is ${change}`,
      action: `The time is lost between ${from} and ${callee}. Look at the network, and at whether requests wait in ${callee} for a worker or for CPU.`,
    };
  return {
    place: "service",
    what: `${callee} is slow: its own time for a call is ${change}`,
    action:
      layerHistory.system === null
        ? `The time is spent in ${callee}, and not in any traced call that it makes. Look at its CPU, its locks and what changed in it.`
        : `Look in ${callee} for locks, slow statements and its load. The slowest operations show which calls wait.`,
  };
}

/** Time is added in one service or system, or on the way to it. */
export const dependencySlow: FindingRule = {
  investigate: investigateSlowness,
  detect: (history) =>
    findOrigins(history).slow.map(({ service, shifts, startedAt, endedAt }) => {
      const [slowdown] = shifts;
      const { layerHistory, during, before, part, delayMs } = slowdown;
      const { what, action, place } = describe(service, slowdown);
      const timeoutShare =
        total(during, ({ totals }) => totals.timeouts) / total(during, ({ totals }) => totals.attempts);
      const timeouts = timeoutShare >= NOTABLE_TIMEOUTS ? `, and ${formatShare(timeoutShare)} of calls time out` : "";
      const [layer, ...otherLayers] = listLayers(shifts, ({ places }) => places[part]);
      return {
        layer,
        otherLayers,
        service,
        startedAt,
        endedAt,
        delay: {
          eachMs: delayMs,
          totalMs: sum(shifts.map(({ addedMs }) => addedMs)),
          operations: countSlowed(slowdown),
          timesOut: timeoutShare >= NOTABLE_TIMEOUTS,
        },
        title: what + timeouts + describeRetryEffect(layerHistory, measureRetryEffect(during)),
        action,
        evidence: {
          place,
          meanMs: computeMeanMs(during, part),
          usualMeanMs: computeMeanMs(before, part),
          timeoutShare,
        },
        shownBy: { sort: "work" },
      };
    }),
};
