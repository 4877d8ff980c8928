import { formatLayer } from "../../format";
import { compareText } from "../../ledger/facts/fact";
import { parseLayerText } from "../../ledger/facts/layer";
import { type AggregatePart, type Aggregates, TOTALS } from "../../ledger/measures/aggregates";
import { sumRows } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import type { ListedValues } from "../core/breakdown";
import { readAttemptCounts } from "../core/counts";
import { keepOnly, narrowByLayer, OTHER_LAYERS, queryIfFewLayers } from "../core/followed-layers";
import { resolveLayerView } from "../core/layer-view";
import type { Fold } from "../core/narrow-tables";
import { queryAggregates, type Selection } from "../core/selection";
import { findStringIds, findStringIdsContaining, loadTexts } from "../core/texts";
import { queryCallees } from "./layer-callees";
import { LayerRanks } from "./ranks";

/** Up to this many layers are all kept apart, and the data is read only once. */
const FEW = 1000;
/** A search by the callee's name covers this many of the busiest layers. A search by `from` or `to` covers them all. */
const SEARCHED_BY_NAME = 2000;

/**
 * A short list holds only the busiest layers. A long list keeps a fifth of its places for the worst of the other
 * layers.
 */
const placesForWorst = (limit: number): number => (limit >= 50 ? Math.floor(limit / 5) : 0);

export interface ListedLayer {
  stringId: number;
  text: string;
  /** The layer's row of totals. */
  row: number[];
}

export interface LayerList {
  /** The layer with the most attempts comes first. */
  listed: ListedLayer[];
  /** How many other layers there are, and their totals added together. */
  other: { count: number; row: number[] } | null;
}

/** `busiest` must hold at least `limit` string ids, or else all the string ids that may be chosen. */
function chooseLayers(busiest: number[], ranks: () => LayerRanks, limit: number): number[] {
  const places = placesForWorst(limit);
  if (busiest.length < limit || places === 0) return busiest.slice(0, limit);
  const sure = new Set(busiest.slice(0, limit - places));
  const worst = ranks().worst(places, (stringId) => !sure.has(stringId));
  return [...new Set([...sure, ...worst, ...busiest.slice(0, limit)])].slice(0, limit);
}

/** Lists every layer that the aggregates keep apart, with the most attempts first. */
export async function listAggregatedLayers(store: Store, { layers }: Aggregates<"layers">): Promise<ListedLayer[]> {
  const rows = layers.rows
    .map(([stringId, row]) => ({ stringId, row, attempts: readAttemptCounts(row, TOTALS.attemptOutcomes).attempts }))
    .filter(({ stringId, attempts }) => stringId !== OTHER_LAYERS && attempts > 0);
  const texts = await loadTexts(
    store,
    rows.map(({ stringId }) => stringId),
  );
  return rows
    .map((each) => ({ ...each, text: texts.get(each.stringId) as string }))
    .sort((a, b) => b.attempts - a.attempts || compareText(a.text, b.text));
}

async function applyLimit(
  store: Store,
  aggregates: Aggregates<"layers">,
  { limit, including = [] }: ListedValues,
): Promise<LayerList> {
  const all = await listAggregatedLayers(store, aggregates);
  const stringIds = all.map(({ stringId }) => stringId);
  const chosen = new Set(chooseLayers(stringIds, () => LayerRanks.ofTotals(aggregates.layers), limit));
  const isListed = ({ stringId, text }: ListedLayer): boolean => chosen.has(stringId) || including.includes(text);
  const rest = all.filter((layer) => !isListed(layer)).map(({ row }) => row);
  return { listed: all.filter(isListed), other: rest.length > 0 ? { count: rest.length, row: sumRows(rest) } : null };
}

async function chooseAmongMany(
  store: Store,
  selection: Selection,
  ranks: LayerRanks,
  { limit, contains }: ListedValues,
): Promise<number[]> {
  if (contains === undefined) return chooseLayers(ranks.busiest(limit), () => ranks, limit);
  const found = await findStringIdsContaining(store, ranks.stringIds, contains, (text) => {
    const layer = parseLayerText(text);
    return formatLayer({ ...layer, callee: layer.to });
  });
  const busiest = Array.from(await loadTexts(store, ranks.busiest(SEARCHED_BY_NAME)), ([stringId, text]) => ({
    stringId,
    text,
  }));
  for (const layer of await queryCallees(store, selection, busiest)) {
    const texts = [formatLayer(layer), ...layer.callees.map(({ name }) => name)];
    if (texts.some((text) => text.toLowerCase().includes(contains.toLowerCase()))) found.add(layer.stringId);
  }
  return ranks.busiest(limit, (stringId) => found.has(stringId));
}

/** Returns the layers that matter most, with aggregates in which `parts` are complete for each of those layers. */
export async function queryLayerList<P extends AggregatePart>(
  store: Store,
  selection: Selection,
  wanted: ListedValues,
  parts: readonly P[],
): Promise<LayerList & { aggregates: Aggregates<P | "layers"> }> {
  const layerView = await resolveLayerView(store, selection);
  const addUp = (fold: Fold): Promise<Aggregates<P | "layers">> =>
    queryAggregates(store, layerView.selection, ["layers", ...parts], narrowByLayer(fold));
  if (layerView.layer !== undefined) {
    const aggregates = await addUp(keepOnly([layerView.layer]));
    return { aggregates, listed: await listAggregatedLayers(store, aggregates), other: null };
  }
  const whole = wanted.contains === undefined ? await queryIfFewLayers(FEW, addUp) : undefined;
  if (whole) return { aggregates: whole, ...(await applyLimit(store, whole, wanted)) };

  const ranks = await LayerRanks.of(store, layerView.selection, false);
  const included = await findStringIds(store, "layer", wanted.including ?? []);
  const aggregates = await addUp(keepOnly([...(await chooseAmongMany(store, selection, ranks, wanted)), ...included]));
  const [listed, row] = [await listAggregatedLayers(store, aggregates), aggregates.layers.peek(OTHER_LAYERS)];
  // A layer may have had its first attempt between the two reads.
  const count = Math.max(1, ranks.stringIds.length - listed.length);
  return { aggregates, listed, other: row.some(Boolean) ? { count, row } : null };
}
