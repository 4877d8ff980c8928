import { pairKey, SPREAD, splitPairKey } from "../../ledger/measures/aggregates";
import type { Store } from "../../store/store";
import { LayerRanks } from "../layers/ranks";
import { type Fold, folded, type Narrowing } from "./narrow-tables";
import type { Selection } from "./selection";

/** The row that holds the layers which were not chosen. No term has this number. */
export const OTHER_LAYERS = 0;

/** How many layers a question follows over time. Each costs it memory and time at every step. */
const FOLLOWED = 200;
/** This many of those are the busiest, whatever trouble the rest are in. */
const BUSIEST = 40;

/** Folds every part that is kept by layer. Of the other layers, only the sums are kept. */
export function byLayer(fold: Fold): Narrowing {
  const rows = folded(fold);
  const unlessOther = (layerOf: Fold): Narrowing["traits"] =>
    folded((key) => (fold(layerOf(key)) === OTHER_LAYERS ? pairKey(OTHER_LAYERS, 0) : key));
  return {
    layers: rows,
    layerFlow: rows,
    places: rows,
    traits: unlessOther((key) => splitPairKey(key)[0]),
    spreads: unlessOther((key) => Math.floor(key / SPREAD.width)),
  };
}

export function keeping(stringIds: Iterable<number>): Fold {
  const kept = new Set(stringIds);
  return (stringId) => (kept.has(stringId) ? stringId : OTHER_LAYERS);
}

class TooManyLayers extends Error {}

/** What `ask` gives with every layer kept apart, or undefined as soon as it meets more than `most`. */
export async function ifFewLayers<T>(most: number, ask: (fold: Fold) => Promise<T>): Promise<T | undefined> {
  const seen = new Set<number>();
  let last: number | undefined;
  try {
    return await ask((stringId) => {
      if (stringId !== last && seen.add(stringId).size > most) throw new TooManyLayers();
      last = stringId;
      return stringId;
    });
  } catch (error) {
    if (error instanceof TooManyLayers) return undefined;
    throw error;
  }
}

export interface Followed<T> {
  answer: T;
  /** How many layers in trouble were not followed. */
  missed: number;
}

/**
 * Asks a question about layers over time. Where they are many, it follows the busiest, the worst and those that `including`
 * gives, and the rest are added together. Where they are few, as is usual, the data is read only once.
 */
export async function followingLayers<T extends object>(
  store: Store,
  selection: Selection,
  ask: (fold: Fold) => Promise<T>,
  including: () => Promise<number[]> = async () => [],
): Promise<Followed<T>> {
  const whole = await ifFewLayers(FOLLOWED, ask);
  if (whole) return { answer: whole, missed: 0 };
  const ranks = await LayerRanks.of(store, selection, true);
  const busiest = ranks.busiest(FOLLOWED);
  const ranked = new Set([...busiest.slice(0, BUSIEST), ...ranks.worst(FOLLOWED), ...busiest]);
  const followed = new Set([...[...ranked].slice(0, FOLLOWED), ...(await including())]);
  return {
    answer: await ask(keeping(followed)),
    missed: ranks.stringIds.filter((stringId) => !followed.has(stringId) && ranks.isTroubled(stringId)).length,
  };
}
