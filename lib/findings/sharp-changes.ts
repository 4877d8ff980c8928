// Measures how sharply a period differs from its neighbour, which decides where long periods are split.

import type { Aggregates } from "../ledger/measures/aggregates";
import { MEMBER, PLACES } from "../ledger/measures/aggregates";
import type { Totals } from "../queries/core/summary";

interface ComparedPeriod {
  seconds: number;
  totals: Totals;
  aggregates: Aggregates<"places" | "members">;
}

const WATCHED_COUNTS: ((totals: Totals) => number)[] = [
  ({ demand }) => demand,
  ({ retries }) => retries,
  ({ clientErrors }) => clientErrors,
  ({ demand, outcomes }) => demand - outcomes.useful,
];

/** The columns of a count of cases, of their time in microseconds, and of the sums of `toLogTime` and of its square. */
type TimeColumns = Record<"count" | "time" | "logs" | "squares", number>;

const LAYER_TIMES: TimeColumns[] = [
  { count: PLACES.timed, time: PLACES.executing, logs: PLACES.executingLogs, squares: PLACES.executingSquares },
  { count: PLACES.timed, time: PLACES.admission, logs: PLACES.admissionLogs, squares: PLACES.admissionSquares },
];
const NAME_TIMES: TimeColumns = {
  count: MEMBER.timed,
  time: MEMBER.usefulTime,
  logs: MEMBER.usefulLogs,
  squares: MEMBER.usefulSquares,
};

/** Times drift with the load, so the higher of two means must be higher by this share. */
const LEAST_RISE = 0.15;
/** The change of a mean in microseconds, times the period's seconds. 50 ms more for 10 seconds gives this much. */
const LEAST_ADDED = 500_000;
/** In units of `toLogTime`. It keeps times that never vary from making any change look certain. */
const LEAST_VARIANCE = 4;

/** `scale` is how many times longer the count's period is than the neighbour's. */
function compareCounts(count: number, neighbours: number, scale: number): number {
  const expected = scale * neighbours;
  const drift = 0.1 * Math.min(count, expected);
  return (Math.abs(count - expected) - drift) / Math.sqrt(1 + count + Math.max(1, scale) * expected);
}

const readMean = (row: number[], columns: TimeColumns, what: keyof TimeColumns): number =>
  (row[columns[what]] as number) / (row[columns.count] as number);

const readVariance = (row: number[], columns: TimeColumns): number =>
  readMean(row, columns, "squares") - readMean(row, columns, "logs") ** 2;

function compareTimes(own: number[], other: number[], columns: TimeColumns, seconds: number): number {
  const count = own[columns.count] as number;
  const otherCount = other[columns.count] as number;
  if (count === 0 || otherCount === 0) return 0;
  const time = readMean(own, columns, "time");
  const otherTime = readMean(other, columns, "time");
  const added = Math.abs(time - otherTime);
  if (added < LEAST_RISE * Math.min(time, otherTime) || added * seconds < LEAST_ADDED) return 0;
  // A short slowdown widens the spread of its own period, so chance is judged by the steadier period.
  const variance = Math.max(LEAST_VARIANCE, Math.min(readVariance(own, columns), readVariance(other, columns)));
  const difference = Math.abs(readMean(own, columns, "logs") - readMean(other, columns, "logs"));
  return difference / Math.sqrt(variance * (1 / count + 1 / otherCount));
}

const countNotUseful = (row: number[]): number => (row[MEMBER.demand] as number) - (row[MEMBER.useful] as number);

/**
 * Returns the largest difference in standard deviations of chance. It looks at the counts of the whole, the losses and
 * times of each of `names`, and the times of each layer.
 */
export function measureChange(period: ComparedPeriod, neighbour: ComparedPeriod, names: number[]): number {
  const { seconds, totals, aggregates: own } = period;
  const [scale, other] = [seconds / neighbour.seconds, neighbour.aggregates];
  let largest = Math.max(...WATCHED_COUNTS.map((read) => compareCounts(read(totals), read(neighbour.totals), scale)));
  for (const key of names) {
    const row = own.members.peek(key);
    const otherRow = other.members.peek(key);
    largest = Math.max(
      largest,
      compareCounts(countNotUseful(row), countNotUseful(otherRow), scale),
      compareTimes(row, otherRow, NAME_TIMES, seconds),
    );
  }
  for (const [key, row] of own.places.rows) {
    const otherRow = other.places.peek(key);
    for (const columns of LAYER_TIMES) largest = Math.max(largest, compareTimes(row, otherRow, columns, seconds));
  }
  return largest;
}
