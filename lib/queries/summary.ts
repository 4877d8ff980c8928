import { sum } from "../collections";
import type { Percentiles } from "../ledger/histogram";
import { OPERATION_OUTCOMES, type OperationOutcome } from "../ledger/outcomes";
import { valuesOf } from "../ledger/sheet";
import { type Tally, TOTALS } from "../ledger/tally";
import type { Store } from "../store/store";
import { type AttemptCounts, attemptCountsOf, costOf, named, ratio } from "./counts";
import { type Lens, lensOf } from "./lens";
import { millis, type Selection, tallyOf } from "./selection";

export interface Totals extends AttemptCounts {
  demand: number;
  inferred: number;
  steps: number;
  amplification: number | null;
  /** Attempts that their own caller was repeating, as against those redone because something above them was. */
  retries: number;
  timeouts: number;
  /** Operations that retried and still did not get done. */
  exhausted: number;
  /** The mean wait before a retry. */
  retryDelayMs: number | null;
  workMs: number;
  wastedMs: number;
  afterDeadlineMs: number;
  duplicateEffects: number;
  possibleDuplicates: number;
  conflicts: number;
  degraded: number;
  /** Operations with a span whose parent has not been received. */
  missingParents: number;
  /** Operations that a sampler says it kept from among more. */
  sampled: number;
  /** What there would have been with no sampling. Null unless something was sampled, and all of that in one trace each. */
  estimates: { demand: number; attempts: number } | null;
  outcomes: Record<OperationOutcome, number>;
  cost: { total: number; perAttempt: number | null; perUseful: number | null; pricedShare: number | null };
}

export interface Summary extends Totals {
  timeToUsefulMs: Percentiles;
}

export function totalsOf(row: number[]): Totals {
  const values = valuesOf(row, TOTALS);
  const outcomes = named(row, TOTALS.outcomes, OPERATION_OUTCOMES);
  const { attempts, admitted, attemptOutcomes } = attemptCountsOf(row, TOTALS.attemptOutcomes);
  const total = costOf(values.cost);
  const demand = sum(Object.values(outcomes));
  return {
    demand,
    inferred: values.inferred,
    attempts,
    steps: values.steps,
    admitted,
    amplification: ratio(attempts, values.steps),
    retries: values.retries,
    timeouts: values.timeouts,
    exhausted: values.exhausted,
    retryDelayMs: ratio(millis(values.backoff), values.retries),
    workMs: millis(values.work),
    wastedMs: millis(values.waste),
    afterDeadlineMs: millis(values.afterDeadline),
    duplicateEffects: values.duplicateEffects,
    possibleDuplicates: values.possibleDuplicates,
    conflicts: values.conflicts,
    degraded: values.degraded,
    missingParents: values.missingParents,
    sampled: values.sampled,
    estimates:
      values.sampled && !values.unweighable
        ? {
            demand: Math.round(demand + values.unseenDemand / 1000),
            attempts: Math.round(attempts + values.unseenAttempts / 1000),
          }
        : null,
    outcomes,
    attemptOutcomes,
    cost: {
      total,
      perAttempt: ratio(total, attempts),
      perUseful: ratio(total, outcomes.useful),
      pricedShare: ratio(values.priced, attempts),
    },
  };
}

export const summaryOfTally = (lens: Lens, tally: Tally<never>): Summary => ({
  ...totalsOf(lens.totals(tally)),
  timeToUsefulMs: lens.timeToUseful(tally),
});

/** The operations that started in the window, with all their attempts. */
export async function summary(store: Store, selection: Selection): Promise<Summary> {
  const lens = await lensOf(store, selection);
  return summaryOfTally(
    lens,
    await tallyOf(store, lens.selection, [lens.parts.totals, lens.parts.times], lens.narrowing),
  );
}
