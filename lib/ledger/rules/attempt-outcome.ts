// Judges the outcome of one attempt from the results of its sides. See "Outcomes" in docs/counting.md.

import type { AttemptOutcome, SpanResult } from "../facts/outcomes";
import { type Attempt, statedOutcome } from "./attempts";
import { DISCONNECT_SLACK_MICROS, HUNG_UP, judgeHangUp, wasCancelledByCaller } from "./hang-ups";
import type { Side } from "./side";

const readResult = ({ fact, throttled }: Side): SpanResult => (throttled ? "refused" : fact.shape.result);

const statesFailure = ({ fact }: Side): boolean =>
  fact.shape.statedOutcome !== null && fact.shape.statedOutcome !== "completed";

const hasInnerError = ({ innerError }: Side): boolean => innerError !== undefined;

/**
 * With no tag to say otherwise, a request that its server answered with a 404 or the like got the answer that the
 * server meant to give. A call that receives such an answer still fails.
 */
export const isAnsweredClientError = ({ entry, caller, outer, resentAs }: Attempt): boolean =>
  outer.fact.shape.clientError && entry && !caller && !resentAs && outer.fact.shape.kind === "server";

/** The attempts beneath this attempt must have been judged. This also sets the attempt's `error`. */
export function judgeAttempt(attempt: Attempt, isTagged: boolean): AttemptOutcome {
  // A hidden try was retried, so it must have failed.
  if (attempt.hidden) return "failed";
  const sides = skipSilentSide(attempt);
  const outer = sides[0] as Side;
  const known = statedOutcome(attempt) ?? (outer.fact.shape.kind === "consumer" ? judgeDelivery(attempt) : undefined);
  if (known) return known;
  if (readResult(outer) === "ok") return judgeApparentSuccess(attempt, sides);
  if (!isTagged && isAnsweredClientError(attempt) && !statesFailure(outer)) return "succeeded";
  if (!attempt.caller && wasCancelledByCaller(attempt)) attempt.error = HUNG_UP;
  return judgeUnsuccessful(attempt, sides);
}

function judgeApparentSuccess(attempt: Attempt, sides: Side[]): AttemptOutcome {
  if (sides.some(statesFailure)) return "failed";
  attempt.error = sides.find(hasInnerError)?.innerError;
  if (attempt.error !== undefined) return "failed";
  // A caller that has a span shows for itself whether it got the answer.
  const hungUp = attempt.caller ? undefined : judgeHangUp(attempt);
  if (hungUp) attempt.error = HUNG_UP;
  return hungUp ?? "succeeded";
}

/** If the outermost span does not say how it ended, the call inside it decides. */
const skipSilentSide = ({ outer, sides }: Attempt): Side[] =>
  readResult(outer) === "silent" && sides.length > 1 ? sides.slice(1) : sides;

/** Returns undefined if the delivery is judged like any other attempt. */
function judgeDelivery({ outer, children }: Attempt): AttemptOutcome | undefined {
  const forwardsMessage = children.some(({ caller }) => caller?.fact.shape.forwards);
  if (outer.deliveryFailed || forwardsMessage) return "failed";
  // The message was received, but no span shows how the work on it ended.
  return outer.fact.shape.role === "receive" && readResult(outer) === "ok" ? "uncertain" : undefined;
}

function judgeUnsuccessful(attempt: Attempt, sides: Side[]): AttemptOutcome {
  const { receiver } = attempt;
  // A span around a call often records only that it failed, so look inwards for a span that says how.
  const explaining = sides.find((side) => readResult(side) !== "failed") ?? (sides[0] as Side);
  const result = readResult(explaining);
  const innermost = sides.at(-1) as Side;
  if (explaining === innermost || result === "ok") return judgeByResult(attempt, result);
  // An UNAVAILABLE that arrived in an HTTP answer was sent by the callee, and is a refusal.
  const wasAnswered = explaining !== attempt.caller && attempt.caller?.fact.shape.httpStatus === 200;
  if (wasAnswered && explaining.fact.shape.error === "UNAVAILABLE") return judgeByResult(attempt, "refused");
  // A side further in shows that the request was sent, whatever the caller's error says.
  if (result !== "refused") return judgeAfterGivingUp(attempt, explaining, innermost);
  // A refusal from a proxy does not undo the work that the callee shows.
  return receiver && readResult(receiver) !== "refused" ? "failed" : judgeByResult(attempt, result);
}

/** Judges an attempt that did not succeed, when one result is all the evidence. */
function judgeByResult({ children }: Attempt, result: SpanResult): AttemptOutcome {
  const didWork = children.length > 0;
  switch (result) {
    case "refused":
      return didWork ? "failed" : "rejected";
    case "unsent":
      return didWork ? "failed" : "unsent";
    case "gateway":
      return didWork ? "failed" : "uncertain";
    case "gaveUp":
    case "silent":
      return "uncertain";
    case "ok":
    case "failed":
      return "failed";
  }
}

/**
 * The side `gaveUp` stopped waiting, and `innermost` may show how the work ended.
 *
 *     call    |-- timeout --|
 *     server   |------------ 200 ------|     abandoned
 *     server   |---- 200 ---|                uncertain, because the 200 may only mark the disconnect
 *     server   |------------ 500 ------|     failed
 */
function judgeAfterGivingUp(attempt: Attempt, gaveUp: Side, innermost: Side): AttemptOutcome {
  const result = readResult(innermost);
  if (result !== "ok" || statesFailure(innermost)) return judgeByResult(attempt, result);
  // A server that ended its span at the disconnect shows how its work ended only in the calls that ran on.
  const ranOn = innermost.effect ? undefined : judgeHangUp(attempt);
  if (ranOn) return ranOn;
  const endedAtDisconnect =
    innermost === attempt.receiver && Math.abs(innermost.fact.end - gaveUp.fact.end) <= DISCONNECT_SLACK_MICROS;
  return endedAtDisconnect && !innermost.effect ? "uncertain" : "abandoned";
}
