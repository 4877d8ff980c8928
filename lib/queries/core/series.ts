import { FLOW } from "../../ledger/measures/aggregates";
import type { Store } from "../../store/store";
import { type AttemptCounts, readAttemptCounts } from "./counts";
import { queryExtent } from "./extent";
import { resolveLayerView } from "./layer-view";
import { queryAggregatesByStep, type Selection } from "./selection";
import { fitStepToResolution, queryTimeResolution } from "./time-resolution";
import { chooseStep } from "./window";

export interface Flow extends AttemptCounts {
  demand: number;
  useful: number;
}

export interface Series {
  stepMs: number;
  points: (Flow & { t: number })[];
}

export const readFlow = (row: number[]): Flow => ({
  demand: row[FLOW.demand] as number,
  ...readAttemptCounts(row, FLOW.attemptOutcomes),
  useful: row[FLOW.useful] as number,
});

/**
 * Counts demand when the operation started, an attempt when the attempt started, and a useful result when it completed.
 */
export async function querySeries(store: Store, selection: Selection, step?: number): Promise<Series> {
  const data = step === undefined ? await queryExtent(store, selection) : undefined;
  const wanted = step ?? chooseStep((selection.to ?? data?.to ?? 0) - (selection.from ?? data?.from ?? 0));
  const stepMs = fitStepToResolution(await queryTimeResolution(store, selection), wanted);
  const layerView = await resolveLayerView(store, selection);
  const aggregatesByTime = await queryAggregatesByStep(
    store,
    layerView.selection,
    stepMs,
    [layerView.parts.flow],
    layerView.narrowing,
  );
  const points = Array.from(aggregatesByTime, ([t, aggregates]) => ({ t, ...readFlow(layerView.flow(aggregates)) }));
  return { stepMs, points: points.filter(({ demand, attempts, useful }) => demand + attempts + useful > 0) };
}
