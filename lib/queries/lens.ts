import { COARSE, FINE, type Percentiles } from "../ledger/histogram";
import type { Sheet } from "../ledger/sheet";
import { BINS, type Part, SPREAD, type Tally } from "../ledger/tally";
import type { Store } from "../store/store";
import { byLayer, keeping } from "./few-layers";
import type { Narrowing } from "./narrow-sheets";
import { layerTermOf, type Selection } from "./selection";

/**
 * Where the measures of a selection are found in a tally. Filtered by layer, they are that layer's rows
 * in a tally of all layers, which is far quicker than adding up the operations that crossed it.
 */
export interface Lens {
  /** What to add up. */
  selection: Selection;
  /** The term of the selected layer, if any. */
  layer: number | undefined;
  /** Leaves out all other layers, if one is selected. */
  narrowing: Narrowing;
  parts: Record<"totals" | "flow" | "times", Part>;
  totals(tally: Tally<never>): number[];
  flow(tally: Tally<never>): number[];
  timeToUseful(tally: Tally<never>): Percentiles;
}

/** Gives any layer's percentiles of the distribution whose bins start at `place` in SPREAD. */
export function spreadsOf(sheet: Sheet, place: number): (layer: number) => Percentiles {
  const counts = new Map<number, [bin: number, count: number][]>();
  sheet.visit((key, start) => {
    const [layer, bin] = [Math.floor(key / SPREAD.width), (key % SPREAD.width) - place];
    if (bin < 0 || bin >= BINS) return;
    if (!counts.has(layer)) counts.set(layer, []);
    counts.get(layer)?.push([bin, sheet.values[start] as number]);
  });
  return (layer) => COARSE.percentilesOf(counts.get(layer) ?? []);
}

export function lensOn(selection: Selection, layer?: number): Lens {
  const parts: Lens["parts"] =
    layer === undefined
      ? { totals: "totals", flow: "flow", times: "times" }
      : { totals: "layers", flow: "layerFlow", times: "spreads" };
  const sheet = (tally: Tally<never>, which: keyof Lens["parts"]): Sheet => tally[parts[which]] as Sheet;
  return {
    selection: { ...selection, layer: undefined },
    layer,
    narrowing: layer === undefined ? {} : byLayer(keeping([layer])),
    parts,
    totals: (tally) => sheet(tally, "totals").peek(layer ?? 0),
    flow: (tally) => sheet(tally, "flow").peek(layer ?? 0),
    timeToUseful: (tally) =>
      layer === undefined
        ? FINE.percentilesOf(sheet(tally, "times").rows.map(([bin, [count = 0]]) => [bin, count]))
        : spreadsOf(sheet(tally, "times"), SPREAD.useful)(layer),
  };
}

export const lensOf = async (store: Store, selection: Selection): Promise<Lens> =>
  lensOn(selection, await layerTermOf(store, selection));
