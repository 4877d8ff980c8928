import { FLOW } from "../ledger/tally";
import type { Store } from "../store/store";
import { type AttemptCounts, attemptCountsOf } from "./counts";
import { extent } from "./extent";
import { lensOf } from "./lens";
import { resolutionOf, stepWithin } from "./resolution";
import { type Selection, talliesByStep } from "./selection";
import { stepFor } from "./window";

export interface Flow extends AttemptCounts {
  demand: number;
  useful: number;
}

export interface Series {
  stepMs: number;
  points: (Flow & { t: number })[];
}

export const flowOf = (row: number[]): Flow => ({
  demand: row[FLOW.demand] as number,
  ...attemptCountsOf(row, FLOW.attemptOutcomes),
  useful: row[FLOW.useful] as number,
});

/** Demand where the operation started, an attempt where it started, and a useful result where it completed. */
export async function series(store: Store, selection: Selection, step?: number): Promise<Series> {
  const data = step === undefined ? await extent(store, selection) : undefined;
  const wanted = step ?? stepFor((selection.to ?? data?.to ?? 0) - (selection.from ?? data?.from ?? 0));
  const stepMs = stepWithin(await resolutionOf(store, selection), wanted);
  const lens = await lensOf(store, selection);
  const tallies = await talliesByStep(store, lens.selection, stepMs, [lens.parts.flow], lens.narrowing);
  const points = Array.from(tallies, ([t, tally]) => ({ t, ...flowOf(lens.flow(tally)) }));
  return { stepMs, points: points.filter(({ demand, attempts, useful }) => demand + attempts + useful > 0) };
}
