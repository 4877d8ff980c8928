// Gathers the failures and slowdowns of layers by the service that they point to.

import { groupBy, sum } from "../../collections";
import { type History, nameCallee } from "../history";
import { total } from "../periods";
import { findShifts, mergeAddresses } from "./addresses";
import { findServiceAtFault } from "./caller-or-callee";
import { type FailureShift, findFailureShifts } from "./failures";
import { type LayerShift, overlap } from "./layer-shift";
import { findSlowdowns, type Slowdown } from "./slowdowns";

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
  /** Every slowdown, including those of a service that is reported as failing. */
  slowdowns: Slowdown[];
}

/** A service that is seldom called reaches this number by being slow in several layers at once. */
const FEWEST_SLOWED = 6;
/** Fewer are enough if every operation of the time was slowed. */
const FEWEST_IF_ALL = 4;

function hasEnoughCases({ shifts }: Origin<Slowdown>): boolean {
  const slowed = total(shifts, ({ operations }) => operations);
  const all = total(
    shifts.flatMap(({ during }) => during),
    ({ totals }) => totals.demand,
  );
  return slowed >= (slowed === all ? FEWEST_IF_ALL : FEWEST_SLOWED);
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
  const calls = mergeAddresses(history);
  const slowdowns = calls.flatMap((each) => findShifts(each, findSlowdowns));
  const slow = gather(
    slowdowns,
    (each) => findServiceAtFault(each, slowdowns, calls),
    ({ addedMs }) => addedMs,
  ).filter(hasEnoughCases);
  const failing = gather(
    calls.flatMap((each) => findShifts(each, findFailureShifts)),
    ({ layerHistory }) => nameCallee(layerHistory),
    ({ faults }) => faults,
  );
  // A service that is both slow and failing gets one finding. It is slow if its failures are timeouts.
  const areSame = (a: Origin<LayerShift>, b: Origin<LayerShift>): boolean => a.service === b.service && overlap(a, b);
  const kept = failing.filter((each) => !(isMostlyTimeouts(each) && slow.some((other) => areSame(each, other))));
  return { slowdowns, failing: kept, slow: slow.filter((each) => !kept.some((other) => areSame(each, other))) };
}

const computed = new WeakMap<History, Origins>();

/** Several rules read the result, so it is worked out once for each history. */
export function findOrigins(history: History): Origins {
  if (!computed.has(history)) computed.set(history, computeOrigins(history));
  return computed.get(history) as Origins;
}
