// A query over time cannot keep a row for every layer at every step. This file chooses the layers to keep apart.
import { pairKey, SPREAD, splitPairKey } from "../../ledger/measures/aggregates";
import type { Store } from "../../store/store";
import { LayerRanks } from "../layers/ranks";
import { type Fold, foldRows, type Narrowing } from "./narrow-tables";
import type { Selection } from "./selection";

/** The key of the row that adds up the layers that were not chosen. No string id has this number. */
export const OTHER_LAYERS = 0;

/** How many layers a query follows over time. Each layer costs memory and time at every step. */
const FOLLOWED = 200;
/** This many of the followed layers are the busiest ones, however much trouble the other layers are in. */
const BUSIEST = 40;

/** Applies `fold` to every part that is keyed by layer. For the other layers, only the sums are kept. */
export function narrowByLayer(fold: Fold): Narrowing {
  const rows = foldRows(fold);
  const unlessOther = (layerOf: Fold): Narrowing["traits"] =>
    foldRows((key) => (fold(layerOf(key)) === OTHER_LAYERS ? pairKey(OTHER_LAYERS, 0) : key));
  return {
    layers: rows,
    layerFlow: rows,
    places: rows,
    traits: unlessOther((key) => splitPairKey(key)[0]),
    spreads: unlessOther((key) => Math.floor(key / SPREAD.width)),
  };
}

export function keepOnly(stringIds: Iterable<number>): Fold {
  const kept = new Set(stringIds);
  return (stringId) => (kept.has(stringId) ? stringId : OTHER_LAYERS);
}

class TooManyLayers extends Error {}

/** Runs the query with every layer kept apart. Returns undefined as soon as the query meets more than `most` layers. */
export async function queryIfFewLayers<T>(most: number, runQuery: (fold: Fold) => Promise<T>): Promise<T | undefined> {
  const seen = new Set<number>();
  let last: number | undefined;
  try {
    return await runQuery((stringId) => {
      if (stringId !== last && seen.add(stringId).size > most) throw new TooManyLayers();
      last = stringId;
      return stringId;
    });
  } catch (error) {
    if (error instanceof TooManyLayers) return undefined;
    throw error;
  }
}

export interface FollowedResult<T> {
  answer: T;
  /** How many layers in trouble were not followed. */
  unexaminedLayers: number;
}

/**
 * Runs a query about layers over time. Usually there are few layers, and the data is read only once. If there are many,
 * the query follows the busiest layers, the worst layers and the layers that `including` returns, and adds the rest
 * together.
 */
export async function queryFollowedLayers<T extends object>(
  store: Store,
  selection: Selection,
  runQuery: (fold: Fold) => Promise<T>,
  including: () => Promise<number[]> = async () => [],
): Promise<FollowedResult<T>> {
  const whole = await queryIfFewLayers(FOLLOWED, runQuery);
  if (whole) return { answer: whole, unexaminedLayers: 0 };
  const ranks = await LayerRanks.of(store, selection, true);
  const busiest = ranks.busiest(FOLLOWED);
  const ranked = new Set([...busiest.slice(0, BUSIEST), ...ranks.worst(FOLLOWED), ...busiest]);
  const followed = new Set([...[...ranked].slice(0, FOLLOWED), ...(await including())]);
  return {
    answer: await runQuery(keepOnly(followed)),
    unexaminedLayers: ranks.stringIds.filter((stringId) => !followed.has(stringId) && ranks.isTroubled(stringId))
      .length,
  };
}
