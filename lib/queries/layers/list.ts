import { formatLayer } from "../../format";
import { compareText } from "../../ledger/facts/fact";
import { parseLayerText } from "../../ledger/facts/layer";
import { type AggregatePart, type Aggregates, TOTALS } from "../../ledger/measures/aggregates";
import { sumRows } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import type { ListedValues } from "../core/breakdown";
import { readAttemptCounts } from "../core/counts";
import { byLayer, ifFewLayers, keeping, OTHER_LAYERS } from "../core/followed-layers";
import { resolveLayerView } from "../core/layer-view";
import type { Fold } from "../core/narrow-tables";
import { queryAggregates, type Selection } from "../core/selection";
import { loadTexts, stringIdsContaining, stringIdsNamed } from "../core/texts";
import { LayerRanks } from "./ranks";

/** Up to this many layers are added up whole, in one reading of the data. */
const FEW = 1000;

/** A short list is of the busiest alone. A long one keeps a fifth of its places for the worst of the rest. */
const placesForWorst = (limit: number): number => (limit >= 50 ? Math.floor(limit / 5) : 0);

export interface ListedLayer {
  stringId: number;
  text: string;
  /** Its totals. */
  row: number[];
}

export interface LayerList {
  /** The most attempts first. */
  listed: ListedLayer[];
  /** How many other layers there are, and their totals added together. */
  other: { count: number; row: number[] } | null;
}

/** `busiest` has at least `limit` terms, or else all that may be chosen. */
function chosenFrom(busiest: number[], ranks: () => LayerRanks, limit: number): number[] {
  const places = placesForWorst(limit);
  if (busiest.length < limit || places === 0) return busiest.slice(0, limit);
  const sure = new Set(busiest.slice(0, limit - places));
  const worst = ranks().worst(places, (stringId) => !sure.has(stringId));
  return [...new Set([...sure, ...worst, ...busiest.slice(0, limit)])].slice(0, limit);
}

/** Every layer that a tally keeps apart, the most attempts first. */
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

async function cutShort(
  store: Store,
  aggregates: Aggregates<"layers">,
  { limit, including = [] }: ListedValues,
): Promise<LayerList> {
  const all = await listAggregatedLayers(store, aggregates);
  const stringIds = all.map(({ stringId }) => stringId);
  const chosen = new Set(chosenFrom(stringIds, () => LayerRanks.ofTotals(aggregates.layers), limit));
  const isListed = ({ stringId, text }: ListedLayer): boolean => chosen.has(stringId) || including.includes(text);
  const rest = all.filter((layer) => !isListed(layer)).map(({ row }) => row);
  return { listed: all.filter(isListed), other: rest.length > 0 ? { count: rest.length, row: sumRows(rest) } : null };
}

async function chosenAmongMany(store: Store, ranks: LayerRanks, { limit, contains }: ListedValues): Promise<number[]> {
  if (contains === undefined) return chosenFrom(ranks.busiest(limit), () => ranks, limit);
  const found = await stringIdsContaining(store, ranks.stringIds, contains, (text) =>
    formatLayer(parseLayerText(text)),
  );
  return ranks.busiest(limit, (stringId) => found.has(stringId));
}

/** The layers that matter most, with a tally in which `parts` are whole for each of them. */
export async function layerList<P extends AggregatePart>(
  store: Store,
  selection: Selection,
  wanted: ListedValues,
  parts: readonly P[],
): Promise<LayerList & { aggregates: Aggregates<P | "layers"> }> {
  const layerView = await resolveLayerView(store, selection);
  const addUp = (fold: Fold): Promise<Aggregates<P | "layers">> =>
    queryAggregates(store, layerView.selection, ["layers", ...parts], byLayer(fold));
  if (layerView.layer !== undefined) {
    const aggregates = await addUp(keeping([layerView.layer]));
    return { aggregates, listed: await listAggregatedLayers(store, aggregates), other: null };
  }
  const whole = wanted.contains === undefined ? await ifFewLayers(FEW, addUp) : undefined;
  if (whole) return { aggregates: whole, ...(await cutShort(store, whole, wanted)) };

  const ranks = await LayerRanks.of(store, layerView.selection, false);
  const included = await stringIdsNamed(store, "layer", wanted.including ?? []);
  const aggregates = await addUp(keeping([...(await chosenAmongMany(store, ranks, wanted)), ...included]));
  const [listed, row] = [await listAggregatedLayers(store, aggregates), aggregates.layers.peek(OTHER_LAYERS)];
  // A layer may have had its first attempt between the two readings.
  const count = Math.max(1, ranks.stringIds.length - listed.length);
  return { aggregates, listed, other: row.some(Boolean) ? { count, row } : null };
}
