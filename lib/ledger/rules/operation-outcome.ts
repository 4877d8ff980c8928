// Judges the outcome of an operation. Each `judge…` function is one row of the table under "Outcomes" in
// docs/counting.md, and returns undefined if its row does not apply. Times are epoch microseconds.

import { earlier } from "../facts/fact";
import { isAdmitted, type OperationOutcome, type StatedOutcome } from "../facts/outcomes";
import { type Attempt, isRead, type Step, statedKind } from "./attempts";
import { isConsumer, isProducer } from "./entries";
import type { Side } from "./side";

/** The outcome that an operator recorded for an operation, and when they recorded it. */
export interface Resolution {
  outcome: StatedOutcome;
  at: number;
}

export interface OutcomeEvidence {
  sides: Side[];
  attempts: Attempt[];
  entries: Attempt[];
  steps: Step[];
  async: boolean;
  deadline: number | undefined;
  resolution: Resolution | undefined;
}

/** Which rule decided the outcome. */
export type Reason =
  | "stated"
  | "resolved"
  | "inTime"
  | "pastDeadline"
  | "callerLeft"
  | "unknownEffect"
  | "droppedExpired"
  | "expiredInQueue"
  | "endedPastDeadline"
  | "queued"
  | "neverAdmitted"
  | "noSuccess";

export interface OutcomeDecision {
  outcome: OperationOutcome;
  reason: Reason;
  /** When a useful operation completed. */
  usefulAt?: number;
  /** When the outcome will change even if no new span arrives. */
  expiresAt?: number;
}

/** An operation has the first outcome that applies. */
export function judgeOperation(evidence: OutcomeEvidence, now: number): OutcomeDecision {
  return (
    judgeStated(evidence) ??
    judgeUseful(evidence) ??
    judgeLate(evidence) ??
    judgeUncertain(evidence) ??
    judgeExpired(evidence, now) ??
    judgePending(evidence) ??
    judgeRejected(evidence) ?? { outcome: "failed", reason: "noSuccess" }
  );
}

/** The latest stated outcome or resolution holds, unless an entry that started after it succeeded. */
function judgeStated(evidence: OutcomeEvidence): OutcomeDecision | undefined {
  const { entries } = evidence;
  const statement = findLatestStatement(evidence);
  if (!statement) return undefined;
  const { outcome, reason, at, deadline } = statement;
  if (entries.some((entry) => hasSucceeded(entry) && entry.outer.fact.start > at)) return undefined;

  if (outcome !== "completed") return { outcome: outcome === "dead_lettered" ? "deadLettered" : outcome, reason };
  if (deadline !== undefined && at > deadline) return { outcome: "late", reason };
  // An operator confirms an effect long after it happened, so the time of a resolution is not the time of the result.
  const happenedAt = reason === "resolved" ? (findLastToEnd(entries)?.fact.end ?? at) : at;
  return { outcome: "useful", reason, usefulAt: findCompletion(evidence, hasSucceededInTime) ?? happenedAt };
}

/** Every required entry step succeeded by its deadline, or a fallback entry did. */
function judgeUseful(evidence: OutcomeEvidence): OutcomeDecision | undefined {
  const usefulAt = findCompletion(evidence, hasSucceededInTime);
  return usefulAt === undefined ? undefined : { outcome: "useful", reason: "inTime", usefulAt };
}

/** The work got done, but past the deadline or only by abandoned attempts. */
function judgeLate(evidence: OutcomeEvidence): OutcomeDecision | undefined {
  if (findCompletion(evidence, hasSucceeded) !== undefined) return { outcome: "late", reason: "pastDeadline" };
  // Each step of wrappers is judged once, so that a step with very many wrappers does not take quadratic time.
  const wrapperSteps = new Map<Step, boolean>();
  const gotDone = (entry: Attempt): boolean => {
    if (hasSucceeded(entry)) return true;
    if (!entry.wrapper) return isAbandoned(entry);
    if (!wrapperSteps.has(entry.step)) wrapperSteps.set(entry.step, finishedAfterWrapperLeft(entry.step));
    return wrapperSteps.get(entry.step) as boolean;
  };
  return findCompletion(evidence, gotDone) === undefined ? undefined : { outcome: "late", reason: "callerLeft" };
}

