// Names the callees of whole layers, from totals.

import { groupBy } from "../../collections";
import type { NamedLayer } from "../../format";
import { type Layer, makeLayer, parseLayerText } from "../../ledger/facts/layer";
import type { Store } from "../../store/store";
import { queryExtent } from "../core/extent";
import { keepOnly, narrowByLayer } from "../core/followed-layers";
import { queryAggregates, resolveLayerId, type Selection } from "../core/selection";
import { loadTraitCounts } from "../core/traits";
import { CALLEE_TRAITS, type Callee, type CalleeTraits, identifyCallee, isIdentified, type LayerEnds } from "./callee";
import { CalleeMemory } from "./callee-memory";

export interface StoredLayer {
  stringId: number;
  text: string;
}

/**
 * Adds the ends and the callee to each layer, from traits that the query has already read. `from` is the start of the
 * query's window. If the window has no start, the latest data is used for callees that sent no span.
 */
export async function addCallees<L extends StoredLayer>(
  store: Store,
  layers: L[],
  traits: (CalleeTraits & { layer: number })[],
  from: number | undefined,
): Promise<(L & Layer & Callee)[]> {
  const byLayer = groupBy(traits, ({ layer }) => layer);
  const memory = new CalleeMemory(store);
  const named = [];
  let at = from;
  for (const each of layers) {
    const layer = parseLayerText(each.text);
    const seen = identifyCallee(layer, byLayer.get(each.stringId) ?? []);
    if (!isIdentified(seen)) at ??= (await queryExtent(store, {}))?.to;
    named.push({ ...each, ...layer, ...(await memory.complete(layer, seen, at)) });
  }
  return named;
}

/** Does what `addCallees` does, for a query that has not read the traits. */
export async function queryCallees<L extends StoredLayer>(
  store: Store,
  selection: Selection,
  layers: L[],
): Promise<(L & Layer & Callee)[]> {
  if (layers.length === 0) return [];
  const narrowing = narrowByLayer(keepOnly(layers.map(({ stringId }) => stringId)));
  const { traits } = await queryAggregates(store, { ...selection, layer: undefined }, ["traits"], narrowing);
  return addCallees(store, layers, await loadTraitCounts(store, traits, [...CALLEE_TRAITS]), selection.from);
}

/** Returns the layers in the same order, each with the name of its callee in the selection's window. */
export async function nameLayers(store: Store, { from, to }: Selection, ends: LayerEnds[]): Promise<NamedLayer[]> {
  const stored = await Promise.all(
    ends.map(async (each) => {
      const layer = makeLayer(each.from, each.to);
      return { text: layer.text, stringId: (await resolveLayerId(store, { layer })) as number };
    }),
  );
  return (await queryCallees(store, { from, to }, stored)).map(toNamedLayer);
}

export const toNamedLayer = ({ from, to, callee }: NamedLayer): NamedLayer => ({ from, to, callee });
