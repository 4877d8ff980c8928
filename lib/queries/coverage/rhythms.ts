// Recognises, from their times alone, operations that a timer starts and requests that are renewed like a stream.

interface Interval {
  startedAt: number;
  endedAt: number;
}

/** Fewer operations for each timer than this can be regular by chance. */
export const FEWEST_OPERATIONS = 8;
const MOST_TIMERS = 8;
const SHORTEST_PERIOD_MICROS = 100_000;
const JITTER = 0.05;
/** A restart or a deploy interrupts a timer or a stream, so not every operation has to fit. */
const FITTING_SHARE = 0.8;
const SHORTEST_STREAM_MICROS = 2_000_000;
const LONGEST_RENEWAL_MICROS = 250_000;

export const findMedian = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] as number;

export const mostlyHolds = <T>(items: T[], test: (item: T) => boolean): boolean =>
  items.filter(test).length >= FITTING_SHARE * items.length;

const sortStarts = (intervals: Interval[]): number[] =>
  intervals.map(({ startedAt }) => startedAt).sort((a, b) => a - b);

/** If several replicas run the same timer, each start is one period before the start that many places later. */
export function findPeriod(intervals: Interval[]): { period: number; timers: number } | undefined {
  const starts = sortStarts(intervals);
  for (let timers = 1; timers <= Math.min(MOST_TIMERS, starts.length / FEWEST_OPERATIONS); timers++) {
    const gaps = starts.slice(timers).map((start, at) => start - (starts[at] as number));
    const period = findMedian(gaps);
    if (period >= SHORTEST_PERIOD_MICROS && mostlyHolds(gaps, (gap) => Math.abs(gap - period) <= JITTER * period))
      return { period, timers };
  }
  return undefined;
}

/** Returns how long the requests usually last, if they are long and a new one starts as soon as one ends. */
export function findRenewedDuration(intervals: Interval[]): number | undefined {
  const starts = sortStarts(intervals);
  const [first = 0, last = 0] = [starts[0], starts.at(-1)];
  // A busy route has a start soon after any moment. So "soon" must be short beside the usual time between two starts.
  const soon = Math.min(LONGEST_RENEWAL_MICROS, (last - first) / starts.length / 4);
  const ended = intervals.filter(({ endedAt }) => endedAt <= last);
  if (ended.length < FEWEST_OPERATIONS) return undefined;
  const duration = findMedian(ended.map(({ startedAt, endedAt }) => endedAt - startedAt));
  // A server often ends its span just after it has answered, and so just after the next request has come.
  const isRenewed = ({ endedAt }: Interval): boolean =>
    starts.some((start) => start >= endedAt - soon / 10 && start <= endedAt + soon);
  return duration >= SHORTEST_STREAM_MICROS && mostlyHolds(ended, isRenewed) ? duration : undefined;
}
