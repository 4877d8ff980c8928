import type { LayerHistory, LayerMoment } from "./history";
import { type Period, periodEnd, total } from "./moments";

/** A layer's queue in one period. */
export interface QueueLevel extends Period {
  arrived: number;
  taken: number;
  /** At the period's end. */
  backlog: number;
  /** From messages sent and taken, rather than from what the callee reports. */
  counted: boolean;
}

/** Taking each period's arrivals to be evenly spread, and to wait their mean time. */
const waitingAt = (moments: LayerMoment[], time: number): number =>
  total(moments, (moment) => {
    const { t, seconds, places, totals } = moment;
    if (t >= time || totals.admitted === 0) return 0;
    const leftBefore = time - places.waiting / 1000 / totals.admitted;
    return totals.admitted * Math.min(1, Math.max(0, (periodEnd(moment) - leftBefore) / (1000 * seconds)));
  });

/** Empty unless something shows that the layer has a queue. */
export function estimateQueueLevels({ moments, fed }: LayerHistory): QueueLevel[] {
  const [sent, taken] = [total(moments, ({ flow }) => flow.enqueued), total(moments, ({ flow }) => flow.dequeued)];
  // With hardly a delivery in sight, it is likelier that the consumer sends no spans.
  const counted = sent > 0 && taken >= 0.1 * sent;
  if (fed || (!counted && !moments.some(({ places }) => places.queueReports + places.waiting > 0))) return [];
  let backlog = 0;
  return moments.map(({ t, seconds, flow, places, totals }) => {
    if (counted) {
      backlog = Math.max(0, backlog + flow.enqueued - flow.dequeued);
      return { t, seconds, arrived: flow.enqueued, taken: flow.dequeued, backlog, counted };
    }
    const before = backlog;
    if (totals.attempts > 0)
      backlog = places.queueReports ? places.queueDepth / places.queueReports : waitingAt(moments, t + 1000 * seconds);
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
