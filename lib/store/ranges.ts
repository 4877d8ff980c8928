// Lists of ranges that are in order and do not overlap.
import type { Range } from "./store";

/** The first that ends after `time`. */
function firstAfter(ranges: Range[], time: number): number {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ranges[middle] as Range).to > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const overlaps = (ranges: Range[], { from, to }: Range): boolean =>
  (ranges[firstAfter(ranges, from)]?.from ?? Infinity) < to;

export const contains = (ranges: Range[], time: number): boolean =>
  (ranges[firstAfter(ranges, time)]?.from ?? Infinity) <= time;

export const clippedTo = (ranges: Range[], { from, to }: Range): Range[] =>
  ranges
    .map((each) => ({ from: Math.max(from, each.from), to: Math.min(to, each.to) }))
    .filter((each) => each.from < each.to);
