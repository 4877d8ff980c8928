// Recognises a caller that hung up, when only the server is traced. See "Outcomes" in docs/counting.md.

import type { AttemptOutcome } from "../facts/outcomes";
import { type Attempt, attemptSpanKind, statedKind } from "./attempts";

export const HUNG_UP = "caller hung up";

/** Servers end their span at a disconnect with a default 200. So a success within 25 ms of a disconnect shows nothing. */
export const DISCONNECT_SLACK_MICROS = 25_000;
/** Callers seldom give up sooner than this, and a quick answer often leaves work running on purpose. */
const SHORTEST_PATIENCE_MICROS = 1_000_000;
const DEFAULT_STATUS = 200;

/** A call that began just before the answer was started without being awaited. */
function wasAwaitedAt(end: number, call: Attempt): boolean {
  const { fact, connectionWait } = call.outer;
  const kind = attemptSpanKind(call);
  const start = fact.start - Math.max(0, connectionWait);
  const ranThrough = start < end - DISCONNECT_SLACK_MICROS && fact.end > end + DISCONNECT_SLACK_MICROS;
  return ranThrough && kind !== "producer" && kind !== "consumer" && statedKind(call) !== "hedge";
}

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

/**
 * Returns the outcome of a request whose caller hung up, or undefined if nothing shows a hang-up. The calls beneath the
 * request must have been judged.
 *
 *     request  |----------- 200 -----------|
 *     INSERT      |------------------------------ error --|     failed
 *     INSERT      |------------------------------- ok ----|     abandoned
 */
export function judgeHangUp({ receiver, children }: Attempt): AttemptOutcome | undefined {
  if (!receiver) return undefined;
  const { start, end, shape } = receiver.fact;
  if (end - start < SHORTEST_PATIENCE_MICROS || shape.httpStatus !== DEFAULT_STATUS || shape.rpc) return undefined;
  const awaited = children.find((call) => wasAwaitedAt(end, call));
  if (!awaited || wasReplaced(awaited, children, end)) return undefined;
  const last = children.findLast(
    (call) => call.outer.fact.end > end && attemptSpanKind(call) !== "consumer",
  ) as Attempt;
  return last.outcome === "succeeded" ? "abandoned" : "failed";
}
