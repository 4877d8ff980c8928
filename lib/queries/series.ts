import { emptyTally, FLOW, type Part, type Tally } from "../ledger/tally";
import { WIDTHS } from "../store/cover";
import type { Store } from "../store/store";
import { type AttemptCounts, attemptCountsOf } from "./counts";
import { extent } from "./extent";
import { BadQuestionError } from "./question";
import { addUp, type Selection } from "./selection";

const MAX_POINTS = 100_000;
const WANTED_POINTS = 180;
const STEPS_MS = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400].map(
  (seconds) => seconds * 1000,
);

export interface Point extends AttemptCounts {
  t: number;
  demand: number;
  useful: number;
}

export interface Series {
  stepMs: number;
  points: Point[];
}

/** A round step that divides a window into no more points than a chart can show. */
export const stepFor = (lengthMs: number): number =>
  STEPS_MS.find((step) => lengthMs / step <= WANTED_POINTS) ??
  Math.ceil(lengthMs / WANTED_POINTS / 86_400_000) * 86_400_000;

/** A tally for each step that has anything in it, by its start, earliest first. */
export async function talliesByStep<P extends Part>(
  store: Store,
  selection: Selection,
  stepMs: number,
  parts: readonly P[],
): Promise<[number, Tally<P>][]> {
  const tallies = new Map<number, Tally<P>>();
  const tallyAt = (time: number): Tally<P> => {
    const t = Math.floor(time / (stepMs * 1000)) * stepMs;
    let tally = tallies.get(t);
    if (!tally) {
      if (tallies.size >= MAX_POINTS)
        throw new BadQuestionError(`that is more than ${MAX_POINTS} points: use a larger step or a shorter window`);
      tally = emptyTally(parts);
      tallies.set(t, tally);
    }
    return tally;
  };
  await addUp(store, selection, { parts, widths: WIDTHS.filter((width) => stepMs % (width * 1000) === 0), tallyAt });
  return [...tallies].sort(([a], [b]) => a - b);
}

export function pointOf(t: number, { flow }: Tally<"flow">): Point {
  const row = flow.row(0);
  return {
    t,
    demand: row[FLOW.demand] as number,
    ...attemptCountsOf(row, FLOW.attemptOutcomes),
    useful: row[FLOW.useful] as number,
  };
}

/** Demand where the operation started, an attempt where it started, and a useful result where it completed. */
export async function series(store: Store, selection: Selection, step?: number): Promise<Series> {
  const data = step === undefined ? await extent(store, selection) : undefined;
  const stepMs = step ?? stepFor((selection.to ?? data?.to ?? 0) - (selection.from ?? data?.from ?? 0));
  const points = (await talliesByStep(store, selection, stepMs, ["flow"])).map(([t, tally]) => pointOf(t, tally));
  return { stepMs, points: points.filter(({ demand, attempts, useful }) => demand + attempts + useful > 0) };
}
