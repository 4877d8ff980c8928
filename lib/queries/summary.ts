import { type Percentiles, percentilesOf } from "../ledger/histogram";
import { OPERATION_OUTCOMES, type OperationOutcome } from "../ledger/outcomes";
import { valuesOf } from "../ledger/sheet";
import { type Tally, TOTALS } from "../ledger/tally";
import type { Store } from "../store/store";
import { type AttemptCounts, attemptCountsOf, costOf, named, ratio, sum } from "./counts";
import { millis, type Selection, tallyOf } from "./selection";

export interface Summary extends AttemptCounts {
  demand: number;
  inferred: number;
  steps: number;
  amplification: number | null;
  workMs: number;
  afterDeadlineMs: number;
  duplicateEffects: number;
  possibleDuplicates: number;
  conflicts: number;
  degraded: number;
  outcomes: Record<OperationOutcome, number>;
  cost: { total: number; perAttempt: number | null; perUseful: number | null; pricedShare: number | null };
  timeToUsefulMs: Percentiles;
}

export function summaryOfTally({ totals, times }: Tally<"totals" | "times">): Summary {
  const row = totals.row(0);
  const values = valuesOf(row, TOTALS);
  const outcomes = named(row, TOTALS.outcomes, OPERATION_OUTCOMES);
  const { attempts, admitted, attemptOutcomes } = attemptCountsOf(row, TOTALS.attemptOutcomes);
  const total = costOf(values.cost);
  return {
    demand: sum(Object.values(outcomes)),
    inferred: values.inferred,
    attempts,
    steps: values.steps,
    admitted,
    amplification: ratio(attempts, values.steps),
    workMs: millis(values.work),
    afterDeadlineMs: millis(values.afterDeadline),
    duplicateEffects: values.duplicateEffects,
    possibleDuplicates: values.possibleDuplicates,
    conflicts: values.conflicts,
    degraded: values.degraded,
    outcomes,
    attemptOutcomes,
    cost: {
      total,
      perAttempt: ratio(total, attempts),
      perUseful: ratio(total, outcomes.useful),
      pricedShare: ratio(values.priced, attempts),
    },
    timeToUsefulMs: percentilesOf(Array.from(times.rows, ([bin, [count]]) => [bin, count as number])),
  };
}

/** The operations that started in the window, with all their attempts. */
export const summary = async (store: Store, selection: Selection): Promise<Summary> =>
  summaryOfTally(await tallyOf(store, selection, ["totals", "times"]));
