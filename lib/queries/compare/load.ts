// Measures the demand that one side of a comparison ran under, and says whether two sides differ in it.

import { groupBy, sum } from "../../collections";
import type { Store } from "../../store/store";
import { queryExtent } from "../core/extent";
import type { Selection } from "../core/selection";
import { querySeries } from "../core/series";
import { EXACT_MS, queryTimeResolution } from "../core/time-resolution";
import { chooseStep } from "../core/window";

const TOLERANCE = 1.25;
/** Two loads must be this many standard deviations of chance apart. */
const BEYOND_CHANCE = 3.5;
/** A rate is measured over at least this much, so that a chance burst is not mistaken for load. */
const LEAST_PART = { seconds: 10, operations: 100 };

/** Operations per second, and the standard error of that rate. */
export interface Load {
  rate: number;
  error: number;
}

/** The demand under all policies in some time, and the part of it that belongs to the side. */
interface DemandCount {
  seconds: number;
  all: number;
  own: number;
}

/** Time before the first operation and after the last is unknown, and is left out. */
async function queryDemandByStep(store: Store, selection: Selection): Promise<DemandCount[]> {
  const data = await queryExtent(store, selection);
  if (!data) return [];
  // Sealed totals cannot be divided, so the window takes in whole ones.
  const resolutionMs = await queryTimeResolution(store, selection);
  const unit = resolutionMs > EXACT_MS ? resolutionMs : 1;
  const from = unit * Math.floor(Math.max(data.from, selection.from ?? 0) / unit);
  const to = unit * Math.ceil(Math.min(data.to, selection.to ?? Infinity) / unit);
  const read = async (policy: string | undefined): Promise<[number, Map<number, number>]> => {
    const { stepMs, points } = await querySeries(store, { ...selection, policy, from, to }, chooseStep(to - from));
    return [stepMs, new Map(points.map(({ t, demand }) => [t, demand]))];
  };
  const [stepMs, own] = await read(selection.policy);
  const all = selection.policy === undefined ? own : (await read(undefined))[1];
  const steps: DemandCount[] = [];
  for (let t = Math.floor(from / stepMs) * stepMs; t < to; t += stepMs) {
    const seconds = (Math.min(to, t + stepMs) - Math.max(from, t)) / 1000;
    steps.push({ seconds, all: all.get(t) ?? 0, own: own.get(t) ?? 0 });
  }
  return steps;
}

const addUp = (counts: DemandCount[]): DemandCount => ({
  seconds: sum(counts.map(({ seconds }) => seconds)),
  all: sum(counts.map(({ all }) => all)),
  own: sum(counts.map(({ own }) => own)),
});

/** Returns how many times more the demand varies from one step to the next than independent arrivals would. */
function measureBurstiness(steps: DemandCount[]): number {
  const squares = steps.slice(1).map((step, at) => {
    const earlier = steps[at] as DemandCount;
    return (step.all / step.seconds - earlier.all / earlier.seconds) ** 2 / (1 / step.seconds + 1 / earlier.seconds);
  });
  const { all, seconds } = addUp(steps);
  return Math.max(1, sum(squares) / ((squares.length * all) / seconds || 1));
}

/** Returns the demand, under all policies, while the selected operations ran. Returns null if there are none. */
export async function queryLoad(store: Store, selection: Selection): Promise<Load | null> {
  const steps = await queryDemandByStep(store, selection);
  const whole = addUp(steps);
  if (whole.own === 0) return null;
  const count = Math.floor(Math.min(whole.seconds / LEAST_PART.seconds, whole.all / LEAST_PART.operations));
  const parts = Array.from(
    groupBy(steps.entries(), ([at]) => Math.floor((at * count) / steps.length)).values(),
    (own) => addUp(own.map(([, step]) => step)),
  );
  const weigh = ({ own, seconds }: DemandCount): number => own / whole.own / seconds;
  return {
    rate: sum(parts.map((part) => weigh(part) * part.all)),
    error: Math.sqrt(measureBurstiness(steps) * sum(parts.map((part) => weigh(part) ** 2 * part.all))),
  };
}

export const areLoadsUnequal = (a: Load, b: Load): boolean =>
  Math.max(a.rate, b.rate) > TOLERANCE * Math.min(a.rate, b.rate) &&
  Math.abs(a.rate - b.rate) > BEYOND_CHANCE * Math.hypot(a.error, b.error);
