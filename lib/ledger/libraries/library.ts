/** An error that a library raises. When both are given, both must match. */
export interface ErrorSign {
  /** Compared with `error.type` and exception types, whole or after their last dot. */
  types?: string[];
  /** Tried on the status message and exception messages. */
  message?: RegExp;
}

/** What one stock library's spans mean. */
export interface Library {
  name: string;
  /** Attributes that count tries, with the value that each has on the first. */
  counters?: { key: string; first: 0 | 1 }[];
  /** Refused before anything was sent: an open breaker, a full bulkhead, a rate limiter. */
  refused?: ErrorSign[];
  /** Failed while connecting, so nothing left. */
  unsent?: ErrorSign[];
  /** Timed out or lost the connection, so the callee may have acted. */
  gaveUp?: ErrorSign[];
}
