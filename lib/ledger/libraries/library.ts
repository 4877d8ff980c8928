import type { SpanKind } from "../../spans/span";
import type { SpanResult } from "../facts/outcomes";

/** An error that a library raises. When both are given, both must match. */
export interface ErrorSign {
  /** Compared with `error.type` and exception types, after their last dot. */
  types?: string[];
  /** Tried on the status message and exception messages. */
  message?: RegExp;
}

/**
 * `chore`: never an attempt, nor is what it calls. `upkeep`: the same, but only when no operation is behind it.
 * `receive`: takes delivery of a message, but does not show the work. `work`: anything else.
 */
export type SpanRole = "work" | "chore" | "upkeep" | "receive";

/** What a span means, where that is not what it says. */
export interface Meaning {
  kind?: SpanKind;
  role?: SpanRole;
  result?: SpanResult;
  error?: string;
  /** A settlement that hands its message back, or gives up on it: the delivery above it failed. */
  failsDelivery?: true;
  /** It tells the broker that its message was handled, or is a delivery that records having done so. */
  acknowledges?: true;
  /** A delivery that ends without an error whatever its handler did. */
  hidesFailure?: true;
  /** A settlement that the library makes by calling this database system, in which it keeps its queues. */
  settlesIn?: string;
  /** A producer's span is all that identifies its message. */
  namesMessage?: true;
  /** It repeats an earlier try, though it has no number. */
  repeats?: true;
  rpc?: true;
}

/** Every condition that is given must hold. */
export interface SpanRule {
  scope?: RegExp;
  name?: RegExp;
  kind?: SpanKind;
  /** Attributes that it must have, whatever their values. */
  has?: string[];
  /** Attributes whose values must match; absent ones are tried as empty text. These must have few distinct values. */
  values?: Record<string, RegExp>;
  event?: RegExp;
  means: Meaning;
  /** The callee or the destination: the first group of `name`, or of the first of `values`. */
  captures?: "callee" | "destination";
}

/** What one stock library's spans mean. */
export interface Library {
  name: string;
  /** Its own keys for names that the ledger reads. */
  aliases?: Record<string, string[]>;
  /** Attributes that count tries, with the value that each has on the first. */
  counters?: { key: string; first: 0 | 1 }[];
  /** How a span that covers a whole retry loop says how many tries failed inside it. */
  hiddenRetries?: { key: string } | { event: string };
  /** Sets of attributes that together identify a message. Each part lists its spellings. */
  messageIds?: string[][][];
  /** For each thing that they decide, the first that matches counts. */
  spans?: SpanRule[];
  /** Refused before anything was sent: an open breaker, a full bulkhead, a rate limiter. */
  refused?: ErrorSign[];
  /** Failed while connecting, so nothing left. */
  unsent?: ErrorSign[];
  /** Timed out or lost the connection, so the callee may have acted. */
  gaveUp?: ErrorSign[];
}
