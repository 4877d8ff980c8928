import type { NamedLayer } from "../format";
import { FLOW } from "../ledger/measures/aggregates";
import { readColumns } from "../ledger/measures/sum-table";
import { dividesLoad, selectAllLoad } from "../queries/core/all-load";
import { queryExtent } from "../queries/core/extent";
import { keepOnly, narrowByLayer } from "../queries/core/followed-layers";
import { EXPORT_DELAY_MS } from "../queries/core/horizons";
import { queryAggregatesByStep, resolveLayerId, type Selection } from "../queries/core/selection";
import { querySeries, readFlow } from "../queries/core/series";
import { chooseStep } from "../queries/core/window";
import { nameLayers } from "../queries/layers/layer-callees";
import type { LedgerContext } from "../queries/operations/find";
import { sampleOperations } from "../queries/operations/sample";
import type { Store } from "../store/store";
import { type ChainLayer, chooseChain } from "./chain";
import type { Grid } from "./grid";
import type { Model, ModelRun } from "./model";
import { seedModel } from "./seed";

const SAMPLE_SIZE = 1500;
/** The operations from just before the window show what was waiting and being worked on when it started. */
const LEAD = { ms: 15_000, sample: { slices: 15, each: 8 } };

export interface SeededModel {
  /** When the model's first step starts, in epoch milliseconds. */
  from: number;
  model: Model;
  measured: Pick<ModelRun, "attempts" | "useful">;
  /** How many operations the model's layers were estimated from. */
  sample: number;
  /** True if a filter was left out, because the model needs all the load. */
  exceedsFilter: boolean;
  /** True if the load was scaled up from sampled spans. */
  isEstimated: boolean;
}

/** Counts the attempts that each layer's callee finished in each step. A message counts when it is taken. */
async function queryServed(store: Store, window: Selection, grid: Grid, chain: ChainLayer[]): Promise<number[][]> {
  const stringIds: number[] = [];
  for (const { layer } of chain) stringIds.push((await resolveLayerId(store, { layer })) as number);
  const byStep = await queryAggregatesByStep(
    store,
    window,
    grid.stepMs,
    ["layerFlow"],
    narrowByLayer(keepOnly(stringIds)),
  );
  return chain.map(({ queued }, at) =>
    Array.from({ length: grid.steps }, (_, step) => {
      const row = byStep.get(grid.from + step * grid.stepMs)?.layerFlow.peek(stringIds[at] as number);
      if (!row) return 0;
      const { dequeued, finishedLate } = readColumns(row, FLOW);
      const { succeeded, failed } = readFlow(row).attemptOutcomes;
      return queued ? dequeued : succeeded + failed + finishedLate;
    }),
  );
}

/** Builds a model of all the load in a window. Returns null if the window has no attempts. */
export async function queryModel(
  ledger: LedgerContext,
  selection: Selection,
  now: number,
): Promise<SeededModel | null> {
  const chosen = selectAllLoad(selection);
  const extent = await queryExtent(ledger.store, {
    from: chosen.from,
    to: Math.min(chosen.to ?? Infinity, now - EXPORT_DELAY_MS),
  });
  if (!extent) return null;
  const stepMs = chooseStep(extent.to - extent.from);
  const from = Math.floor(extent.from / stepMs) * stepMs;
  const steps = Math.max(1, Math.floor((extent.to - from) / stepMs));
  const window = { ...chosen, from, to: from + steps * stepMs };
  const points = new Map((await querySeries(ledger.store, window, stepMs)).points.map((point) => [point.t, point]));
  const readRates = (measure: "demand" | "attempts" | "useful"): number[] =>
    Array.from({ length: steps }, (_, step) => (1000 * (points.get(from + step * stepMs)?.[measure] ?? 0)) / stepMs);
  const sample = await sampleOperations(ledger, window, { slices: steps, each: Math.ceil(SAMPLE_SIZE / steps) }, now);
  if (sample.length === 0) return null;
  sample.unshift(...(await sampleOperations(ledger, { ...window, from: from - LEAD.ms, to: from }, LEAD.sample, now)));
  const [grid, chain] = [{ from, stepMs, steps }, chooseChain(sample)];
  const seeded = seedModel(
    grid,
    readRates("demand"),
    sample,
    chain,
    await queryServed(ledger.store, window, grid, chain),
  );
  const named = await nameLayers(ledger.store, window, seeded.layers);
  const model = { ...seeded, layers: seeded.layers.map((layer, at) => ({ ...(named[at] as NamedLayer), ...layer })) };
  return model.layers.length
    ? {
        from,
        model,
        measured: { attempts: readRates("attempts"), useful: readRates("useful") },
        sample: sample.length,
        exceedsFilter: dividesLoad(selection),
        isEstimated: Boolean(selection.estimated) && sample.some(({ weight }) => weight !== null),
      }
    : null;
}