function judgeUncertain({ steps }: OutcomeEvidence): OutcomeDecision | undefined {
  return steps.some(mayHaveUnknownEffect) ? { outcome: "uncertain", reason: "unknownEffect" } : undefined;
}

/** An entry expired, or the deadline passed in a queue, or the last entry ended at or past its deadline. */
function judgeExpired(evidence: OutcomeEvidence, now: number): OutcomeDecision | undefined {
  const { entries, deadline } = evidence;
  if (entries.some(({ outcome }) => outcome === "expired")) return { outcome: "expired", reason: "droppedExpired" };
  if (deadline !== undefined && now > deadline && isQueued(evidence))
    return { outcome: "expired", reason: "expiredInQueue" };
  const last = findLastToEnd(entries);
  const endedPastDeadline = last?.deadline !== undefined && last.fact.end >= last.deadline;
  return endedPastDeadline ? { outcome: "expired", reason: "endedPastDeadline" } : undefined;
}

function judgePending(evidence: OutcomeEvidence): OutcomeDecision | undefined {
  return isQueued(evidence) ? { outcome: "pending", reason: "queued", expiresAt: evidence.deadline } : undefined;
}

/** Every entry attempt was rejected or unsent. The calls of a wrapper count in its place. */
function judgeRejected({ entries }: OutcomeEvidence): OutcomeDecision | undefined {
  const attempts = entries.flatMap((entry) => (entry.wrapper ? entry.children : entry));
  const anyAdmitted = attempts.some(({ outcome }) => isAdmitted(outcome));
  return anyAdmitted ? undefined : { outcome: "rejected", reason: "neverAdmitted" };
}

/** A useful operation is degraded if a fallback entry completed it, or a fallback succeeded beneath its successes. */
export function neededFallback(evidence: OutcomeEvidence): boolean {
  if (!evidence.attempts.some(isFallback)) return false;
  if (findFallbackEnd(evidence, hasSucceededInTime) < findRequiredStepsEnd(evidence, hasSucceededInTime)) return true;
  const contributing = new Set<Attempt>();
  for (const attempt of evidence.attempts) {
    const leadsToEntry = attempt.entry || (attempt.parent && contributing.has(attempt.parent));
    if (leadsToEntry && hasSucceeded(attempt) && !attempt.outer.secondary) contributing.add(attempt);
  }
  return [...contributing].some((attempt) => !attempt.entry && isFallback(attempt));
}

const hasSucceeded = ({ outcome }: Attempt): boolean => outcome === "succeeded";
const isAbandoned = ({ outcome }: Attempt): boolean => outcome === "abandoned";
const isFallback = (attempt: Attempt): boolean => statedKind(attempt) === "fallback";
const endedInTime = ({ fact, deadline }: Side): boolean => deadline === undefined || fact.end <= deadline;
const hasSucceededInTime = (attempt: Attempt): boolean => hasSucceeded(attempt) && endedInTime(attempt.outer);

/** Returns the outermost side of the attempt that ended last. */
function findLastToEnd(attempts: Attempt[]): Side | undefined {
  let last: Side | undefined;
  for (const { outer } of attempts) if (!last || outer.fact.end >= last.fact.end) last = outer;
  return last;
}

/** An outcome that a span or an operator states. */
interface OutcomeStatement extends Resolution {
  deadline: number | undefined;
  reason: "stated" | "resolved";
}

