// Time that is added between two services can be the fault of either. This file decides which.

import { type LayerHistory, type LayerPeriod, nameCallee } from "../history";
import { overlap } from "./layer-shift";
import { computeMeanMs, computeSlowdownRatio, type Slowdown, type TimePart } from "./slowdowns";

/** A call with too few attempts to be a slowdown by itself still counts as slower at this ratio. */
const SLOWER = 2;

/** One fault delays all calls by about as much. A delay that is this many times shorter has another reason. */
const ALIKE = 5;

/** Where the callee has no spans, all the time of a call is measured by the caller. */
const findOutsidePart = ({ service }: LayerHistory): TimePart => (service === null ? "executing" : "admission");

/** Returns the share of some layers whose calls were delayed in the same way, and how many layers could be judged. */
function surveyLayers(
  layerHistories: LayerHistory[],
  { during, before, delayMs }: Slowdown,
): { share: number; count: number } {
  const slice = ({ periods }: LayerHistory, like: LayerPeriod[]): LayerPeriod[] =>
    periods.filter(({ t, places }) => t >= (like[0]?.t ?? 0) && t <= (like.at(-1)?.t ?? 0) && places.timed > 0);
  const delayed = layerHistories.flatMap((each) => {
    const [own, part] = [{ during: slice(each, during), before: slice(each, before) }, findOutsidePart(each)];
    if (each.from === null || own.during.length === 0 || own.before.length === 0) return [];
    const addedMs = computeMeanMs(own.during, part) - computeMeanMs(own.before, part);
    return computeSlowdownRatio(own, part) >= SLOWER && addedMs > delayMs / ALIKE;
  });
  return { share: delayed.filter(Boolean).length / (delayed.length || 1), count: delayed.length };
}

/**
 * The caller is at fault if half of its calls to other services slowed down too, as they do when it is short of CPU, and
 * the callee slowed down less for its other callers.
 */
export function findServiceAtFault(slowdown: Slowdown, all: Slowdown[], layerHistories: LayerHistory[]): string {
  const { layerHistory, part, delayMs } = slowdown;
  const [caller, callee] = [layerHistory.from, nameCallee(layerHistory)];
  if (caller === null || part !== findOutsidePart(layerHistory)) return callee;
  const fromCaller = surveyLayers(
    layerHistories.filter((each) => each.from === caller && nameCallee(each) !== callee),
    slowdown,
  );
  const toCallee = surveyLayers(
    layerHistories.filter((each) => each.from !== caller && nameCallee(each) === callee),
    slowdown,
  );
  if (fromCaller.count > 0) return fromCaller.share >= 0.5 && fromCaller.share > toCallee.share ? caller : callee;
  // A caller with one callee is at fault if it is slow itself, while that callee is quick for its other callers.
  const isSlow = (service: string): boolean =>
    all.some(
      (other) =>
        other.layerHistory !== layerHistory &&
        overlap(other, slowdown) &&
        other.delayMs > delayMs / ALIKE &&
        nameCallee(other.layerHistory) === service,
    );
  return isSlow(caller) && !isSlow(callee) && toCallee.share === 0 && toCallee.count > 0 ? caller : callee;
}
