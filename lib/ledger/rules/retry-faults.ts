// Mistakes in a retry policy that single attempts show.
import { type Attempt, STATED, stated } from "./attempts";
import { isConsumer } from "./entries";

/** Clocks and timers are not finer than this. */
const SLACK = 25_000;
/** Timeouts and retries further up than this are not looked for, so that a deep chain stays linear. */
const LEVELS = 8;
const SLOW_SHARE = 0.8;
/** Errors that say the request itself is wrong. 401 and 409 are left out: a new token or a fresh read mends them. */
const HOPELESS =
  /^(?:40[03-6]|41[0-5]|422|INVALID_ARGUMENT|NOT_FOUND|ALREADY_EXISTS|PERMISSION_DENIED|UNIMPLEMENTED|OUT_OF_RANGE)$/;
export const OPEN_BREAKER = /OPENBREAKER|BrokenCircuit|CallNotPermitted|CircuitOpen|DegradeException/i;

const durationOf = ({ outer: { fact } }: Attempt): number => fact.end - fact.start;
const timeoutOf = (attempt: Attempt): number | undefined => stated(attempt, STATED.timeout);
const errorOf = (attempt: Attempt): string => stated(attempt, ({ shape }) => shape.error) ?? "";

export const gaveUpOn = ({ outcome, sides }: Attempt): boolean =>
  outcome !== "succeeded" && outcome !== "cancelled" && sides.some(({ fact }) => fact.shape.result === "gaveUp");

/** The nearest attempt above this one that `holds`, not looking past a queue. */
function above(attempt: Attempt, holds: (outer: Attempt) => boolean): Attempt | undefined {
  let inner = attempt;
  for (let level = 0; level < LEVELS && inner.parent; level++) {
    if (isConsumer(inner)) return undefined;
    inner = inner.parent;
    if (holds(inner)) return inner;
  }
  return undefined;
}

/** The retry further up that this retry is being made under. */
export const retriedAbove = (attempt: Attempt): Attempt | undefined =>
  attempt.try > 1 && attempt.previous?.outcome !== "succeeded"
    ? above(attempt, (outer) => outer.try > 1 && !outer.wrapper)
    : undefined;

/** The caller further up whose timeout this call's outlasts: as both state them, or as it shows by running on. */
export function outlasted(attempt: Attempt): Attempt | undefined {
  if (!attempt.caller || !attempt.parent) return undefined;
  const own = timeoutOf(attempt) ?? 0;
  const lasted = durationOf(attempt);
  if (own === 0 && lasted <= SLACK) return undefined;
  return above(
    attempt,
    (outer) => own > (timeoutOf(outer) ?? Infinity) || (lasted > durationOf(outer) + SLACK && gaveUpOn(outer)),
  );
}

export const retriesTheHopeless = ({ previous }: Attempt): boolean =>
  previous !== undefined && previous.outcome !== "succeeded" && HOPELESS.test(errorOf(previous));

const metOpenBreaker = (attempt: Attempt): boolean =>
  stated(attempt, ({ shape }) => shape.breakerState) === "open" || OPEN_BREAKER.test(errorOf(attempt));

export const retriesAnOpenBreaker = (attempt: Attempt): boolean =>
  attempt.previous !== undefined && metOpenBreaker(attempt.previous) && metOpenBreaker(attempt);

export const isSlow = (attempt: Attempt): boolean =>
  durationOf(attempt) > SLOW_SHARE * (timeoutOf(attempt) ?? Infinity) && !gaveUpOn(attempt);

/** Its callee was still at work well after its caller had gone. */
export const ranOn = ({ receiver, outer, outcome, hidden }: Attempt): boolean =>
  outcome === "abandoned" && !hidden && receiver !== undefined && receiver.fact.end > outer.fact.end;
