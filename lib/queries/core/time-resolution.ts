import { overlaps } from "../../store/ranges";
import { finestSealedWidth, readSealing } from "../../store/sealing/state";
import type { Store } from "../../store/store";
import { type Selection, toRange } from "./selection";

/** Figures are exact to the second, unless some of the window is sealed. */
export const EXACT_MS = 1000;

export async function queryTimeResolution(store: Store, selection: Selection): Promise<number> {
  return overlaps((await readSealing(store)).sealed, toRange(selection))
    ? 1000 * finestSealedWidth(selection)
    : EXACT_MS;
}

/** Returns the shortest step that is at least `stepMs` and that fits the window's resolution. */
export const fitStepToResolution = (resolutionMs: number, stepMs: number): number =>
  resolutionMs === EXACT_MS ? stepMs : Math.ceil(stepMs / resolutionMs) * resolutionMs;
