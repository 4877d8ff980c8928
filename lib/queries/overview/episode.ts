// Finds the latest episode: a run of periods with clearly more retries or a clearly lower useful share than normal.
import { amplification, countJudged, sumPeriods, usefulShare } from "../core/figures";
import type { Flow } from "../core/series";
import type { Totals } from "../core/summary";

/** One period, with its events and the totals of the operations that started in it. */
export interface TimeStep {
  t: number;
  seconds: number;
  flow: Flow;
  totals: Totals;
}

/** The periods of an episode, and the normal periods to compare them with. */
export interface Episode<M extends TimeStep> {
  during: M[];
  normal: M[];
  ongoing: boolean;
}

/** Periods are grouped into blocks of at least this many operations, because fewer are too few to judge. */
const BLOCK_OPERATIONS = 20;

interface PeriodBlock<M> {
  periods: M[];
  operations: number;
  amplification: number;
  usefulShare: number | null;
  /** The part of the operations that the useful share is based on. */
  judgedPart: number;
}

function groupIntoBlocks<M extends TimeStep>(periods: M[]): PeriodBlock<M>[] {
  // Grouping starts from the end, so that the latest block is always complete.
  const groups: M[][] = [];
  let operations = Infinity;
  for (const period of periods.toReversed()) {
    if (operations >= BLOCK_OPERATIONS) {
      groups.unshift([]);
      operations = 0;
    }
    groups[0]?.unshift(period);
    operations += period.totals.demand;
  }
  return (operations < BLOCK_OPERATIONS ? groups.slice(1) : groups).map((group) => {
    const totals = sumPeriods(group);
    return {
      periods: group,
      operations: totals.demand,
      amplification: amplification(totals) ?? 0,
      usefulShare: usefulShare(totals),
      judgedPart: countJudged(totals) / totals.demand,
    };
  });
}

export function findLatestEpisode<M extends TimeStep>(periods: M[]): Episode<M> | undefined {
  const blocks = groupIntoBlocks(periods);
  // Normal is taken from nearly the best block, so that it is still known when most of the time was bad.
  const nearlyLeast = (values: number[]): number =>
    values.toSorted((a, b) => a - b)[Math.min(2, Math.floor(values.length / 10))] as number;
  const normalAmplification = nearlyLeast(blocks.map((block) => block.amplification));
  const normalShare = -nearlyLeast(blocks.flatMap((block) => (block.usefulShare === null ? [] : -block.usefulShare)));
  const bad = blocks.map((block) => {
    const noise = 1.5 / Math.sqrt(block.operations);
    // Refusals end at once, while successes wait in the queue. The share of a block that is mostly queued therefore looks
    // too low, so its drop counts only for the part that is judged.
    const drop = block.usefulShare === null ? 0 : (normalShare - block.usefulShare) * block.judgedPart;
    return block.amplification > normalAmplification * (1.15 + noise) || drop > 0.05 + noise;
  });

  // One small bad block alone is not an episode, and one good block between bad blocks is not a recovery.
  const last = bad.findLastIndex(
    (isBad, at) => isBad && (bad[at - 1] || (blocks[at] as PeriodBlock<M>).operations >= 10 * BLOCK_OPERATIONS),
  );
  if (last < 0) return undefined;
  let first = last;
  while (bad[first - 1] || bad[first - 2]) first--;
  const good = (from: number, to: number): M[] =>
    blocks.flatMap((block, at) => (at >= from && at < to && !bad[at] ? block.periods : []));
  const normal = [good(0, first), good(last, blocks.length)].find(({ length }) => length > 0);
  const ongoing = bad.slice(-2).includes(true);
  return (
    normal && {
      during: blocks.slice(first, ongoing ? undefined : last + 1).flatMap((block) => block.periods),
      normal,
      ongoing,
    }
  );
}