function findLatestStatement({ sides, resolution, deadline }: OutcomeEvidence): OutcomeStatement | undefined {
  let latest: Side | undefined;
  for (const side of sides) {
    if (side.fact.shape.statedOutcome === null) continue;
    if (!latest || (side.fact.end - latest.fact.end || earlier(side.fact, latest.fact)) > 0) latest = side;
  }
  if (resolution && resolution.at >= (latest?.fact.end ?? 0)) return { ...resolution, deadline, reason: "resolved" };
  if (!latest) return undefined;
  const outcome = latest.fact.shape.statedOutcome as StatedOutcome;
  return { outcome, at: latest.fact.end, deadline: latest.deadline, reason: "stated" };
}

type AttemptTest = (attempt: Attempt) => boolean;

/** The end time of work that did not get done. */
const NEVER = Infinity;

/** Returns when the operation completed, if the attempts that pass `isDone` complete it. */
function findCompletion(evidence: OutcomeEvidence, isDone: AttemptTest): number | undefined {
  const end = Math.min(findRequiredStepsEnd(evidence, isDone), findFallbackEnd(evidence, isDone));
  return end === NEVER ? undefined : end;
}

/** Says whether an attempt is an entry whose step must succeed. Being accepted by a queue is not completion. */
const isRequired = (attempt: Attempt, async: boolean): boolean =>
  attempt.entry && (!async || isConsumer(attempt)) && !isFallback(attempt);

/**
 * Each required step is done when its first attempt that passes `isDone` ends. Returns when the last of those steps was
 * done. Returns NEVER if one of them was not done, or if there is no required step.
 */
function findRequiredStepsEnd({ steps, async }: OutcomeEvidence, isDone: AttemptTest): number {
  let lastEnd: number | undefined;
  for (const { attempts } of steps) {
    let stepEnd: number | undefined;
    for (const attempt of attempts)
      if (isRequired(attempt, async))
        stepEnd = Math.min(stepEnd ?? NEVER, isDone(attempt) ? attempt.outer.fact.end : NEVER);
    if (stepEnd !== undefined) lastEnd = Math.max(lastEnd ?? stepEnd, stepEnd);
  }
  return lastEnd ?? NEVER;
}

/** A fallback entry is enough by itself. Returns when the first such entry that passes `isDone` ended, or NEVER. */
function findFallbackEnd({ entries }: OutcomeEvidence, isDone: AttemptTest): number {
  let firstEnd = NEVER;
  for (const entry of entries)
    if (isFallback(entry) && isDone(entry)) firstEnd = Math.min(firstEnd, entry.outer.fact.end);
  return firstEnd;
}

/**
 * The step's wrappers failed, yet every call beneath them got done, and at least one only after its caller had left.
 *
 *     checkout  |----- error -----|
 *     query      |-ok-|
 *     charge           |-timeout-|
 *     server            |------------ 200 --|
 */
function finishedAfterWrapperLeft({ attempts: wrappers }: Step): boolean {
  const beneath = new Set(wrappers.flatMap(({ children }) => children.map((child) => child.step)));
  const unsuccessful = [...beneath].filter(({ attempts }) => !attempts.some(hasSucceeded));
  return unsuccessful.length > 0 && unsuccessful.every(({ attempts }) => attempts.some(isAbandoned));
}

function mayHaveWrittenUnseen(attempt: Attempt): boolean {
  const mayWrite = !attempt.wrapper && !isRead(attempt);
  return mayWrite && (attempt.outcome === "uncertain" || isAbandoned(attempt));
}

/** A step that may write has an uncertain or abandoned attempt, and no success. */
export const mayHaveUnknownEffect = ({ attempts }: Step): boolean =>
  attempts.some(mayHaveWrittenUnseen) && !attempts.some(hasSucceeded);

/** A queue accepted the operation, and no consumer has been seen. */
function isQueued({ async, attempts, entries }: OutcomeEvidence): boolean {
  if (!async || attempts.some(isConsumer)) return false;
  const producers = attempts.filter(isProducer);
  return (producers.length > 0 ? producers : entries).some(hasSucceeded);
}
