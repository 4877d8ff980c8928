import { extent } from "../queries/extent";
import type { Books } from "../queries/find";
import { EXPORT_DELAY_MS } from "../queries/horizons";
import { sampleOf } from "../queries/sample";
import type { Selection } from "../queries/selection";
import { series } from "../queries/series";
import { stepFor } from "../queries/window";
import type { Model, Run } from "./model";
import { modelOf } from "./seed";

const SAMPLE = 1500;

export interface Seeded {
  /** When its first step starts. */
  from: number;
  model: Model;
  measured: Pick<Run, "attempts" | "useful">;
  /** How many operations its layers were read from. */
  sample: number;
}

/** A model of what happened in a window, or null if nothing did. */
export async function seededModel(books: Books, selection: Selection, now: number): Promise<Seeded | null> {
  const chosen = { ...selection, layer: undefined };
  const data = await extent(books.store, {
    from: chosen.from,
    to: Math.min(chosen.to ?? Infinity, now - EXPORT_DELAY_MS),
  });
  if (!data) return null;
  const stepMs = stepFor(data.to - data.from);
  const from = Math.floor(data.from / stepMs) * stepMs;
  const steps = Math.max(1, Math.floor((data.to - from) / stepMs));
  const window = { ...chosen, from, to: from + steps * stepMs };
  const points = new Map((await series(books.store, window, stepMs)).points.map((point) => [point.t, point]));
  const ratesOf = (measure: "demand" | "attempts" | "useful"): number[] =>
    Array.from({ length: steps }, (_, step) => (1000 * (points.get(from + step * stepMs)?.[measure] ?? 0)) / stepMs);
  const sample = await sampleOf(books, window, { slices: steps, each: Math.ceil(SAMPLE / steps) }, now);
  const model = modelOf({ from, stepMs, steps }, ratesOf("demand"), sample);
  return model.layers.length
    ? { from, model, measured: { attempts: ratesOf("attempts"), useful: ratesOf("useful") }, sample: sample.length }
    : null;
}
