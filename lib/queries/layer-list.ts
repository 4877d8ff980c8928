import { formatLayer } from "../format";
import { compareText } from "../ledger/fact";
import { layerOfText } from "../ledger/layer";
import { sumOfRows } from "../ledger/sheet";
import { type Part, type Tally, TOTALS } from "../ledger/tally";
import type { Store } from "../store/store";
import type { ListOf } from "./breakdown";
import { attemptCountsOf } from "./counts";
import { byLayer, ifFewLayers, keeping, OTHER_LAYERS } from "./few-layers";
import { LayerRanks } from "./layer-ranks";
import { lensOf } from "./lens";
import type { Fold } from "./narrow-sheets";
import { type Selection, tallyOf } from "./selection";
import { termsContaining, termsNamed, textsOf } from "./texts";

/** Up to this many layers are added up whole, in one reading of the data. */
const FEW = 1000;

/** A short list is of the busiest alone. A long one keeps a fifth of its places for the worst of the rest. */
const placesForWorst = (limit: number): number => (limit >= 50 ? Math.floor(limit / 5) : 0);

export interface ListedLayer {
  term: number;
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
  const worst = ranks().worst(places, (term) => !sure.has(term));
  return [...new Set([...sure, ...worst, ...busiest.slice(0, limit)])].slice(0, limit);
}

/** Every layer that a tally keeps apart, the most attempts first. */
export async function layersIn(store: Store, { layers }: Tally<"layers">): Promise<ListedLayer[]> {
  const rows = layers.rows
    .map(([term, row]) => ({ term, row, attempts: attemptCountsOf(row, TOTALS.attemptOutcomes).attempts }))
    .filter(({ term, attempts }) => term !== OTHER_LAYERS && attempts > 0);
  const texts = await textsOf(
    store,
    rows.map(({ term }) => term),
  );
  return rows
    .map((each) => ({ ...each, text: texts.get(each.term) as string }))
    .sort((a, b) => b.attempts - a.attempts || compareText(a.text, b.text));
}

async function cutShort(store: Store, tally: Tally<"layers">, { limit, including = [] }: ListOf): Promise<LayerList> {
  const all = await layersIn(store, tally);
  const terms = all.map(({ term }) => term);
  const chosen = new Set(chosenFrom(terms, () => LayerRanks.ofTotals(tally.layers), limit));
  const isListed = ({ term, text }: ListedLayer): boolean => chosen.has(term) || including.includes(text);
  const rest = all.filter((layer) => !isListed(layer)).map(({ row }) => row);
  return { listed: all.filter(isListed), other: rest.length > 0 ? { count: rest.length, row: sumOfRows(rest) } : null };
}

async function chosenAmongMany(store: Store, ranks: LayerRanks, { limit, contains }: ListOf): Promise<number[]> {
  if (contains === undefined) return chosenFrom(ranks.busiest(limit), () => ranks, limit);
  const found = await termsContaining(store, ranks.terms, contains, (text) => formatLayer(layerOfText(text)));
  return ranks.busiest(limit, (term) => found.has(term));
}

/** The layers that matter most, with a tally in which `parts` are whole for each of them. */
export async function layerList<P extends Part>(
  store: Store,
  selection: Selection,
  wanted: ListOf,
  parts: readonly P[],
): Promise<LayerList & { tally: Tally<P | "layers"> }> {
  const lens = await lensOf(store, selection);
  const addUp = (fold: Fold): Promise<Tally<P | "layers">> =>
    tallyOf(store, lens.selection, ["layers", ...parts], byLayer(fold));
  if (lens.layer !== undefined) {
    const tally = await addUp(keeping([lens.layer]));
    return { tally, listed: await layersIn(store, tally), other: null };
  }
  const whole = wanted.contains === undefined ? await ifFewLayers(FEW, addUp) : undefined;
  if (whole) return { tally: whole, ...(await cutShort(store, whole, wanted)) };

  const ranks = await LayerRanks.of(store, lens.selection, false);
  const included = await termsNamed(store, "layer", wanted.including ?? []);
  const tally = await addUp(keeping([...(await chosenAmongMany(store, ranks, wanted)), ...included]));
  const [listed, row] = [await layersIn(store, tally), tally.layers.peek(OTHER_LAYERS)];
  // A layer may have had its first attempt between the two readings.
  const count = Math.max(1, ranks.terms.length - listed.length);
  return { tally, listed, other: row.some(Boolean) ? { count, row } : null };
}
