import { FLOW } from "../../ledger/measures/aggregates";
import { readColumns } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { type AttemptCounts, readAttemptCounts } from "./counts";
import { queryExtent } from "./extent";
import { resolveLayerView } from "./layer-view";
import { queryAggregatesByStep, type Selection } from "./selection";
import { fitStepToResolution, queryTimeResolution } from "./time-resolution";
import { perSecond } from "./timeline";
import { chooseStep } from "./window";

export interface Flow extends AttemptCounts {
  demand: number;
  useful: number;
  /**
   * The attempts that were needed, one for each step, and the other attempts. Both are null if some of the time was
   * sealed before they were counted apart.
   */
  steps: number | null;
  extraAttempts: number | null;
}

export interface Series {
  stepMs: number;
  points: (Flow & { t: number })[];
}

export function readFlow(row: number[]): Flow {
  const { demand, useful, steps, extraAttempts } = readColumns(row, FLOW);
  const counts = readAttemptCounts(row, FLOW.attemptOutcomes);
  const isDivided = steps + extraAttempts === counts.attempts;
  return {
    demand,
    ...counts,
    useful,
    steps: isDivided ? steps : null,
    extraAttempts: isDivided ? extraAttempts : null,
  };
}

/** Returns the rates that the charts draw. Each attempt is in one of `steps`, `extraAttempts` and `undividedAttempts`. */
export function toFlowRates(
  { attemptOutcomes, steps, extraAttempts, ...events }: Flow,
  seconds: number,
): Record<string, number | null> {
  return {
    ...perSecond("", events, seconds),
    ...perSecond("attempt.", attemptOutcomes, seconds),
    steps: steps === null ? null : steps / seconds,
    extraAttempts: extraAttempts === null ? null : extraAttempts / seconds,
    undividedAttempts: steps === null ? events.attempts / seconds : 0,
  };
}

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
