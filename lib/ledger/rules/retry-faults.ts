// Detects the mistakes in a retry policy that a single attempt can show.

import { type Attempt, readStated, statedError, statedTimeout } from "./attempts";
import { isConsumer } from "./entries";

/** A call must outlast its caller by more than 25 ms to count, because clocks and timers are not exact. */
const CLOCK_SLACK_MICROS = 25_000;
/** Timeouts and retries are looked for only this many levels up, so that a deep chain takes linear time. */
const MAX_LEVELS = 8;
/** An attempt is slow if it uses more than this share of its timeout. */
const SLOW_SHARE = 0.8;
/**
 * Errors that say that the request itself is wrong, so that a retry cannot succeed. 401 and 409 are left out, because a
 * new token or a fresh read fixes them.
 */
const PERMANENT_ERROR =
  /^(?:40[03-6]|41[0-5]|422|INVALID_ARGUMENT|NOT_FOUND|ALREADY_EXISTS|PERMISSION_DENIED|UNIMPLEMENTED|OUT_OF_RANGE)$/;
export const OPEN_BREAKER = /OPENBREAKER|BrokenCircuit|CallNotPermitted|CircuitOpen|DegradeException/i;

const measureDuration = ({ outer: { fact } }: Attempt): number => fact.end - fact.start;

/** Says whether the caller timed out or lost the connection. */
export const gaveUpOn = ({ outcome, sides }: Attempt): boolean =>
  outcome !== "succeeded" &&
  outcome !== "cancelled" &&
  outcome !== "rejected" &&
  sides.some(({ fact }) => fact.shape.result === "gaveUp");

const recordsTimeout = ({ sides }: Attempt): boolean => sides.some(({ fact }) => fact.shape.timeout);

/**
 * A statement that its database cancelled, and a wait for a connection that ran out, are timeouts too. A request that
 * only passes on the timeout of one of its calls is not another.
 */
export const timedOut = (attempt: Attempt): boolean =>
  gaveUpOn(attempt) ||
  (attempt.outcome !== "succeeded" && recordsTimeout(attempt) && !attempt.children.some(recordsTimeout));

/** Finds the nearest attempt above `attempt` that passes `matches`. The search does not go past a queue. */
function findAbove(attempt: Attempt, matches: (outer: Attempt) => boolean): Attempt | undefined {
  let inner = attempt;
  for (let level = 0; level < MAX_LEVELS && inner.parent; level++) {
    if (isConsumer(inner)) return undefined;
    inner = inner.parent;
    if (matches(inner)) return inner;
  }
  return undefined;
}

/** If the attempt is a retry, finds a retry further up that the attempt is being made under. */
export const findRetryAbove = (attempt: Attempt): Attempt | undefined =>
  attempt.try > 1 && attempt.previous?.outcome !== "succeeded"
    ? findAbove(attempt, (outer) => outer.try > 1 && !outer.wrapper)
    : undefined;

/**
 * Finds a caller further up whose timeout this call outlasts. Either this call states a longer timeout, or the caller
 * gave up and this call ran for longer than the caller did.
 */
export function findOutlastedCaller(attempt: Attempt): Attempt | undefined {
  if (!attempt.caller || !attempt.parent) return undefined;
  const ownTimeout = statedTimeout(attempt) ?? 0;
  const duration = measureDuration(attempt);
  if (ownTimeout === 0 && duration <= CLOCK_SLACK_MICROS) return undefined;
  return findAbove(
    attempt,
    (outer) =>
      ownTimeout > (statedTimeout(outer) ?? Infinity) ||
      (duration > measureDuration(outer) + CLOCK_SLACK_MICROS && gaveUpOn(outer)),
  );
}

export const retriesPermanentError = ({ previous }: Attempt): boolean =>
  previous !== undefined &&
  previous.outcome !== "succeeded" &&
  previous.outcome !== "rejected" &&
  PERMANENT_ERROR.test(statedError(previous) ?? "");

export const metOpenBreaker = (attempt: Attempt): boolean =>
  readStated(attempt, ({ shape }) => shape.breakerState) === "open" || OPEN_BREAKER.test(statedError(attempt) ?? "");

export const retriesOpenBreaker = (attempt: Attempt): boolean =>
  attempt.previous !== undefined && metOpenBreaker(attempt.previous) && metOpenBreaker(attempt);

export const isSlow = (attempt: Attempt): boolean =>
  measureDuration(attempt) > SLOW_SHARE * (statedTimeout(attempt) ?? Infinity) && !gaveUpOn(attempt);

/** Says whether the callee was still at work after its caller had left. */
export const ranOn = ({ receiver, outer, outcome, hidden }: Attempt): boolean =>
  outcome === "abandoned" && !hidden && receiver !== undefined && receiver.fact.end > outer.fact.end;
