// The rules for work, cost, waste and duplicate effects. See "Measures" in docs/counting.md.

import { COST_SCALE } from "../facts/fact";
import { isAdmitted, type OperationOutcome } from "../facts/outcomes";
import type { Effect } from "../facts/shape";
import { type Attempt, isRead, statedCost, statedMethod } from "./attempts";
import { isConsumer } from "./entries";
import { matchesLayer } from "./overrides";

/** A price for the attempts of a layer. An absent `from` or `to` matches any; a null `from` matches no caller. */
export interface Rate {
  from?: string | null;
  to?: string;
  perAttempt?: number;
  perSecond?: number;
}

/** Times are microseconds, and cost is in billionths of the user's unit. */
export interface Work {
  work: number;
  afterDeadline: number;
  /** The cost is undefined if the attempt states none and no rate applies. */
  cost: number | undefined;
}

/** A stated `attempt.cost` wins over the configured rates, and the receiving side's cost wins over the caller's. */
function findCost(attempt: Attempt, work: number, rates: readonly Rate[]): number | undefined {
  const cost = attempt.hidden ? undefined : (attempt.receiver?.fact.tags.cost ?? statedCost(attempt));
  return cost ?? (rates.length > 0 ? priceByRate(attempt, work, rates) : undefined);
}

function priceByRate({ layer }: Attempt, work: number, rates: readonly Rate[]): number | undefined {
  const rate = rates.find((each) => matchesLayer(each, layer));
  return rate && Math.round(((rate.perAttempt ?? 0) + ((rate.perSecond ?? 0) * work) / 1e6) * COST_SCALE);
}

/** Work is the duration of an admitted attempt, taken from the receiving side where that is known. */
export function measureWork(attempt: Attempt, rates: readonly Rate[]): Work {
  const { fact, deadline } = attempt.receiver ?? attempt.caller ?? attempt.outer;
  const work = isAdmitted(attempt.outcome) && !attempt.hidden ? fact.end - fact.start : 0;
  const afterDeadline = deadline === undefined ? 0 : Math.min(work, Math.max(0, fact.end - deadline));
  return { work, afterDeadline, cost: findCost(attempt, work, rates) };
}

/**
 * All work is wasted but one successful attempt at each step of a useful or pending operation, or of secondary work.
 * Returns that attempt among the attempts of one step.
 */
export function findUnwastedAttempt(attempts: Attempt[], operationOutcome: OperationOutcome): Attempt | undefined {
  const hasResult = operationOutcome === "useful" || operationOutcome === "pending";
  return attempts.find(({ outcome, outer }) => outcome === "succeeded" && (hasResult || outer.secondary));
}

/** Returns the effect that the attempt's innermost side with an `attempt.effect` states. */
export const statedEffect = ({ sides, hidden }: Attempt): Effect | null =>
  hidden ? null : (sides.findLast(({ effect }) => effect)?.effect ?? null);

function isWrite(attempt: Attempt): boolean {
  if (isRead(attempt)) return false;
  const method = statedMethod(attempt);
  return method === "POST" || method === "PATCH" || attempt.rpc || isConsumer(attempt);
}

const mayHaveActed = ({ outcome }: Attempt): boolean =>
  outcome === "succeeded" || outcome === "abandoned" || outcome === "uncertain";
export const hasCommitted = (attempt: Attempt): boolean => statedEffect(attempt) === "committed";

/**
 * Returns a test for the attempts of one step that had an effect. All of them but the first are duplicates. If no
 * attempt states an effect, `known` is false and the test finds the attempts that may have had one. Returns undefined
 * for a step that states no effect and does not write.
 */
export function classifyEffects(
  attempts: Attempt[],
): { known: boolean; acted: (attempt: Attempt) => boolean } | undefined {
  if (attempts.some(statedEffect)) return { known: true, acted: hasCommitted };
  return attempts.some(isWrite) ? { known: false, acted: mayHaveActed } : undefined;
}
