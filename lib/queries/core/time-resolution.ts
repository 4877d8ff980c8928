import { overlaps } from "../../store/ranges";
import { finestFor } from "../../store/rollups/sealed-totals";
import { readSealing } from "../../store/sealing/state";
import type { Store } from "../../store/store";
import { type Selection, toRange } from "./selection";

/** Whole seconds are exact, unless some of the window is sealed. */
export const EXACT_MS = 1000;

export async function queryTimeResolution(store: Store, selection: Selection): Promise<number> {
  return overlaps((await readSealing(store)).sealed, toRange(selection)) ? 1000 * finestFor(selection) : EXACT_MS;
}

/** The least step, no shorter than `stepMs`, that a window can be told apart in. */
export const stepWithin = (resolutionMs: number, stepMs: number): number =>
  resolutionMs === EXACT_MS ? stepMs : Math.ceil(stepMs / resolutionMs) * resolutionMs;
