import { COST_SCALE } from "../facts/fact";
import { isAdmitted } from "../facts/outcomes";
import type { Effect } from "../facts/shape";
import { type Attempt, STATED, stated } from "./attempts";
import { isConsumer } from "./entries";
import { inLayer } from "./overrides";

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
  const cost = attempt.hidden ? undefined : (attempt.receiver?.fact.tags.cost ?? stated(attempt, STATED.cost));
  return cost ?? (rates.length > 0 ? priceOf(attempt, work, rates) : undefined);
}

function priceOf({ layer }: Attempt, work: number, rates: readonly Rate[]): number | undefined {
  const rate = rates.find((each) => inLayer(each, layer));
  return rate && Math.round(((rate.perAttempt ?? 0) + ((rate.perSecond ?? 0) * work) / 1e6) * COST_SCALE);
}

export function measureWork(attempt: Attempt, rates: readonly Rate[]): Work {
  const { fact, deadline } = attempt.receiver ?? attempt.caller ?? attempt.outer;
  const work = isAdmitted(attempt.outcome) && !attempt.hidden ? fact.end - fact.start : 0;
  const afterDeadline = deadline === undefined ? 0 : Math.min(work, Math.max(0, fact.end - deadline));
  return { work, afterDeadline, cost: costOf(attempt, work, rates) };
}

export const statedEffect = ({ sides, hidden }: Attempt): Effect | null =>
  hidden ? null : (sides.findLast(({ effect }) => effect)?.effect ?? null);

function writes(attempt: Attempt): boolean {
  const method = stated(attempt, ({ shape }) => shape.method);
  return method === "POST" || method === "PATCH" || attempt.rpc || isConsumer(attempt);
}

const mayHaveActed = ({ outcome }: Attempt): boolean =>
  outcome === "succeeded" || outcome === "abandoned" || outcome === "uncertain";
export const committed = (attempt: Attempt): boolean => statedEffect(attempt) === "committed";

/** How to tell which of one step's attempts had an effect, or where none says, which may have. All but the first are duplicates. */
export function classifyEffects(
  attempts: Attempt[],
): { known: boolean; acted: (attempt: Attempt) => boolean } | undefined {
  if (attempts.some(statedEffect)) return { known: true, acted: committed };
  return attempts.some(writes) ? { known: false, acted: mayHaveActed } : undefined;
}
