import { queryExtent } from "../queries/core/extent";
import { EXPORT_DELAY_MS } from "../queries/core/horizons";
import type { Selection } from "../queries/core/selection";
import { querySeries } from "../queries/core/series";
import { stepFor } from "../queries/core/window";
import type { LedgerContext } from "../queries/operations/find";
import { sampleOperations } from "../queries/operations/sample";
import type { Model, ModelRun } from "./model";
import { seedModel } from "./seed";

const SAMPLE = 1500;

export interface Seeded {
  /** When its first step starts. */
  from: number;
  model: Model;
  measured: Pick<ModelRun, "attempts" | "useful">;
  /** How many operations its layers were read from. */
  sample: number;
}

/** A model of what happened in a window, or null if nothing did. */
export async function seededModel(ledger: LedgerContext, selection: Selection, now: number): Promise<Seeded | null> {
  const chosen = { ...selection, layer: undefined };
  const data = await queryExtent(ledger.store, {
    from: chosen.from,
    to: Math.min(chosen.to ?? Infinity, now - EXPORT_DELAY_MS),
  });
  if (!data) return null;
  const stepMs = stepFor(data.to - data.from);
  const from = Math.floor(data.from / stepMs) * stepMs;
  const steps = Math.max(1, Math.floor((data.to - from) / stepMs));
  const window = { ...chosen, from, to: from + steps * stepMs };
  const points = new Map((await querySeries(ledger.store, window, stepMs)).points.map((point) => [point.t, point]));
  const ratesOf = (measure: "demand" | "attempts" | "useful"): number[] =>
    Array.from({ length: steps }, (_, step) => (1000 * (points.get(from + step * stepMs)?.[measure] ?? 0)) / stepMs);
  const sample = await sampleOperations(ledger, window, { slices: steps, each: Math.ceil(SAMPLE / steps) }, now);
  const model = seedModel({ from, stepMs, steps }, ratesOf("demand"), sample);
  return model.layers.length
    ? { from, model, measured: { attempts: ratesOf("attempts"), useful: ratesOf("useful") }, sample: sample.length }
    : null;
}
