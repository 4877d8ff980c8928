// Functions on lists of ranges. Unless a function says otherwise, a list must be in order and must not overlap.

/** A range includes `from` and excludes `to`. */
export interface Range {
  from: number;
  to: number;
}

/** Returns the index of the first range that ends after `time`. */
function findFirstAfter(ranges: Range[], time: number): number {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ranges[middle] as Range).to > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const overlaps = (ranges: Range[], { from, to }: Range): boolean =>
  (ranges[findFirstAfter(ranges, from)]?.from ?? Infinity) < to;

export const contains = (ranges: Range[], time: number): boolean =>
  (ranges[findFirstAfter(ranges, time)]?.from ?? Infinity) <= time;

export const clipRanges = (ranges: Range[], { from, to }: Range): Range[] =>
  ranges
    .map((each) => ({ from: Math.max(from, each.from), to: Math.min(to, each.to) }))
    .filter((each) => each.from < each.to);

/** Accepts ranges in any order. Sorts them, and joins the ranges that overlap or touch. */
export function joinRanges(ranges: Range[]): Range[] {
  const joined: Range[] = [];
  for (const { from, to } of ranges.toSorted((a, b) => a.from - b.from)) {
    const last = joined.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else joined.push({ from, to });
  }
  return joined;
}

/** Returns the parts of `ranges` that are in none of `holes`. */
export const subtractRanges = (ranges: Range[], holes: Range[]): Range[] =>
  holes.reduce(
    (left, hole) => [
      ...clipRanges(left, { from: 0, to: hole.from }),
      ...clipRanges(left, { from: hole.to, to: Infinity }),
    ],
    ranges,
  );
