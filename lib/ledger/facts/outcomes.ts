export const OPERATION_OUTCOMES = [
  "useful",
  "late",
  "expired",
  "uncertain",
  "rejected",
  "failed",
  "superseded",
  "deadLettered",
  "pending",
] as const;
export type OperationOutcome = (typeof OPERATION_OUTCOMES)[number];

export const ATTEMPT_OUTCOMES = [
  "succeeded",
  "failed",
  "rejected",
  "unsent",
  "expired",
  "abandoned",
  "uncertain",
  "cancelled",
] as const;
export type AttemptOutcome = (typeof ATTEMPT_OUTCOMES)[number];

/** The values of `operation.outcome`, which an operator's resolution also takes. */
export const STATED_OUTCOMES = ["completed", "failed", "rejected", "expired", "superseded", "dead_lettered"] as const;
export type StatedOutcome = (typeof STATED_OUTCOMES)[number];

/** How one span ended, by its own account. An attempt's outcome is judged from the results of its sides. */
export type SpanResult =
  | "ok"
  | "failed"
  | "refused"
  | "unsent"
  /** Timed out, was cancelled, or lost the connection. */
  | "gaveUp"
  /** Says that something further on did not answer: 502, 504. */
  | "gateway"
  /** Says nothing either way: the call inside it does. */
  | "silent";

export const isAdmitted = (outcome: AttemptOutcome): boolean => outcome !== "rejected" && outcome !== "unsent";
