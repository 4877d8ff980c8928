// Answers the questions about the defect and the intent, and combines all three answers into a verdict.
import { formatDuration } from "../../format";
import type { Verdict } from "../../store/dead-letters/store";
import { type CauseKind, isExpiry } from "./cause-kind";
import { showsFailure } from "./delivery-end";
import { judgeEarlierTries, type ReplayEffect } from "./effect";
import type { Conclusion, VerdictInput } from "./input";

type Defect = Conclusion<"fixed" | "transient" | "permanent" | "unknown">;
type IntentState = Conclusion<"live" | "expired" | "unknown">;

/** A verdict, and the answers to the three questions that decide it. */
export interface Assessment {
  verdict: Verdict;
  defect: Defect;
  intent: IntentState;
  effect: ReplayEffect;
}

const DEFECTS: Record<CauseKind, Defect> = {
  transient: { answer: "transient", evidence: "This kind of failure passes by itself." },
  timeout: { answer: "transient", evidence: "A timeout or a lost connection passes by itself." },
  expiry: { answer: "transient", evidence: "Nothing failed: it waited too long." },
  permanent: {
    answer: "permanent",
    evidence: "The same message will fail the same way until the cause is marked fixed.",
  },
  bug: { answer: "unknown", evidence: "It looks like a bug. Someone must look, and mark the cause fixed." },
  unknown: {
    answer: "unknown",
    evidence: "The reason does not say whether it passes. Mark the cause fixed once you know.",
  },
};

function judgeDefect(subject: VerdictInput): Defect {
  const { letter, around, cause, kind } = subject;
  const { fixed } = cause;
  if (!fixed) return DEFECTS[kind];
  const failedSince = around.deliveries.some(
    (delivery) => delivery.span.fact.start > fixed.at * 1000 && showsFailure(delivery, subject),
  );
  if (letter.deadAt <= fixed.at && !failedSince)
    return {
      answer: "fixed",
      evidence: `${fixed.actor} marked the cause fixed${fixed.note ? `: ${fixed.note}` : "."}`,
    };
  return {
    ...DEFECTS[kind],
    evidence: `It has failed since ${fixed.actor} marked the cause fixed. ${DEFECTS[kind].evidence}`,
  };
}

function findDeadline({ letter, joined, own }: VerdictInput): number | undefined {
  // The caller's deadline does not apply to work that the caller deliberately left to a queue. The ledger knows which
  // work that is.
  const micros = own.tries.length
    ? own.tries.at(-1)?.outer.deadline
    : joined?.operation.async
      ? joined.operation.deadline
      : undefined;
  return micros === undefined ? letter.clues.deadline : micros / 1000;
}

function judgeIntent(subject: VerdictInput): IntentState {
  const { letter, joined, kind, now } = subject;
  const deadline = findDeadline(subject);
  if (joined?.operation.decision.outcome === "superseded")
    return { answer: "expired", evidence: "Its operation was superseded." };
  if (deadline !== undefined && deadline <= now)
    return { answer: "expired", evidence: `Its deadline passed ${formatDuration(now - deadline)} ago.` };
  if (deadline !== undefined)
    return { answer: "live", evidence: `Its deadline is ${formatDuration(deadline - now)} away.` };
  if (kind === "expiry" || (letter.reason === null && isExpiry(letter.brokerReason)))
    return { answer: "expired", evidence: "It outlived the time that its sender or its queue gave it." };
  if (subject.own.tries.at(-1)?.outcome === "expired")
    return { answer: "expired", evidence: "Its consumer dropped it as expired." };
  return joined
    ? { answer: "live", evidence: "Its operation gives it no deadline, and has not been superseded." }
    : { answer: "unknown", evidence: "It states no deadline, and its operation is not in the ledger." };
}

function chooseVerdict(defect: Defect, intent: IntentState, effect: ReplayEffect): Verdict {
  if (effect.answer === "done") return "already_done";
  if (effect.answer === "uncertain") return "effect_uncertain";
  if (intent.answer === "expired") return "expired";
  if (defect.answer === "permanent") return "will_fail_again";
  return [defect, intent, effect].some(({ answer }) => answer === "unknown") ? "unknown" : "safe";
}

export function assessDeadLetter(subject: VerdictInput): Assessment {
  const [defect, intent, effect] = [judgeDefect(subject), judgeIntent(subject), judgeEarlierTries(subject)];
  return { verdict: chooseVerdict(defect, intent, effect), defect, intent, effect };
}
