import { formatDuration, formatLayer, plural } from "../../format";
import type { BackgroundKind } from "../../ledger/facts/outcomes";
import { type Attempt, statedError } from "../../ledger/rules/attempts";
import { HUNG_UP, isUnconfirmed } from "../../ledger/rules/hang-ups";
import type { Operation } from "../../ledger/rules/operation";
import { mayHaveUnknownEffect } from "../../ledger/rules/operation-outcome";
import { KIND_WORDS } from "../core/background-kinds";
import { toMillis } from "../core/selection";
import { countBy } from "../core/traits";
import type { AttemptItem } from "./attempt-items";
import type { OperationItem } from "./list";

function describeAttempts({ attempts: count, steps }: OperationItem, attempts: AttemptItem[]): string {
  const [busiest] = countBy(attempts, formatLayer, (attempt) => (attempt.try > 1 ? 1 : 0));
  const retried = busiest ? `, with ${plural(busiest.count, "retry", "retries")} at ${busiest.name}` : "";
  return `It took ${plural(count, "attempt")} at ${plural(steps, "step")}${retried}.`;
}

function describeHangUp(attempts: AttemptItem[]): string | undefined {
  const left = attempts.findLast(({ error, parent }) => error === HUNG_UP && parent === null);
  return (
    left &&
    `Its caller hung up after ${formatDuration(left.endedAt - left.startedAt)}: the server's span ends with a default 200 while a call beneath it runs on.`
  );
}

/** A shorter wait is the usual cost of taking or opening a connection. */
const NOTABLE_WAIT_MS = 100;

function describeConnectionWait(attempts: AttemptItem[]): string | undefined {
  const [longest] = countBy(attempts, formatLayer, ({ waitedFor, waitedMs }) =>
    waitedFor === "connection" ? (waitedMs ?? 0) : 0,
  );
  if (!longest || longest.count < NOTABLE_WAIT_MS) return undefined;
  return `Its calls at ${longest.name} waited ${formatDuration(longest.count)} for a connection.`;
}

function describeUnknownEffect({ steps }: Operation, callees: Map<Attempt, string>): string {
  const { attempts = [] } = steps.findLast(mayHaveUnknownEffect) ?? {};
  const abandoned = attempts.find(({ outcome }) => outcome === "abandoned");
  const write = abandoned ?? attempts[0];
  const where = write ? formatLayer({ ...write.layer, callee: callees.get(write) ?? write.layer.to }) : "a step";
  return abandoned
    ? `A write at ${where} went through after its caller had given up, so there is an effect that the caller does not know of.`
    : `No span shows how a write at ${where} ended, and no other try at it succeeded, so it may or may not have taken effect.`;
}

function describeFailure(attempts: AttemptItem[]): string {
  // Failures are passed upwards, so the failed attempt that started last is nearest to the cause.
  const last = attempts.findLast(({ outcome }) => outcome !== "succeeded");
  const cause = last
    ? `the last failure was ${last.error ?? last.outcome} at ${formatLayer(last)}`
    : "its own span ended in an error, though every call succeeded";
  return `It has not succeeded: ${cause}. A later retry could change that.`;
}

function describeVerdict(
  judged: Operation,
  item: OperationItem,
  attempts: AttemptItem[],
  callees: Map<Attempt, string>,
  actor: string | undefined,
): string {
  const { decision, deadline = 0, startedAt } = judged;
  const allowed = formatDuration(toMillis(deadline - startedAt));
  const late = decision.outcome === "late" ? ", after its deadline" : "";
  switch (decision.reason) {
    case "stated":
      return `The application stated this outcome itself${late}.`;
    case "resolved":
      return `${actor ?? "An operator"} recorded that it ${decision.outcome === "failed" ? "did not take" : "took"} effect${late}.`;
    case "inTime": {
      const took = formatDuration(toMillis((decision.usefulAt ?? startedAt) - startedAt));
      if (judged.clientError)
        return `Its caller was answered with ${judged.entries.map(statedError).at(-1)} after ${took}. The server meant to give that answer, so it counts as useful.`;
      return `Its caller had a result after ${took}${deadline ? `, within its deadline of ${allowed}` : ""}${item.degraded ? ", but only from a fallback" : ""}.`;
    }
    case "pastDeadline":
      return `It succeeded, but only after its deadline of ${allowed} had passed.`;
    case "callerLeft":
      return "The work got done, but only after its caller had given up, so nobody received the result.";
    case "unknownEffect":
      return describeUnknownEffect(judged, callees);
    case "droppedExpired":
      return "It was dropped unexecuted, because its deadline had passed.";
    case "expiredInQueue":
      return `A queue accepted it, and its deadline of ${allowed} passed with no consumer seen.`;
    case "endedPastDeadline":
      return `It had not succeeded when its deadline of ${allowed} ran out.`;
    case "queued":
      return "A queue accepted it, and no consumer has been seen yet.";
    case "neverAdmitted":
      return "Every try was refused or never left, so no work was done.";
    case "noSuccess":
      return describeFailure(attempts);
  }
}

function describeBackground(kind: BackgroundKind, { outcome }: OperationItem, attempts: AttemptItem[]): string {
  const error = attempts.findLast((attempt) => attempt.error)?.error;
  const ending = outcome === "useful" ? "It succeeded." : `It failed${error ? ` with ${error}` : ""}.`;
  return `This is background work, and is not counted as demand. ${KIND_WORDS[kind].why} ${ending}`;
}

/** Says what happened to an operation, and why it has its outcome. `actor` is the person who last resolved it. */
export function explain(
  judged: Operation,
  item: OperationItem,
  attempts: AttemptItem[],
  callees: Map<Attempt, string>,
  actor: string | undefined,
): string {
  if (judged.background) return describeBackground(judged.background, item, attempts);
  const { duplicateEffects, possibleDuplicates } = item;
  return [
    describeHangUp(attempts),
    describeVerdict(judged, item, attempts, callees, actor),
    describeAttempts(item, attempts),
    describeConnectionWait(attempts),
    item.outcome === "useful" &&
      judged.entries.some(isUnconfirmed) &&
      "No span shows whether the caller waited for this slow answer. Set a deadline to judge such answers.",
    duplicateEffects > 0 && `Its effect was committed ${duplicateEffects + 1} times.`,
    possibleDuplicates > 0 && `A write may have been applied up to ${possibleDuplicates + 1} times.`,
    judged.conflict && "Its id was used for different content.",
  ]
    .filter(Boolean)
    .join(" ");
}
