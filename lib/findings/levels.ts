import type { LayerHistory, LayerPeriod } from "./history";
import { type Period, periodEnd, total } from "./periods";

/** A layer's queue in one period. */
export interface QueueLevel extends Period {
  arrived: number;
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

/** Returns an empty list unless something shows that the layer has a queue. */
export function estimateQueueLevels({ periods, isFedByQueue }: LayerHistory): QueueLevel[] {
  const [sent, taken] = [total(periods, ({ flow }) => flow.enqueued), total(periods, ({ flow }) => flow.dequeued)];
  // If hardly any delivery is seen, the consumer probably sends no spans.
  const counted = sent > 0 && taken >= 0.1 * sent;
  if (isFedByQueue || (!counted && !periods.some(({ places }) => places.queueReports + places.waiting > 0))) return [];
  let backlog = 0;
  return periods.map(({ t, seconds, flow, places, totals }) => {
    if (counted) {
      backlog = Math.max(0, backlog + flow.enqueued - flow.dequeued);
      return { t, seconds, arrived: flow.enqueued, taken: flow.dequeued, backlog, counted };
    }
    const before = backlog;
    if (totals.attempts > 0)
      backlog = places.queueReports
        ? places.queueDepth / places.queueReports
        : estimateWaiting(periods, t + 1000 * seconds);
    return {
      t,
      seconds,
      arrived: totals.admitted,
      taken: Math.max(0, totals.admitted - (backlog - before)),
      backlog,
      counted,
    };
  });
}
