import { type Attempt, stated } from "./attempts";
import { isConsumer } from "./entries";
import { COST_SCALE } from "./fact";
import { isAdmitted } from "./outcomes";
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
  const cost = attempt.receiver?.fact.tags.cost ?? stated(attempt, ({ tags }) => tags.cost);
  if (cost !== undefined) return cost;
  const { layer } = attempt;
  const rate = rates.find(({ from = layer.from, to = layer.to }) => from === layer.from && to === layer.to);
  return rate && Math.round(((rate.perAttempt ?? 0) + ((rate.perSecond ?? 0) * work) / 1e6) * COST_SCALE);
}

export function workOf(attempt: Attempt, rates: readonly Rate[]): Work {
  const { fact, deadline = Infinity } = attempt.receiver ?? attempt.caller ?? attempt.outer;
  const work = isAdmitted(attempt.outcome) ? fact.end - fact.start : 0;
  return { work, afterDeadline: Math.min(work, Math.max(0, fact.end - deadline)), cost: costOf(attempt, work, rates) };
}

export const effectOf = ({ sides }: Attempt): Effect | null => sides.findLast(({ effect }) => effect)?.effect ?? null;

function writes(attempt: Attempt): boolean {
  const method = stated(attempt, ({ shape }) => shape.method);
  return method === "POST" || method === "PATCH" || attempt.rpc || isConsumer(attempt);
}

/** Effects that one step's attempts are known to have had beyond the first, and those that they may have had. */
export function duplicatesOf(attempts: Attempt[]): { known: number; possible: number } {
  const beyondFirst = (counts: (attempt: Attempt) => boolean): number =>
    Math.max(0, attempts.filter(counts).length - 1);
  if (attempts.some(effectOf))
    return { known: beyondFirst((attempt) => effectOf(attempt) === "committed"), possible: 0 };
  const mayHaveActed = ({ outcome }: Attempt): boolean =>
    outcome === "succeeded" || outcome === "abandoned" || outcome === "uncertain";
  return { known: 0, possible: attempts.some(writes) ? beyondFirst(mayHaveActed) : 0 };
}
