import { finestFor } from "../store/archive";
import { overlaps } from "../store/ranges";
import { sealingOf } from "../store/sealing";
import type { Store } from "../store/store";
import { rangeOf, type Selection } from "./selection";

/** Whole seconds are exact, unless some of the window is sealed. */
export const EXACT_MS = 1000;

export async function resolutionOf(store: Store, selection: Selection): Promise<number> {
  return overlaps((await sealingOf(store)).sealed, rangeOf(selection)) ? 1000 * finestFor(selection) : EXACT_MS;
}

/** The least step, no shorter than `stepMs`, that a window can be told apart in. */
export const stepWithin = (resolutionMs: number, stepMs: number): number =>
  resolutionMs === EXACT_MS ? stepMs : Math.ceil(stepMs / resolutionMs) * resolutionMs;
