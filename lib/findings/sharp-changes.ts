// Measures how sharply a period differs from its neighbour, which decides where long periods are split.

import type { Aggregates } from "../ledger/measures/aggregates";
import { MEMBER, PLACES } from "../ledger/measures/aggregates";
import type { SumTable } from "../ledger/measures/sum-table";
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

/** Times drift with the load, so a mean must change by this factor. */
const LEAST_TIMES = 1.15;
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

function compareTimes(own: SumTable, other: SumTable, key: number, columns: TimeColumns, seconds: number): number {
  const [count, otherCount] = [own.valueAt(key, columns.count), other.valueAt(key, columns.count)];
  if (count === 0 || otherCount === 0) return 0;
  const readMeans = (column: number): [number, number] => [
    own.valueAt(key, column) / count,
    other.valueAt(key, column) / otherCount,
  ];
  const times = readMeans(columns.time);
  const [quicker, slower] = [Math.min(...times), Math.max(...times)];
  if (slower < LEAST_TIMES * quicker || (slower - quicker) * seconds < LEAST_ADDED) return 0;
  const [[log, otherLog], [square, otherSquare]] = [readMeans(columns.logs), readMeans(columns.squares)];
  // A short slowdown widens the spread of its own period, so chance is judged by the steadier period.
  const variance = Math.max(LEAST_VARIANCE, Math.min(square - log ** 2, otherSquare - otherLog ** 2));
  return Math.abs(log - otherLog) / Math.sqrt(variance * (1 / count + 1 / otherCount));
}

/**
 * Returns the largest difference in standard deviations of chance. It looks at the counts of the whole, the losses and
 * times of each of `names`, and the times of each layer.
 */
export function measureChange(period: ComparedPeriod, neighbour: ComparedPeriod, names: number[]): number {
  const { seconds, totals, aggregates: own } = period;
  const [scale, other] = [seconds / neighbour.seconds, neighbour.aggregates];
  const countNotUseful = ({ members }: typeof own, key: number): number =>
    members.valueAt(key, MEMBER.demand) - members.valueAt(key, MEMBER.useful);
  let largest = Math.max(...WATCHED_COUNTS.map((read) => compareCounts(read(totals), read(neighbour.totals), scale)));
  for (const key of names)
    largest = Math.max(
      largest,
      compareCounts(countNotUseful(own, key), countNotUseful(other, key), scale),
      compareTimes(own.members, other.members, key, NAME_TIMES, seconds),
    );
  for (const key of own.places.keys)
    for (const columns of LAYER_TIMES)
      largest = Math.max(largest, compareTimes(own.places, other.places, key, columns, seconds));
  return largest;
}
