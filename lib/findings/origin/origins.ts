// Gathers the failures and slowdowns of layers by the service that they point to.

import { groupBy, sum } from "../../collections";
import { pickCalledService } from "../../queries/layers/callee";
import type { History, LayerHistory } from "../history";
import { total } from "../periods";
import { type FailureShift, findFailureShifts } from "./failures";
import { type LayerShift, overlap } from "./layer-shift";
import { computeSlowdownRatio, findSlowdowns, type Slowdown } from "./slowdowns";

/** The shifts that point to one service at one time. The largest comes first. */
export interface Origin<S extends LayerShift> {
  service: string;
  shifts: [S, ...S[]];
  startedAt: number;
  endedAt: number;
}

interface Origins {
  failing: Origin<FailureShift>[];
  slow: Origin<Slowdown>[];
}

export const nameCallee = (layerHistory: LayerHistory): string => pickCalledService(layerHistory) ?? layerHistory.to;

/** A call with too few attempts to be a slowdown by itself still counts as slower at this ratio. */
const SLOWER = 2;

/** Returns the share of some layers whose calls took longer on the way during a slowdown, and how many could be judged. */
function surveyLayers(layerHistories: LayerHistory[], { during, before }: Slowdown): { share: number; count: number } {
  const slice = ({ periods }: LayerHistory, like: LayerShift["during"]): LayerShift["during"] =>
    periods.filter(({ t, places }) => t >= (like[0]?.t ?? 0) && t <= (like.at(-1)?.t ?? 0) && places.admissionLogs > 0);
  const ratios = layerHistories
    .map((each) => ({ during: slice(each, during), before: slice(each, before) }))
    .filter((each) => each.during.length > 0 && each.before.length > 0)
    .map((each) => computeSlowdownRatio(each, "admission"));
  return { share: ratios.filter((ratio) => ratio >= SLOWER).length / (ratios.length || 1), count: ratios.length };
}

/**
 * Time that is added between two services can be the fault of either. It is the caller's if most of its calls to other
 * services slowed down too, as they do when it is short of CPU, and the callee is as quick as ever for other callers.
 */
function findServiceAtFault(slowdown: Slowdown, all: Slowdown[], { layerHistories }: History): string {
  const { layerHistory, part } = slowdown;
  const [caller, callee] = [layerHistory.from, nameCallee(layerHistory)];
  if (part === "executing" || caller === null) return callee;
  const others = layerHistories.filter((each) => each !== layerHistory);
  const fromCaller = surveyLayers(
    others.filter((each) => each.from === caller && nameCallee(each) !== callee),
    slowdown,
  );
  const toCallee = surveyLayers(
    others.filter((each) => each.from !== caller && nameCallee(each) === callee),
    slowdown,
  );
  if (fromCaller.count > 0) return fromCaller.share > 0.5 && fromCaller.share > toCallee.share ? caller : callee;
  const isSlow = (service: string): boolean =>
    all.some(
      (other) =>
        other.layerHistory !== layerHistory && overlap(other, slowdown) && nameCallee(other.layerHistory) === service,
    );
  return isSlow(caller) && !isSlow(callee) && toCallee.share === 0 && toCallee.count > 0 ? caller : callee;
}

function gather<S extends LayerShift>(
  shifts: S[],
  findService: (shift: S) => string,
  measure: (shift: S) => number,
): Origin<S>[] {
  return [...groupBy(shifts, findService)].flatMap(([service, own]) => {
    const origins: Origin<S>[] = [];
    for (const shift of own.sort((a, b) => measure(b) - measure(a))) {
      const origin = origins.find((each) => overlap(each, shift));
      // The largest shift gives the times, because a small one is much less sure of its own.
      if (origin) origin.shifts.push(shift);
      else origins.push({ service, shifts: [shift], startedAt: shift.startedAt, endedAt: shift.endedAt });
    }
    return origins;
  });
}

function isMostlyTimeouts({ shifts }: Origin<FailureShift>): boolean {
  const timeouts = total(
    shifts.flatMap(({ during }) => during),
    ({ totals }) => totals.timeouts + totals.hangUps,
  );
  return timeouts >= sum(shifts.map(({ faults }) => faults)) / 2;
}

function computeOrigins(history: History): Origins {
  const slowdowns = history.layerHistories.flatMap(findSlowdowns);
  const slow = gather(
    slowdowns,
    (each) => findServiceAtFault(each, slowdowns, history),
    ({ addedMs }) => addedMs,
  );
  const failing = gather(
    history.layerHistories.flatMap(findFailureShifts),
    ({ layerHistory }) => nameCallee(layerHistory),
    ({ faults }) => faults,
  );
  // A service that is both slow and failing gets one finding. It is slow if its failures are timeouts.
  const areSame = (a: Origin<LayerShift>, b: Origin<LayerShift>): boolean => a.service === b.service && overlap(a, b);
  const kept = failing.filter((each) => !(isMostlyTimeouts(each) && slow.some((other) => areSame(each, other))));
  return { failing: kept, slow: slow.filter((each) => !kept.some((other) => areSame(each, other))) };
}

const computed = new WeakMap<History, Origins>();

/** Two rules read the result, so it is worked out once for each history. */
export function findOrigins(history: History): Origins {
  if (!computed.has(history)) computed.set(history, computeOrigins(history));
  return computed.get(history) as Origins;
}
