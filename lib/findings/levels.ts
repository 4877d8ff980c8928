import type { LayerHistory, LayerPeriod } from "./history";
import { type Period, periodEnd, total } from "./periods";

/** A layer's queue in one period. */
export interface QueueLevel extends Period {
  arrived: number;
  /** How many of the arrivals are messages that a consumer sent again after a failure. */
  resent: number;
  taken: number;
  /** The backlog at the end of the period. */
  backlog: number;
  /** True if the level is counted from messages sent and taken, and false if it comes from what the callee reports. */
  counted: boolean;
}

/** Assumes that each period's arrivals are evenly spread, and that each arrival waits for the mean time. */
const estimateWaiting = (periods: LayerPeriod[], time: number): number =>
  total(periods, (period) => {
    const { t, seconds, places, totals } = period;
    if (t >= time || totals.admitted === 0) return 0;
    const leftBefore = time - places.waiting / 1000 / totals.admitted;
    return totals.admitted * Math.min(1, Math.max(0, (periodEnd(period) - leftBefore) / (1000 * seconds)));
  });

/** Counts the work that the callee finished, even if its caller had already given up. */
export const countServed = ({ flow }: LayerPeriod): number => flow.succeeded + flow.finishedLate;

/** Works out a queue from what a layer's callee reports. Returns an empty list if it reports no depth and no wait. */
export function estimateQueueLevels({ periods }: LayerHistory): QueueLevel[] {
  if (!periods.some(({ places }) => places.queueReports + places.waiting > 0)) return [];
  let backlog = 0;
  return periods.map((period) => {
    const { t, seconds, flow, places, totals } = period;
    const before = backlog;
    if (totals.attempts > 0)
      backlog = places.queueReports
        ? places.queueDepth / places.queueReports
        : estimateWaiting(periods, t + 1000 * seconds);
    // Once callers give up, an attempt that seems admitted may have been dropped. Only finished work was surely taken.
    const taken =
      flow.finishedLate > flow.succeeded ? countServed(period) : Math.max(0, totals.admitted - (backlog - before));
    return { t, seconds, arrived: totals.admitted, resent: 0, taken, backlog, counted: false };
  });
}

function countMessages(senders: LayerHistory[], times: Period[]): QueueLevel[] {
  let backlog = 0;
  return times.map(({ t, seconds }, at) => {
    const flows = senders.map(({ periods }) => (periods[at] as LayerPeriod).flow);
    const [arrived, taken] = [total(flows, (flow) => flow.enqueued), total(flows, (flow) => flow.dequeued)];
    backlog = Math.max(0, backlog + arrived - taken);
    return { t, seconds, arrived, resent: 0, taken, backlog, counted: true };
  });
}

/** Counts the retries that were sent after the oldest of the first messages that still wait at `last`. */
function countRetriesInLine(first: QueueLevel[], retries: QueueLevel[], last: number): number {
  let inLine = 0;
  for (let at = last, left = (first[last] as QueueLevel).backlog; left > 0 && at >= 0; at--) {
    const { arrived } = first[at] as QueueLevel;
    inLine += (retries[at] as QueueLevel).arrived * Math.min(1, left / arrived);
    left -= arrived;
  }
  return inLine;
}

/**
 * Counts a queue from the messages sent and taken. A retry can ask to be delayed. If later messages have overtaken it,
 * it waits for its time and not for a worker, so it is not backlog.
 */
export function countQueueLevels(senders: LayerHistory[], retrying: LayerHistory[]): QueueLevel[] {
  const { periods } = senders[0] as LayerHistory;
  const [first, retries] = [countMessages(senders, periods), countMessages(retrying, periods)];
  return first.map((level, at) => {
    const { arrived, taken, backlog } = retries[at] as QueueLevel;
    return {
      ...level,
      arrived: level.arrived + arrived,
      resent: arrived,
      taken: level.taken + taken,
      backlog: level.backlog + (backlog && Math.min(backlog, countRetriesInLine(first, retries, at))),
    };
  });
}
