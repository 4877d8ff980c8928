// Tells a real difference between two shares, or two means, from one that chance could give.
import { sum } from "../collections";

/** The cases in one period, and the total that they were counted out of. */
export type ShareCounts = [hits: number, outOf: number];

/** The sum of `toLogTime` over some cases, the number of those cases, and the sum of the squares. */
export type LogTimeSums = [sum: number, count: number, squares: number];
/** Dividing the first number by the second gives a share or a mean. */
export type Sums = ShareCounts | LogTimeSums;

export const sumShareCounts = (periods: Sums[]): ShareCounts => [
  sum(periods.map(([hits]) => hits)),
  sum(periods.map(([, outOf]) => outOf)),
];

export function computeShare(periods: Sums[]): number {
  const [hits, outOf] = sumShareCounts(periods);
  return hits / (outOf || 1);
}

function computeLogLikelihood(periods: ShareCounts[]): number {
  const [hits, outOf] = sumShareCounts(periods);
  return sum([hits, outOf - hits].map((count) => (count > 0 ? count * Math.log(count / outOf) : 0)));
}

/**
 * Returns how many times more the counts vary than independent cases would, which is above 1 when cases come in bursts.
 * Each period is compared with the next, so that a share that rises or falls steadily is not taken for bursts.
 */
function measureDispersion(runs: Sums[][], variance: number): number {
  const squares = runs.flatMap((run) => {
    const active = run.filter(([, outOf]) => outOf > 0);
    return active.slice(1).map(([hits, outOf], at) => {
      const [earlierHits, earlierOutOf] = active[at] as Sums;
      return (hits / outOf - earlierHits / earlierOutOf) ** 2 / (1 / outOf + 1 / earlierOutOf);
    });
  });
  return Math.max(1, sum(squares) / (squares.length * variance || 1));
}

/**
 * Measures how far apart the shares of two runs of periods are, in standard deviations of chance, if all the cases are
 * independent. This is the square root of the G-test's statistic.
 */
export const measurePlainDifference = (a: ShareCounts[], b: ShareCounts[]): number =>
  Math.sqrt(Math.max(0, 2 * (computeLogLikelihood(a) + computeLogLikelihood(b) - computeLogLikelihood([...a, ...b]))));

/** Like `measurePlainDifference`, but allows for cases that come in bursts. */
export function measureDifference(a: ShareCounts[], b: ShareCounts[]): number {
  const share = computeShare([...a, ...b]);
  return measurePlainDifference(a, b) / Math.sqrt(measureDispersion([a, b], share * (1 - share)));
}

/**
 * A few durations can be alike by chance. So their variance is blended with that of this many made-up cases, whose
 * durations vary by a factor of two. The variance is in units of `toLogTime`.
 */
const PRIOR = { cases: 3, variance: 81 };

/** Measures how far apart the typical durations of two runs of periods are, in standard deviations of chance. */
export function measureTimeDifference(a: LogTimeSums[], b: LogTimeSums[]): number {
  const [[sumA, countA], [sumB, countB]] = [sumShareCounts(a), sumShareCounts(b)];
  if (countA === 0 || countB === 0) return 0;
  const squares = sum([...a, ...b].map(([, , each]) => each));
  const spread = Math.max(0, squares - sumA ** 2 / countA - sumB ** 2 / countB);
  const variance = (spread + PRIOR.cases * PRIOR.variance) / (Math.max(0, countA + countB - 2) + PRIOR.cases);
  const error = Math.sqrt(variance * measureDispersion([a, b], variance) * (1 / countA + 1 / countB));
  return Math.abs(sumA / countA - sumB / countB) / error;
}
