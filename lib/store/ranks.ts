import type { Rank, Sort } from "./partition";

/** Returns 1 for a list that puts the greatest value first, and -1 otherwise. */
export const sortDirection = (sort: Sort): number => (sort === "oldest" ? -1 : 1);

/** The comparator returns a negative number when `a` comes first. */
export const rankComparator =
  (sort: Sort) =>
  ({ rank: a }: { rank: Rank }, { rank: b }: { rank: Rank }): number =>
    sortDirection(sort) * (b[0] - a[0] || b[1] - a[1] || b[2] - a[2]);
