import { amplification, countJudged, sumPeriods, usefulShare } from "../core/figures";
import type { Flow } from "../core/series";
import type { Totals } from "../core/summary";

/** One step of time: its events, and the totals of the operations that started in it. */
export interface TimeStep {
  t: number;
  seconds: number;
  flow: Flow;
  totals: Totals;
}

/** The latest stretch that was clearly worse than the best of the rest. */
export interface Episode<M extends TimeStep> {
  during: M[];
  normal: M[];
  ongoing: boolean;
}

/** Fewer operations than this say too little to be judged by themselves. */
const BLOCK = 20;

interface StepRun<M> {
  moments: M[];
  operations: number;
  amplification: number;
  usefulShare: number | null;
  /** The part of the operations that the useful share is based on. */
  judgedPart: number;
}

function blocksOf<M extends TimeStep>(moments: M[]): StepRun<M>[] {
  // From the end, so that the present is always a whole block.
  const groups: M[][] = [];
  let operations = Infinity;
  for (const moment of moments.toReversed()) {
    if (operations >= BLOCK) {
      groups.unshift([]);
      operations = 0;
    }
    groups[0]?.unshift(moment);
    operations += moment.totals.demand;
  }
  return (operations < BLOCK ? groups.slice(1) : groups).map((group) => {
    const totals = sumPeriods(group);
    return {
      moments: group,
      operations: totals.demand,
      amplification: amplification(totals) ?? 0,
      usefulShare: usefulShare(totals),
      judgedPart: countJudged(totals) / totals.demand,
    };
  });
}

export function latestEpisode<M extends TimeStep>(moments: M[]): Episode<M> | undefined {
  const blocks = blocksOf(moments);
  // Nearly the best, so that normal is still known when most of the time was bad.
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

  // One bad block by itself is a blip, and one good one between bad ones is not a recovery.
  const last = bad.findLastIndex(
    (isBad, at) => isBad && (bad[at - 1] || (blocks[at] as StepRun<M>).operations >= 10 * BLOCK),
  );
  if (last < 0) return undefined;
  let first = last;
  while (bad[first - 1] || bad[first - 2]) first--;
  const good = (from: number, to: number): M[] =>
    blocks.flatMap((block, at) => (at >= from && at < to && !bad[at] ? block.moments : []));
  const normal = [good(0, first), good(last, blocks.length)].find(({ length }) => length > 0);
  const ongoing = bad.slice(-2).includes(true);
  return (
    normal && {
      during: blocks.slice(first, ongoing ? undefined : last + 1).flatMap((block) => block.moments),
      normal,
      ongoing,
    }
  );
}
