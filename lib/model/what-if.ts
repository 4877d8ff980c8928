import type { NamedLayer } from "../format";
import { queryExtent } from "../queries/core/extent";
import { EXPORT_DELAY_MS } from "../queries/core/horizons";
import type { Selection } from "../queries/core/selection";
import { querySeries } from "../queries/core/series";
import { chooseStep } from "../queries/core/window";
import { nameLayers } from "../queries/layers/layer-callees";
import type { LedgerContext } from "../queries/operations/find";
import { sampleOperations } from "../queries/operations/sample";
import type { Model, ModelRun } from "./model";
import { seedModel } from "./seed";

const SAMPLE_SIZE = 1500;

export interface SeededModel {
  /** When the model's first step starts, in epoch milliseconds. */
  from: number;
  model: Model;
  measured: Pick<ModelRun, "attempts" | "useful">;
  /** How many operations the model's layers were estimated from. */
  sample: number;
}

/** Builds a model of what happened in a window. Returns null if the window has no attempts. */
export async function queryModel(
  ledger: LedgerContext,
  selection: Selection,
  now: number,
): Promise<SeededModel | null> {
  const chosen = { ...selection, layer: undefined };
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
  const seeded = seedModel({ from, stepMs, steps }, readRates("demand"), sample);
  const named = await nameLayers(ledger.store, window, seeded.layers);
  const model = { ...seeded, layers: seeded.layers.map((layer, at) => ({ ...(named[at] as NamedLayer), ...layer })) };
  return model.layers.length
    ? { from, model, measured: { attempts: readRates("attempts"), useful: readRates("useful") }, sample: sample.length }
    : null;
}
