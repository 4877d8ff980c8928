// A failure is passed up through every caller. This file finds the attempt where it began.
//
//     checkout  |------------- 500 -------------|     passed on
//     charge      |-- 503 --|      |-- 503 --|        where it began

import { POOL_TIMEOUT } from "../libraries/connections";
import { DUPLICATE_KEY } from "../libraries/sql";
import { type Attempt, statedError } from "./attempts";
import { isConsumer } from "./entries";
import { HUNG_UP } from "./hang-ups";
import { gaveUpOn, metOpenBreaker } from "./retry-faults";

/** A callee that says that the request is wrong is working. So is a database that refuses a duplicate key. */
function isFault(attempt: Attempt): boolean {
  const { outcome, sides } = attempt;
  if (outcome === "succeeded" || outcome === "cancelled") return false;
  // No span shows how such a delivery ended, which is not a sign that it failed.
  if (outcome === "uncertain" && statedError(attempt) === undefined) return false;
  return (
    !sides.some(({ fact, throttled }) => fact.shape.clientError && !throttled) && statedError(attempt) !== DUPLICATE_KEY
  );
}

/** A failed call explains nothing if a retry of it succeeded. */
function hasFailedCall({ children }: Attempt): boolean {
  const lastTries = new Map(children.map((child) => [child.step, child]));
  return [...lastTries.values()].some((call) => !isConsumer(call) && isFault(call));
}

/** A client that sends a request again, after the callee has answered it well, never got that answer. */
const lostItsAnswer = ({ resentAs, receiver }: Attempt): boolean =>
  resentAs !== undefined &&
  receiver?.fact.shape.kind === "server" &&
  !receiver.fact.shape.clientError &&
  receiver.fact.end <= (resentAs.receiver?.fact.start ?? -Infinity);

/** `work` is how long the callee took, and `inDependency` is how much of that time it waited for its own calls. */
export function isOwnFault(attempt: Attempt, work: number, inDependency: number): boolean {
  if (attempt.outcome === "succeeded") return lostItsAnswer(attempt);
  if (!isFault(attempt) || hasFailedCall(attempt)) return false;
  // The caller's own breaker or pool stopped these attempts, so they say nothing about the callee.
  if (metOpenBreaker(attempt) || attempt.sides.some(({ fact }) => fact.shape.error === POOL_TIMEOUT)) return false;
  const ranOutOfTime = attempt.error === HUNG_UP || attempt.outcome === "abandoned" || gaveUpOn(attempt);
  return !(ranOutOfTime && inDependency > work / 2);
}
