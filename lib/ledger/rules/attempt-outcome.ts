import type { AttemptOutcome, SpanResult } from "../facts/outcomes";
import { type Attempt, STATED, stated } from "./attempts";
import type { Side } from "./sides";

/** Servers end their span at a disconnect with a default 200, so a success this close to it shows nothing. */
const DISCONNECT_SLACK = 25_000;

const resultOf = ({ fact }: Side): SpanResult => fact.shape.result;

const statesFailure = ({ fact }: Side): boolean =>
  fact.shape.statedOutcome !== null && fact.shape.statedOutcome !== "completed";

/** The outcome of a result that no other side adds to. */
function alone(result: SpanResult, { children }: Attempt): AttemptOutcome {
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

/** The caller stopped waiting at `left`, and `witness` is the innermost side that could show how the work ended. */
function afterGivingUp(attempt: Attempt, left: Side, witness: Side): AttemptOutcome {
  if (resultOf(witness) !== "ok" || statesFailure(witness)) return alone(resultOf(witness), attempt);
  const atDisconnect = witness === attempt.receiver && Math.abs(witness.fact.end - left.fact.end) <= DISCONNECT_SLACK;
  return atDisconnect && !witness.effect ? "uncertain" : "abandoned";
}

function ofDelivery(attempt: Attempt): AttemptOutcome | undefined {
  if (attempt.outer.undone || attempt.children.some(({ caller }) => caller?.fact.shape.forwards)) return "failed";
  return attempt.outer.fact.shape.role === "receive" && resultOf(attempt.outer) === "ok" ? "uncertain" : undefined;
}

export function judgeAttempt(attempt: Attempt): AttemptOutcome {
  if (attempt.hidden) return "failed";
  const { receiver } = attempt;
  const sides =
    resultOf(attempt.outer) === "silent" && attempt.sides.length > 1 ? attempt.sides.slice(1) : attempt.sides;
  const outer = sides[0] as Side;
  const known =
    stated(attempt, STATED.outcome) ?? (outer.fact.shape.kind === "consumer" ? ofDelivery(attempt) : undefined);
  if (known) return known;
  if (resultOf(outer) === "ok") return sides.some(statesFailure) ? "failed" : "succeeded";

  // A span around a call often records only that it failed; the call says how.
  const telling = sides.find((side) => resultOf(side) !== "failed") ?? outer;
  const result = resultOf(telling);
  const innermost = sides.at(-1) as Side;
  if (telling === innermost || result === "ok") return alone(result, attempt);
  // Something that reached its callee was sent, whatever the error says.
  if (result !== "refused") return afterGivingUp(attempt, telling, innermost);
  // A refusal from a proxy does not undo the work that the callee shows.
  return receiver && resultOf(receiver) !== "refused" ? "failed" : alone(result, attempt);
}
