// A call that timed out is uncertain until its retry or its callee's span arrives. In an overload that takes seconds, so
// many operations are uncertain only for a moment. This file tells them from those that a person must decide.

import { sum } from "../../collections";
import type { Store } from "../../store/store";
import { PROVISIONAL_MS } from "../core/horizons";
import { type Selection, toMillis } from "../core/selection";
import { queryTotals } from "../core/summary";
import { listOperations } from "./list";

/** The totals do not say when an operation ended, so the latest ones are read. These two limits keep that quick. */
const LONGEST_OPERATION_MS = 600_000;
const MOST_READ = 2000;

/** The two counts add up to the uncertain operations. */
export interface UncertainCounts {
  /** These were active in the last 30 seconds, so a span that settles them may still arrive. */
  inFlight: number;
  needingDecision: number;
}

/** An operation that ended at this time or later is still in flight. It is a whole second, as the totals are. */
export const findInFlightStart = (now: number): number => Math.floor((now - PROVISIONAL_MS) / 1000) * 1000;

export async function countNeedingDecision(store: Store, selection: Selection, now: number): Promise<number> {
  const inFlightStart = findInFlightStart(now);
  const { from = 0 } = selection;
  const to = Math.min(selection.to ?? Infinity, inFlightStart);
  if (to <= from) return 0;
  const { uncertain } = (await queryTotals(store, { ...selection, to })).outcomes;
  const latest = { ...selection, from: Math.max(from, inFlightStart - LONGEST_OPERATION_MS), to };
  if (uncertain === 0 || latest.from >= to) return uncertain;
  const { found } = await listOperations(store, latest, { outcome: ["uncertain"], limit: MOST_READ });
  const inFlight = found.filter(({ account }) => toMillis(account.endedAt) >= inFlightStart);
  const weights = inFlight.map(({ account }) => (selection.estimated && account.weight / 1000) || 1);
  return Math.max(0, uncertain - sum(weights));
}

/** Pass the `total` that is shown beside the counts, so that they add up to it even while spans arrive. */
export async function splitUncertain(
  store: Store,
  selection: Selection,
  now: number,
  total?: number,
): Promise<UncertainCounts> {
  const all = total ?? (await queryTotals(store, selection)).outcomes.uncertain;
  const needingDecision = all && Math.min(all, await countNeedingDecision(store, selection, now));
  return { inFlight: all - needingDecision, needingDecision };
}
