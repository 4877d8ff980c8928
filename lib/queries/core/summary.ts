import { sum } from "../../collections";
import { OPERATION_OUTCOMES, type OperationOutcome } from "../../ledger/facts/outcomes";
import { type Aggregates, TOTALS } from "../../ledger/measures/aggregates";
import type { Percentiles } from "../../ledger/measures/histogram";
import { readColumns } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { type AttemptCounts, nameColumns, ratio, readAttemptCounts, toCost } from "./counts";
import type { EstimateBasis } from "./estimates";
import { amplification, costPerUseful } from "./figures";
import { type LayerView, resolveLayerView } from "./layer-view";
import { queryAggregates, type Selection, toMillis } from "./selection";

export interface Totals extends AttemptCounts {
  demand: number;
  inferred: number;
  steps: number;
  amplification: number | null;
  /**
   * Attempts that their own caller repeated. This leaves out attempts that were repeated because a layer above retried.
   */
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
  /** Useful operations whose answer was a 404, a 401 or the like. */
  clientErrors: number;
  /** Operations whose caller hung up before the answer. */
  hangUps: number;
  /** Useful operations with a slow answer where no span shows whether the caller was still waiting. */
  unconfirmed: number;
  /** Operations with a span whose parent has not been received. */
  missingParents: number;
  /** Operations that a sampler kept out of a larger number, at a known rate. */
  sampled: number;
  /**
   * The estimated counts without sampling. Null unless some operations were sampled, and each of them is in a single
   * trace.
   */
  estimates: { demand: number; attempts: number } | null;
  /** This is set only if the counts here are themselves estimates. */
  estimatedFrom?: EstimateBasis;
  outcomes: Record<OperationOutcome, number>;
  cost: { total: number; perAttempt: number | null; perUseful: number | null; pricedShare: number | null };
}

export interface Summary extends Totals {
  timeToUsefulMs: Percentiles;
}

export function readTotals(row: number[]): Totals {
  const values = readColumns(row, TOTALS);
  const outcomes = nameColumns(row, TOTALS.outcomes, OPERATION_OUTCOMES);
  const { attempts, admitted, attemptOutcomes } = readAttemptCounts(row, TOTALS.attemptOutcomes);
  const total = toCost(values.cost);
  const demand = sum(Object.values(outcomes));
  const estimate = (count: number, thousandthsUnseen: number): number =>
    values.unseen ? count : Math.round(count + thousandthsUnseen / 1000);
  return {
    demand,
    inferred: values.inferred,
    attempts,
    steps: values.steps,
    admitted,
    amplification: amplification({ attempts, steps: values.steps }),
    retries: values.retries,
    timeouts: values.timeouts,
    exhausted: values.exhausted,
    retryDelayMs: ratio(toMillis(values.backoff), values.retries),
    workMs: toMillis(values.work),
    wastedMs: toMillis(values.waste),
    afterDeadlineMs: toMillis(values.afterDeadline),
    duplicateEffects: values.duplicateEffects,
    possibleDuplicates: values.possibleDuplicates,
    conflicts: values.conflicts,
    degraded: values.degraded,
    clientErrors: values.clientErrors,
    hangUps: values.hangUps,
    unconfirmed: values.unconfirmed,
    missingParents: values.missingParents,
    sampled: values.sampled,
    estimates:
      values.sampled && !values.unweighable
        ? { demand: estimate(demand, values.unseenDemand), attempts: estimate(attempts, values.unseenAttempts) }
        : null,
    estimatedFrom: values.unseen
      ? { arrived: demand - values.unseen, variance: values.variance, inSeveralTraces: values.unweighable }
      : undefined,
    outcomes,
    attemptOutcomes,
    cost: {
      total,
      perAttempt: ratio(total, attempts),
      perUseful: costPerUseful(total, outcomes.useful),
      pricedShare: ratio(values.priced, attempts),
    },
  };
}

export const summarise = (layerView: LayerView, aggregates: Aggregates<never>): Summary => ({
  ...readTotals(layerView.totals(aggregates)),
  timeToUsefulMs: layerView.timeToUseful(aggregates),
});

/** Sums up the operations that started in the window, with all their attempts. */
export async function querySummary(store: Store, selection: Selection): Promise<Summary> {
  const layerView = await resolveLayerView(store, selection);
  return summarise(
    layerView,
    await queryAggregates(
      store,
      layerView.selection,
      [layerView.parts.totals, layerView.parts.times],
      layerView.narrowing,
    ),
  );
}

/** Returns a summary without the time to a useful result, which is quicker to read. */
export async function queryTotals(store: Store, selection: Selection): Promise<Totals> {
  const view = await resolveLayerView(store, selection);
  return readTotals(view.totals(await queryAggregates(store, view.selection, [view.parts.totals], view.narrowing)));
}
