// Chooses the calm time that a window is compared with. The caller supplies the incidents.

import type { Range } from "../../store/ranges";
import type { Store } from "../../store/store";
import { queryExtent } from "../core/extent";
import { PROVISIONAL_MS } from "../core/horizons";

const LEAST_REACH_MS = 30 * 60_000;
const REACH_IN_WINDOWS = 3;
/** The times of an incident are estimates, so a baseline keeps this far from them. */
const MARGIN_MS = 5000;
const SHORTEST_MS = 10_000;

/** Times are epoch milliseconds. `to` is null while the incident lasts. */
export interface IncidentTime {
  from: number;
  to: number | null;
}

const measure = ({ from, to }: Range): number => to - from;

/** Returns the time around a window in which a baseline is looked for. */
export function findBaselineReach(window: Range): Range {
  const reachMs = Math.max(LEAST_REACH_MS, REACH_IN_WINDOWS * measure(window));
  return { from: window.from - reachMs, to: window.to + reachMs };
}

/** Returns the parts of `range` that are clear of every incident, earliest first. */
function listCalmParts(range: Range, incidents: IncidentTime[]): Range[] {
  return incidents
    .reduce(
      (parts, { from, to }) =>
        parts.flatMap((part) =>
          [
            { from: part.from, to: Math.min(part.to, from - MARGIN_MS) },
            { from: Math.max(part.from, (to ?? Infinity) + MARGIN_MS), to: part.to },
          ].filter((each) => measure(each) > 0),
        ),
      [range],
    )
    .filter((part) => measure(part) >= SHORTEST_MS);
}

async function clipToData(store: Store, range: Range): Promise<Range | undefined> {
  const data = await queryExtent(store, range);
  return data && { from: Math.max(range.from, data.from), to: Math.min(range.to, data.to) };
}

/**
 * Returns the nearest calm time that is at least half as long as the window, or else the longest. Time before the window
 * is preferred to time after it. Returns undefined if there is no calm time with data.
 */
export async function chooseBaseline(
  store: Store,
  window: Range,
  incidents: IncidentTime[],
  now: number,
): Promise<Range | undefined> {
  const reach = findBaselineReach(window);
  const lengthMs = Math.max(SHORTEST_MS, measure(window));
  const before = listCalmParts({ from: reach.from, to: window.from }, incidents).reverse();
  const after = listCalmParts({ from: window.to, to: Math.min(reach.to, now - PROVISIONAL_MS) }, incidents);
  let longest: Range | undefined;
  for (const part of [...before, ...after]) {
    const known = await clipToData(store, part);
    if (!known) continue;
    const nearest = before.includes(part)
      ? { from: Math.max(known.from, known.to - lengthMs), to: known.to }
      : { from: known.from, to: Math.min(known.to, known.from + lengthMs) };
    // The data may have a gap, which the shorter time then starts or ends in.
    const candidate = await clipToData(store, nearest);
    if (!candidate || measure(candidate) < SHORTEST_MS) continue;
    if (measure(candidate) >= lengthMs / 2) return candidate;
    if (!longest || measure(candidate) > measure(longest)) longest = candidate;
  }
  return longest;
}
