// Measures what a layer's retries cost and what they saved, so that a change is advised only where it would help.

import { sum } from "../collections";
import { formatShare, formatTimes } from "../format";
import { LAST_TRY, SPREAD } from "../ledger/measures/aggregates";
import { countFirstTries } from "../queries/core/figures";
import type { LayerHistory, LayerPeriod } from "./history";
import { total } from "./periods";

export interface RetryEffect {
  /** How many times the retries multiplied the load of the first tries. */
  load: number;
  /** Of the calls that were retried, the share that a retry saved. */
  savedShare: number;
  /** The callee completed this share of the calls that were wanted of it. */
  servedShare: number;
}

/** Retries that add less load than this are not worth a mention. */
const NOTABLE_LOAD = 1.2;

export function measureRetryEffect(periods: LayerPeriod[]): RetryEffect {
  const firstTries = total(periods, ({ totals }) => countFirstTries(totals)) || 1;
  const countLater = (place: number): number[] =>
    Array.from({ length: LAST_TRY - 1 }, (_, at) => total(periods, ({ spread }) => spread(place + 1 + at)));
  const [retried = 0] = countLater(SPREAD.tried);
  const served = total(
    periods,
    ({ totals: { attemptOutcomes } }) => attemptOutcomes.succeeded + attemptOutcomes.abandoned,
  );
  // A try can succeed after its caller has left, so successes alone would count too much as saved.
  const saved = Math.min(sum(countLater(SPREAD.succeeded)), retried - total(periods, ({ totals }) => totals.exhausted));
  return {
    load: total(periods, ({ totals }) => totals.attempts) / firstTries,
    savedShare: Math.max(0, saved) / (retried || 1),
    servedShare: served / firstTries,
  };
}

/** Returns a clause such as "; retries at api made 3× the load and saved 2% of the retried calls", or empty text. */
export function describeRetryEffect({ from }: LayerHistory, { load, savedShare }: RetryEffect): string {
  if (load < NOTABLE_LOAD) return "";
  const where = from === null ? "" : ` at ${from}`;
  return `; retries${where} made ${formatTimes(load)} the load and saved ${formatShare(savedShare)} of the retried calls`;
}
