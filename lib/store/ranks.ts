import type { Rank, Sort } from "./store";

/** 1 for a list that runs from the greatest down, else -1. */
export const directionOf = (sort: Sort): number => (sort === "oldest" ? -1 : 1);

/** Negative when `a` comes first. */
export const inOrderOf =
  (sort: Sort) =>
  ({ rank: a }: { rank: Rank }, { rank: b }: { rank: Rank }): number =>
    directionOf(sort) * (b[0] - a[0] || b[1] - a[1] || b[2] - a[2]);
