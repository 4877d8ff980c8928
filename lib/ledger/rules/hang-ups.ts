// Recognises a caller that hung up, when only the server is traced. See "Outcomes" in docs/counting.md.

import type { Fact } from "../facts/fact";
import type { AttemptOutcome } from "../facts/outcomes";
import { type Attempt, attemptSpanKind, statedError, statedKind } from "./attempts";

export const HUNG_UP = "caller hung up";

/** Servers end their span at a disconnect with a default 200. So a success within 25 ms of a disconnect shows nothing. */
export const DISCONNECT_SLACK_MICROS = 25_000;
/** Callers seldom give up sooner than this, and a quick answer often leaves work running on purpose. */
const SHORTEST_PATIENCE_MICROS = 1_000_000;
const DEFAULT_STATUS = 200;
const CANCELLED = ["context canceled", "CANCELLED"];

/** A call that began just before the answer was started without being awaited. */
function wasAwaitedAt(end: number, call: Attempt): boolean {
  const { fact, connectionWait } = call.outer;
  const kind = attemptSpanKind(call);
  const start = fact.start - Math.max(0, connectionWait);
  const ranThrough = start < end - DISCONNECT_SLACK_MICROS && fact.end > end + DISCONNECT_SLACK_MICROS;
  // A receiving side is timed by another clock.
  return ranThrough && (kind === "client" || kind === "internal") && statedKind(call) !== "hedge";
}

/** A handler that answers as soon as a call has succeeded was waiting for that call, and not for the others. */
const ledToAnswer = ({ outcome, outer: { fact } }: Attempt, end: number): boolean =>
  outcome === "succeeded" &&
  fact.start < end - DISCONNECT_SLACK_MICROS &&
  fact.end <= end &&
  fact.end >= end - DISCONNECT_SLACK_MICROS;

/** The handler had its result from a hedge or a fallback, so it was not waiting for `call`. */
const wasReplaced = (call: Attempt, calls: Attempt[], end: number): boolean =>
  calls.some((other) => {
    const { fact } = other.outer;
    if (other.outcome !== "succeeded" || fact.start < call.outer.fact.start || fact.end > end) return false;
    const kind = statedKind(other);
    return (
      kind === "hedge" ||
      kind === "fallback" ||
      (other.request === call.request && other.caller?.fact.shape.method != null)
    );
  });

const mayHaveLostCaller = ({ start, end }: Fact): boolean => end - start >= SHORTEST_PATIENCE_MICROS;

/**
 * Go cancels a request's calls when its caller hangs up, and the handler then returns. A handler cancels calls itself
 * when another call has failed or has given it what it needs, so all the calls that ended last must be cancelled ones.
 */
export function wasCancelledByCaller({ receiver, children }: Attempt): boolean {
  if (receiver?.fact.shape.kind !== "server" || !mayHaveLostCaller(receiver.fact)) return false;
  const last = children.filter(({ outer }) => outer.fact.end >= receiver.fact.end - DISCONNECT_SLACK_MICROS);
  return last.length > 0 && last.every((call) => CANCELLED.includes(statedError(call) ?? ""));
}

/**
 * Returns the outcome of a request that says 200 although its caller hung up, or undefined if nothing shows a hang-up.
 * The calls beneath the request must have been judged.
 *
 *     request  |----------- 200 -----------|
 *     INSERT      |------------------------------ error --|     failed
 *     INSERT      |------------------------------- ok ----|     abandoned
 *     GET         |--- context canceled ---|                    failed
 */
export function judgeHangUp(attempt: Attempt): AttemptOutcome | undefined {
  const { receiver, children } = attempt;
  if (!receiver || !mayHaveLostCaller(receiver.fact)) return undefined;
  const { end, shape } = receiver.fact;
  if (shape.httpStatus !== DEFAULT_STATUS || shape.rpc) return undefined;
  if (wasCancelledByCaller(attempt)) return "failed";
  const awaited = shape.endsAtHangUp === false ? undefined : children.find((call) => wasAwaitedAt(end, call));
  if (!awaited || wasReplaced(awaited, children, end)) return undefined;
  if (children.some((call) => ledToAnswer(call, end))) return undefined;
  const last = children.findLast(
    (call) => call.outer.fact.end > end && attemptSpanKind(call) !== "consumer",
  ) as Attempt;
  return last.outcome === "succeeded" ? "abandoned" : "failed";
}

/** Few callers hang up sooner than this. */
const UNCONFIRMED_AFTER_MICROS = 2_000_000;

/** A handler answers within this time of the end of its last call. */
const ANSWER_WITHIN_MICROS = 500_000;

/** Says whether an entry was answered so slowly that its caller may have left, with nothing in the spans to tell. */
export function isUnconfirmed({ caller, outer, children }: Attempt): boolean {
  const { start, end, shape } = outer.fact;
  if (end - start < UNCONFIRMED_AFTER_MICROS || caller || outer.deadline !== undefined) return false;
  if (shape.kind !== "server" || shape.method === null) return false;
  if (!shape.endsAtHangUp) return true;
  // Such a server may have been waiting for something that has no span, or whose span never ended.
  const hadResult = children.some((call) => call.outer.fact.end > end - ANSWER_WITHIN_MICROS);
  return shape.httpStatus === DEFAULT_STATUS && !hadResult;
}
