// Lists of ranges that are in order and do not overlap.

/** From `from` up to, but not including, `to`. */
export interface Range {
  from: number;
  to: number;
}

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

/** Puts any ranges in order, and joins those that overlap or touch. */
export function joinedRanges(ranges: Range[]): Range[] {
  const joined: Range[] = [];
  for (const { from, to } of ranges.toSorted((a, b) => a.from - b.from)) {
    const last = joined.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else joined.push({ from, to });
  }
  return joined;
}

/** The parts of `ranges` that are in none of `holes`. */
export const withoutRanges = (ranges: Range[], holes: Range[]): Range[] =>
  holes.reduce(
    (left, hole) => [
      ...clippedTo(left, { from: 0, to: hole.from }),
      ...clippedTo(left, { from: hole.to, to: Infinity }),
    ],
    ranges,
  );
