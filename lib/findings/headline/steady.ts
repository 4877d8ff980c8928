import { formatCount, formatShare, plural } from "../../format";
import { amplification, sumPeriods, usefulShare } from "../../queries/core/figures";
import { isWithin } from "../periods";
import type { Headline, HeadlineEvidence } from "./evidence";
import { countStuck, describeDemand, describeLocation, describeQueue, readDemand, takeLatest } from "./phrases";

/** With fewer operations than this, the headline gives counts and not rates. */
const FEW = 40;

/** Describes a window that has no incident. */
export function writeSteadyHeadline(evidence: HeadlineEvidence): Headline {
  const { window, summary, periods } = evidence;
  // Silence is reported separately, because it does not show how well work is going.
  const lastActive = periods.findLastIndex((period) => period.t < window.to && readDemand(period) > 0);
  const active = periods.slice(0, lastActive + 1).filter(({ t }) => t >= 2 * window.from - window.to);
  const shown = active.filter((period) => isWithin(period, window));
  const few = summary.demand < FEW || shown.length === 0;
  const counts = few ? summary : sumPeriods(shown);
  const share = usefulShare(counts);
  const isShareBelow = (limit: number): boolean => share !== null && share < limit;
  const perStep = amplification(counts) ?? 0;
  const queued = counts.outcomes.pending;
  const results =
    share === null
      ? "no operation has succeeded or failed"
      : `${formatShare(share)} of ${queued ? "finished " : ""}operations are useful`;
  const latest = takeLatest(shown);
  const opening = few
    ? `${plural(summary.demand, "operation")} took ${plural(summary.attempts, "attempt")}, and ${formatCount(summary.outcomes.useful)} ${summary.outcomes.useful === 1 ? "was" : "were"} useful`
    : `${describeDemand(latest, active.slice(0, -latest.length))}. A step takes ${perStep.toFixed(2)} attempts and ${results}`;
  const troubled = isShareBelow(0.95) || perStep > 1.1;
  const stuck = countStuck(evidence);
  return {
    tone: isShareBelow(0.8) ? "harm" : troubled || stuck ? "watch" : "calm",
    phrases: [opening, ...(troubled ? describeLocation(evidence, window) : []), `.${describeQueue(queued, stuck)}`],
    episode: null,
  };
}
