import { earlier } from "../facts/fact";
import { isAdmitted, type OperationOutcome, type StatedOutcome } from "../facts/outcomes";
import { type Attempt, STATED, stated } from "./attempts";
import { isConsumer, isProducer } from "./entries";
import type { Side } from "./sides";
import type { Step } from "./steps";

/** An operator's verdict on an operation, made at `at` (epoch microseconds). */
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
  /** When the outcome will change with no new span. */
  expiresAt?: number;
}

const succeeded = ({ outcome }: Attempt): boolean => outcome === "succeeded";
const abandoned = ({ outcome }: Attempt): boolean => outcome === "abandoned";
const inTime = ({ fact, deadline }: Side): boolean => deadline === undefined || fact.end <= deadline;
const timely = (attempt: Attempt): boolean => succeeded(attempt) && inTime(attempt.outer);
const endOf = ({ outer }: Attempt): number => outer.fact.end;
const lastEnded = (attempts: Attempt[]): Attempt | undefined =>
  attempts.reduce<Attempt | undefined>((last, next) => (last && endOf(last) > endOf(next) ? last : next), undefined);

const isFallback = (attempt: Attempt): boolean => stated(attempt, STATED.kind) === "fallback";

/** Whether an entry must succeed. Being accepted by a queue does not complete an asynchronous operation. */
const isDecisive = (entry: Attempt, { async }: OutcomeEvidence): boolean =>
  (!async || isConsumer(entry)) && !isFallback(entry);

/** When the last of the decisive entries' steps first had one that `counts`; Infinity if one never had, or there is none. */
function completion(evidence: OutcomeEvidence, counts: (attempt: Attempt) => boolean): number {
  let last = -1;
  for (const { attempts } of evidence.steps) {
    let first = -1;
    for (const attempt of attempts)
      if (attempt.entry && isDecisive(attempt, evidence))
        first = Math.min(first < 0 ? Infinity : first, counts(attempt) ? endOf(attempt) : Infinity);
    last = Math.max(last, first);
  }
  return last < 0 ? Infinity : last;
}

/** A fallback entry is enough by itself, and is not needed when the others succeed. */
function completionByFallback({ entries }: OutcomeEvidence, counts: (attempt: Attempt) => boolean): number {
  let first = Infinity;
  for (const entry of entries) if (isFallback(entry) && counts(entry)) first = Math.min(first, endOf(entry));
  return first;
}

function firstCompletion(evidence: OutcomeEvidence, counts: (attempt: Attempt) => boolean): number | undefined {
  const at = Math.min(completion(evidence, counts), completionByFallback(evidence, counts));
  return at === Infinity ? undefined : at;
}

/** A useful operation needed a fallback if its entries did, or if one succeeded on the way to their success. */
export function neededFallback(evidence: OutcomeEvidence): boolean {
  if (!evidence.attempts.some(isFallback)) return false;
  if (completionByFallback(evidence, timely) < completion(evidence, timely)) return true;
  const contributing = new Set<Attempt>();
  for (const attempt of evidence.attempts) {
    const onTheWay = attempt.entry || (attempt.parent && contributing.has(attempt.parent));
    if (onTheWay && succeeded(attempt) && !attempt.outer.background) contributing.add(attempt);
  }
  return [...contributing].some((attempt) => !attempt.entry && isFallback(attempt));
}

function lastToState(sides: Side[]): Side | undefined {
  let side: Side | undefined;
  for (const next of sides) {
    if (next.fact.shape.statedOutcome === null) continue;
    if (!side || (next.fact.end - side.fact.end || earlier(next.fact, side.fact)) > 0) side = next;
  }
  return side;
}

