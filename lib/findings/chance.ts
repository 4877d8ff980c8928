// Tells a real difference between two shares from one that chance could give.
import { sum } from "../collections";

/** The cases in one period, and the total that they were counted out of. */
export type ShareCounts = [hits: number, outOf: number];

export const sumShareCounts = (periods: ShareCounts[]): ShareCounts => [
  sum(periods.map(([hits]) => hits)),
  sum(periods.map(([, outOf]) => outOf)),
];

export function computeShare(periods: ShareCounts[]): number {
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
function measureDispersion(runs: ShareCounts[][]): number {
  const share = computeShare(runs.flat());
  const squares = runs.flatMap((run) => {
    const active = run.filter(([, outOf]) => outOf > 0);
    return active.slice(1).map(([hits, outOf], at) => {
      const [earlierHits, earlierOutOf] = active[at] as ShareCounts;
      return (hits / outOf - earlierHits / earlierOutOf) ** 2 / (1 / outOf + 1 / earlierOutOf);
    });
  });
  return Math.max(1, sum(squares) / (squares.length * share * (1 - share) || 1));
}

/**
 * Measures how far apart the shares of two runs of periods are, in standard deviations of chance. This is the square
 * root of the G-test's statistic, divided by the dispersion.
 */
export function measureDifference(a: ShareCounts[], b: ShareCounts[]): number {
  const statistic = 2 * (computeLogLikelihood(a) + computeLogLikelihood(b) - computeLogLikelihood([...a, ...b]));
  return Math.sqrt(Math.max(0, statistic) / measureDispersion([a, b]));
}
