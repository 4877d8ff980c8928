import type { Attempt } from "./attempts";
import type { Layer } from "./layer";
import type { Operation } from "./operation";
import { ATTEMPT_OUTCOMES, OPERATION_OUTCOMES } from "./outcomes";
import type { Step } from "./steps";
import { duplicatesOf, type Rate, workOf } from "./work";

export const DIMENSIONS = ["environment", "name", "class", "tenant"] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/** Text that repeats is stored once, as a term, and referred to by number. No term is numbered 0. */
export type TermKind = Dimension | "shape" | "layer" | "traits";
export type TermOf = (kind: TermKind, text: string) => number;

export const OperationFlag = { inferred: 1, degraded: 2, conflict: 4 } as const;
export const PostingFlag = { firstOfOperation: 1, firstOfStep: 2, priced: 4 } as const;

/** One attempt, as the measures see it. The two "first" flags are within its layer. */
export interface Posting {
  layer: number;
  /** The traits of its receiving side, or 0. */
  receiver: number;
  /** An index into ATTEMPT_OUTCOMES. */
  outcome: number;
  flags: number;
  startedAt: number;
  work: number;
  afterDeadline: number;
  cost: number;
}

/** All that one operation adds to the measures. Times are microseconds, and cost is in billionths. */
export interface Account {
  /** A term for each of DIMENSIONS, or 0. */
  dimensions: number[];
  /** An index into OPERATION_OUTCOMES. */
  outcome: number;
  flags: number;
  startedAt: number;
  endedAt: number;
  /** 0 unless it is useful. */
  usefulAt: number;
  steps: number;
  duplicateEffects: number;
  possibleDuplicates: number;
  postings: Posting[];
}

/** The last moment at which it adds to a series. */
export function lastEventOf({ startedAt, usefulAt, postings }: Account): number {
  let last = Math.max(startedAt, usefulAt);
  for (const posting of postings) last = Math.max(last, posting.startedAt);
  return last;
}

export const countedAttempts = ({ attempts }: Step): Attempt[] => attempts.filter(({ wrapper }) => !wrapper);

export function accountOf(operation: Operation, rates: readonly Rate[], termOf: TermOf): Account {
  const { key, verdict } = operation;
  const dimension = (kind: Dimension, value: string | null): number => (value === null ? 0 : termOf(kind, value));
  const account: Account = {
    dimensions: [
      dimension("environment", key.environment),
      dimension("name", operation.name),
      dimension("class", operation.class),
      dimension("tenant", operation.tenant),
    ],
    outcome: OPERATION_OUTCOMES.indexOf(verdict.outcome),
    flags:
      (key.identity === "inferred" ? OperationFlag.inferred : 0) |
      (operation.degraded ? OperationFlag.degraded : 0) |
      (operation.conflict ? OperationFlag.conflict : 0),
    startedAt: operation.startedAt,
    endedAt: operation.endedAt,
    usefulAt: verdict.usefulAt ?? 0,
    steps: 0,
    duplicateEffects: 0,
    possibleDuplicates: 0,
    postings: [],
  };

  const lastStepIn = new Map<Layer["text"], Step>();
  for (const step of operation.steps) {
    const attempts = countedAttempts(step);
    if (attempts.length > 0) account.steps++;
    if (attempts.length > 1) {
      const { known, possible } = duplicatesOf(attempts);
      account.duplicateEffects += known;
      account.possibleDuplicates += possible;
    }
    for (const attempt of attempts) {
      const { layer, receiver } = attempt;
      const { work, afterDeadline, cost } = workOf(attempt, rates);
      const lastStep = lastStepIn.get(layer.text);
      if (lastStep !== step) lastStepIn.set(layer.text, step);
      account.postings.push({
        layer: termOf("layer", layer.text),
        receiver: receiver ? termOf("traits", receiver.fact.shape.traitsText) : 0,
        outcome: ATTEMPT_OUTCOMES.indexOf(attempt.outcome),
        flags:
          (lastStep ? 0 : PostingFlag.firstOfOperation) |
          (lastStep === step ? 0 : PostingFlag.firstOfStep) |
          (cost === undefined ? 0 : PostingFlag.priced),
        startedAt: attempt.outer.fact.start,
        work,
        afterDeadline,
        cost: cost ?? 0,
      });
    }
  }
  return account;
}