function statedVerdict(evidence: OutcomeEvidence, side: Side | undefined): OutcomeDecision | undefined {
  const { resolution, entries, deadline } = evidence;
  const claim =
    resolution && resolution.at >= (side?.fact.end ?? 0)
      ? { ...resolution, deadline, reason: "resolved" as const }
      : side && {
          outcome: side.fact.shape.statedOutcome as StatedOutcome,
          at: side.fact.end,
          deadline: side.deadline,
          reason: "stated" as const,
        };
  if (!claim || entries.some((entry) => succeeded(entry) && entry.outer.fact.start > claim.at)) return undefined;

  const { outcome, reason, at } = claim;
  if (outcome !== "completed") return { outcome: outcome === "dead_lettered" ? "deadLettered" : outcome, reason };
  if (claim.deadline !== undefined && at > claim.deadline) return { outcome: "late", reason };
  // An operator confirms an effect long after it happened.
  const happenedAt = reason === "resolved" ? (lastEnded(entries)?.outer.fact.end ?? at) : at;
  return { outcome: "useful", reason, usefulAt: firstCompletion(evidence, timely) ?? happenedAt };
}

/** The wrapper failed, yet everything that it called got done, some of it after the caller had left. */
function finishedUnseen({ step }: Attempt): boolean {
  const beneath = new Set(step.attempts.flatMap((wrapper) => wrapper.children.map((child) => child.step)));
  const unseen = [...beneath].filter(({ attempts }) => !attempts.some(succeeded));
  return unseen.length > 0 && unseen.every(({ attempts }) => attempts.some(abandoned));
}

function lateVerdict(evidence: OutcomeEvidence): OutcomeDecision | undefined {
  if (firstCompletion(evidence, succeeded) !== undefined) return { outcome: "late", reason: "pastDeadline" };
  const judged = new Map<Step, boolean>();
  const gotDone = (entry: Attempt): boolean => {
    if (!entry.wrapper || succeeded(entry)) return succeeded(entry) || abandoned(entry);
    if (!judged.has(entry.step)) judged.set(entry.step, finishedUnseen(entry));
    return judged.get(entry.step) as boolean;
  };
  return firstCompletion(evidence, gotDone) === undefined ? undefined : { outcome: "late", reason: "callerLeft" };
}

export function mayHaveUnknownEffect({ attempts }: Step): boolean {
  const unknown = (attempt: Attempt): boolean => {
    const method = stated(attempt, ({ shape }) => shape.method);
    return (
      (attempt.outcome === "uncertain" || abandoned(attempt)) &&
      !attempt.wrapper &&
      method !== "GET" &&
      method !== "HEAD"
    );
  };
  return attempts.some(unknown) && !attempts.some(succeeded);
}

function isQueued({ async, attempts, entries }: OutcomeEvidence): boolean {
  if (!async || attempts.some(isConsumer)) return false;
  const producers = attempts.filter(isProducer);
  return (producers.length ? producers : entries).some(succeeded);
}

/** The first rule that applies. `now` is epoch microseconds. */
export function judgeOperation(evidence: OutcomeEvidence, now: number): OutcomeDecision {
  const { entries, steps, deadline } = evidence;
  const stating = lastToState(evidence.sides);
  const claimed = (evidence.resolution || stating) && statedVerdict(evidence, stating);
  if (claimed) return claimed;
  const usefulAt = firstCompletion(evidence, timely);
  if (usefulAt !== undefined) return { outcome: "useful", reason: "inTime", usefulAt };
  const late = lateVerdict(evidence);
  if (late) return late;
  if (steps.some(mayHaveUnknownEffect)) return { outcome: "uncertain", reason: "unknownEffect" };

  if (entries.some(({ outcome }) => outcome === "expired")) return { outcome: "expired", reason: "droppedExpired" };
  const queued = isQueued(evidence);
  if (queued && deadline !== undefined && now > deadline) return { outcome: "expired", reason: "expiredInQueue" };
  const last = lastEnded(entries)?.outer;
  if (last?.deadline !== undefined && last.fact.end >= last.deadline)
    return { outcome: "expired", reason: "endedPastDeadline" };
  if (queued) return { outcome: "pending", reason: "queued", expiresAt: deadline };

  const tried = entries.flatMap((entry) => (entry.wrapper ? entry.children : entry));
  if (!tried.some(({ outcome }) => isAdmitted(outcome))) return { outcome: "rejected", reason: "neverAdmitted" };
  return { outcome: "failed", reason: "noSuccess" };
}
