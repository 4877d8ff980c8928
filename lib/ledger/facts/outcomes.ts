// Stored totals refer to an outcome by its position in these lists, so the order must not change.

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

/** How one span says that it ended. An attempt's outcome is judged from the results of all its spans. */
export type SpanResult =
  | "ok"
  | "failed"
  | "refused"
  | "unsent"
  /** The span timed out, was cancelled, or lost the connection. */
  | "gaveUp"
  /** The span says that something further on did not answer, as 502 and 504 do. */
  | "gateway"
  /** The span does not say how it ended, so the call inside it decides. */
  | "silent";

export const isAdmitted = (outcome: AttemptOutcome): boolean => outcome !== "rejected" && outcome !== "unsent";

/** The kinds of work that no user asked for. Stored accounts refer to a kind by its position in this list. */
export const BACKGROUND_KINDS = ["probe", "scrape", "stream", "database", "connection", "queue", "schedule"] as const;
export type BackgroundKind = (typeof BACKGROUND_KINDS)[number];
