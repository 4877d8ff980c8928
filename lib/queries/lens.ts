import { COARSE, FINE, type Percentiles } from "../ledger/histogram";
import type { Sheet } from "../ledger/sheet";
import { BINS, type Part, SPREAD, type Tally } from "../ledger/tally";
import type { Store } from "../store/store";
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
  parts: Record<"totals" | "flow" | "times", Part>;
  totals(tally: Tally<never>): number[];
  flow(tally: Tally<never>): number[];
  timeToUseful(tally: Tally<never>): Percentiles;
}

/** The percentiles of one of a layer's distributions, whose bins start at `place` in SPREAD. */
export function spreadOf(sheet: Sheet, layer: number, place: number): Percentiles {
  const counts: [number, number][] = [];
  for (let bin = 0; bin < BINS && sheet.size > 0; bin++) {
    const count = sheet.valueAt(layer * SPREAD.width + place + bin, 0);
    if (count) counts.push([bin, count]);
  }
  return COARSE.percentilesOf(counts);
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
    parts,
    totals: (tally) => sheet(tally, "totals").peek(layer ?? 0),
    flow: (tally) => sheet(tally, "flow").peek(layer ?? 0),
    timeToUseful: (tally) =>
      layer === undefined
        ? FINE.percentilesOf(sheet(tally, "times").rows.map(([bin, [count = 0]]) => [bin, count]))
        : spreadOf(sheet(tally, "times"), layer, SPREAD.useful),
  };
}

export const lensOf = async (store: Store, selection: Selection): Promise<Lens> =>
  lensOn(selection, await layerTermOf(store, selection));
