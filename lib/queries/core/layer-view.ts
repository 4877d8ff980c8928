import { type AggregatePart, type Aggregates, BINS, SPREAD } from "../../ledger/measures/aggregates";
import { COARSE, FINE, type Percentiles } from "../../ledger/measures/histogram";
import type { SumTable } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { keepOnly, narrowByLayer } from "./followed-layers";
import type { Narrowing } from "./narrow-tables";
import { resolveLayerId, type Selection } from "./selection";

/**
 * Says where in the aggregates to find the measures of a selection. With a layer filter, the measures are that layer's
 * rows in the aggregates of all layers. Reading those rows is far quicker than adding up the operations that crossed
 * the layer.
 */
export interface LayerView {
  /** The selection to add up, which has no layer filter. */
  selection: Selection;
  /** The string id of the selected layer, if there is one. */
  layer: number | undefined;
  /** If a layer is selected, this leaves out all other layers. */
  narrowing: Narrowing;
  parts: Record<"totals" | "flow" | "times", AggregatePart>;
  totals(aggregates: Aggregates<never>): number[];
  flow(aggregates: Aggregates<never>): number[];
  timeToUseful(aggregates: Aggregates<never>): Percentiles;
}

/** Returns a function that reads a layer's percentiles from the distribution whose bins start at `place` in SPREAD. */
export function makePercentileReader(sumTable: SumTable, place: number): (layer: number) => Percentiles {
  const counts = new Map<number, [bin: number, count: number][]>();
  sumTable.visit((key, start) => {
    const [layer, bin] = [Math.floor(key / SPREAD.width), (key % SPREAD.width) - place];
    if (bin < 0 || bin >= BINS) return;
    if (!counts.has(layer)) counts.set(layer, []);
    counts.get(layer)?.push([bin, sumTable.values[start] as number]);
  });
  return (layer) => COARSE.computePercentiles(counts.get(layer) ?? []);
}

export function makeLayerView(selection: Selection, layer?: number): LayerView {
  const parts: LayerView["parts"] =
    layer === undefined
      ? { totals: "totals", flow: "flow", times: "times" }
      : { totals: "layers", flow: "layerFlow", times: "spreads" };
  const sumTable = (aggregates: Aggregates<never>, which: keyof LayerView["parts"]): SumTable =>
    aggregates[parts[which]] as SumTable;
  return {
    selection: { ...selection, layer: undefined },
    layer,
    narrowing: layer === undefined ? {} : narrowByLayer(keepOnly([layer])),
    parts,
    totals: (aggregates) => sumTable(aggregates, "totals").peek(layer ?? 0),
    flow: (aggregates) => sumTable(aggregates, "flow").peek(layer ?? 0),
    timeToUseful: (aggregates) =>
      layer === undefined
        ? FINE.computePercentiles(sumTable(aggregates, "times").rows.map(([bin, [count = 0]]) => [bin, count]))
        : makePercentileReader(sumTable(aggregates, "times"), SPREAD.useful)(layer),
  };
}

export const resolveLayerView = async (store: Store, selection: Selection): Promise<LayerView> =>
  makeLayerView(selection, await resolveLayerId(store, selection));
