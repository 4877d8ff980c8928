import { type Attempt, stated } from "./attempts";
import { isConsumer } from "./entries";
import { COST_SCALE } from "./fact";
import { isAdmitted } from "./outcomes";
import { inLayer } from "./overrides";
import type { Effect } from "./shape";

/** A price for the attempts of a layer. An absent `from` or `to` matches any; a null `from` matches no caller. */
export interface Rate {
  from?: string | null;
  to?: string;
  perAttempt?: number;
  perSecond?: number;
}

/** Microseconds, and cost in billionths. */
export interface Work {
  work: number;
  afterDeadline: number;
  /** Undefined when it has no price. */
  cost: number | undefined;
}

function costOf(attempt: Attempt, work: number, rates: readonly Rate[]): number | undefined {
  const cost = attempt.hidden
    ? undefined
    : (attempt.receiver?.fact.tags.cost ?? stated(attempt, ({ tags }) => tags.cost));
  if (cost !== undefined) return cost;
  const { layer } = attempt;
  const rate = rates.find((each) => inLayer(each, layer));
  return rate && Math.round(((rate.perAttempt ?? 0) + ((rate.perSecond ?? 0) * work) / 1e6) * COST_SCALE);
}

export function workOf(attempt: Attempt, rates: readonly Rate[]): Work {
  const { fact, deadline = Infinity } = attempt.receiver ?? attempt.caller ?? attempt.outer;
  const work = isAdmitted(attempt.outcome) && !attempt.hidden ? fact.end - fact.start : 0;
  return { work, afterDeadline: Math.min(work, Math.max(0, fact.end - deadline)), cost: costOf(attempt, work, rates) };
}

export const effectOf = ({ sides, hidden }: Attempt): Effect | null =>
  hidden ? null : (sides.findLast(({ effect }) => effect)?.effect ?? null);

function writes(attempt: Attempt): boolean {
  const method = stated(attempt, ({ shape }) => shape.method);
  return method === "POST" || method === "PATCH" || attempt.rpc || isConsumer(attempt);
}

/** Which of one step's attempts are known to have had an effect beyond the first, and which may have. */
export function duplicatesOf(attempts: Attempt[]): { known: Set<Attempt>; possible: Set<Attempt> } {
  const beyondFirst = (counts: (attempt: Attempt) => boolean): Set<Attempt> =>
    new Set(attempts.filter(counts).slice(1));
  const guessing = !attempts.some(effectOf) && attempts.some(writes);
  return {
    known: beyondFirst((attempt) => effectOf(attempt) === "committed"),
    possible: beyondFirst(
      ({ outcome }) => guessing && (outcome === "succeeded" || outcome === "abandoned" || outcome === "uncertain"),
    ),
  };
}
