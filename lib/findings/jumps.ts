// Finds the runs of periods in which a share or a typical duration was higher than before. Unlike `findEpisodes`, this needs no fixed limit
// and allows any pause between cases, so it suits an operation that is rare and has a usual share of its own.
import { sum } from "../collections";
import {
  computeShare,
  type LogTimeSums,
  measureDifference,
  measurePlainDifference,
  measureTimeDifference,
  type ShareCounts,
  type Sums,
  sumShareCounts,
} from "./chance";

/** Positions in a list of periods. `to` is not included. */
interface PeriodRange {
  from: number;
  to: number;
}

/** The periods from `usualFrom` up to `from` show what the share was before the jump. */
export interface Jump extends PeriodRange {
  usualFrom: number;
}

/** In standard deviations. This is high because every possible start and end is tried, for many operations. */
export const CERTAIN = 5;
/** A jump is over only when the periods after it are this many standard deviations lower. */
const OVER = 3;
const ROUNDS = 3;
const LULL_SECONDS = 20;

/** Returns the run in which the hits exceed `share` by the most. */
function findHighestRun(counts: Sums[], share: number): PeriodRange {
  let best = { from: 0, to: 0, excess: 0 };
  let [from, excess] = [0, 0];
  for (const [at, [hits, outOf]] of counts.entries()) {
    if (excess <= 0) [from, excess] = [at, 0];
    excess += hits - share * outOf;
    if (excess > best.excess) best = { from, to: at + 1, excess };
  }
  return best;
}

const divideAt = <S>(counts: S[], { from, to }: PeriodRange): [inside: S[], outside: S[]] => [
  counts.slice(from, to),
  [...counts.slice(0, from), ...counts.slice(to)],
];

interface JumpSearch<S> {
  all: S[];
  /** The length of each period. */
  periods: { seconds: number }[];
  measure(a: S[], b: S[]): number;
  certain: number;
}

/** Returns a time inside a run when things were nearly as usual for long enough to make the run two jumps. */
function findLull<S extends Sums>(
  { all, periods, measure }: JumpSearch<S>,
  run: PeriodRange,
  usual: number,
): PeriodRange | undefined {
  const inside = all.slice(run.from, run.to);
  const limit = usual + (computeShare(inside) - usual) / 4;
  const lull = findHighestRun(
    inside.map(([hits, outOf]): ShareCounts => [-hits, outOf]),
    -limit,
  );
  const [from, to] = [run.from + lull.from, run.from + lull.to];
  if (from === run.from || to === run.to) return undefined;
  const isLong = sum(periods.slice(from, to).map(({ seconds }) => seconds)) >= LULL_SECONDS;
  return isLong && measure(...divideAt(inside, lull)) >= CERTAIN ? { from, to } : undefined;
}

function search<S extends Sums>(given: JumpSearch<S>, within: PeriodRange = { from: 0, to: given.all.length }): Jump[] {
  const { all, measure, certain } = given;
  const counts = all.slice(within.from, within.to);
  let run = findHighestRun(counts, computeShare(counts));
  // The edges are sharpest when the limit is half way between the share inside the run and the share outside it.
  for (let round = 0; round < ROUNDS; round++) {
    const [inside, outside] = divideAt(counts, run);
    run = findHighestRun(counts, (computeShare(inside) + computeShare(outside)) / 2);
  }
  const [inside, outside] = divideAt(counts, run);
  if (measure(inside, outside) < certain) return [];
  const lull = findLull(given, { from: within.from + run.from, to: within.from + run.to }, computeShare(outside));
  if (lull)
    return [...search(given, { from: within.from, to: lull.to }), ...search(given, { from: lull.from, to: within.to })];

  const isOver = measure(inside, counts.slice(run.to)) >= OVER;
  const [from, to] = [within.from + run.from, isOver ? within.from + run.to : within.to];
  const earlier = search(given, { from: within.from, to: from });
  // An earlier jump that had not ended is the level that this jump began from.
  const usualFrom = earlier.findLast((jump) => jump.to < from)?.to ?? within.from;
  return [...earlier, { usualFrom, from, to }, ...search(given, { from: to, to: within.to })];
}

/** Returns the jumps in a share, earliest first. The caller decides whether a jump is large enough to matter. */
export const findJumps = (all: ShareCounts[], periods: { seconds: number }[]): Jump[] =>
  search({ all, periods, measure: measureDifference, certain: CERTAIN });

/** Returns the jumps in a typical duration, earliest first. */
export const findTimeJumps = (all: LogTimeSums[], periods: { seconds: number }[], certain = CERTAIN): Jump[] =>
  search({ all, periods, measure: measureTimeDifference, certain });

/** Something that has never happened before cannot be a steady rate that was unlucky, so less evidence is enough. */
const CERTAIN_IF_NEW = 3;
const FEWEST_BEFORE_NEW = 10;

/** Returns the earliest period that a chain of cases, with no lull between them, joins to the period `from`. */
function findFirstCase(all: ShareCounts[], periods: { seconds: number }[], from: number): number {
  let first = from;
  for (let at = from - 1, quiet = 0; at >= 0 && quiet < LULL_SECONDS; at--) {
    if ((all[at] as ShareCounts)[0] > 0) [first, quiet] = [at, 0];
    else quiet += (periods[at] as { seconds: number }).seconds;
  }
  return first;
}

/** Like `findJumps`, for cases that are normally absent, such as failures. */
export function findOnsets(all: ShareCounts[], periods: { seconds: number }[]): Jump[] {
  const jumps = findJumps(all, periods);
  if (jumps.length > 0) return jumps;
  const isNew = ({ from }: Jump): boolean => {
    const [hits, outOf] = sumShareCounts(all.slice(0, from));
    return hits <= 1 && outOf >= FEWEST_BEFORE_NEW;
  };
  // A few cases bunch by chance, so the highest run may leave out the first of them.
  return search({ all, periods, measure: measurePlainDifference, certain: CERTAIN_IF_NEW }).flatMap(
    (jump) => [{ ...jump, from: findFirstCase(all, periods, jump.from) }, jump].find(isNew) ?? [],
  );
}
