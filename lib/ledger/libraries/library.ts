import type { SpanKind } from "../../spans/span";
import type { BackgroundKind, SpanResult } from "../facts/outcomes";

/** Matches an error that a library raises. Each of `types`, `message` and `spanName` that is given must match. */
export interface ErrorPattern {
  /**
   * These names are compared with the part of `error.type`, or of an exception's type, that follows the last dot. They
   * are compared with a database's error code too.
   */
  types?: string[];
  /** This pattern is tried on the status message and on exception messages. */
  message?: RegExp;
  spanName?: RegExp;
  /** The name under which the error is counted, whatever type the library gives it. */
  name?: string;
  /** A time limit ran out, although the caller knows how the call ended. */
  timeout?: true;
}

/**
 * What a span is for.
 * - `overhead`: overhead, such as a reconnect, an empty poll or a settlement. Neither it nor what it calls is an attempt.
 * - `routine`: traffic such as a health check. It is an attempt if an operation makes it, but is not demand by itself.
 * - `receive`: the span takes delivery of a message, but does not show the work on the message.
 * - `connect`: the span opens a connection, or takes one from a pool. That is waiting, and is an attempt only if it fails.
 * - `detail`: one part of another call, such as its DNS lookup or the reading of its rows. It is never an attempt.
 * - `work`: anything else.
 */
export type SpanRole = "work" | "overhead" | "routine" | "receive" | "connect" | "detail";

/** What a span really means, where its own kind, status or attributes mislead. */
export interface Meaning {
  kind?: SpanKind;
  role?: SpanRole;
  /** The kind of background work that the span is, when no operation makes it. */
  background?: BackgroundKind;
  /** The span calls a database of this system, although no attribute says so. */
  database?: string;
  result?: SpanResult;
  error?: string;
  /** The span hands its message back to the broker, or gives up on it. So the delivery above the span failed. */
  failsDelivery?: true;
  /** The span tells the broker that its message was handled, or is a delivery that records having done so. */
  acknowledges?: true;
  /** The span is a delivery that ends without an error, whatever its handler did. */
  hidesFailure?: true;
  /** The span settles a message by calling this database system, in which the library keeps its queues. */
  settlesIn?: string;
  /** The message has no id, so the id of this producer's span identifies it. */
  namesMessage?: true;
  /** The span repeats an earlier try, although it has no attempt number. */
  repeats?: true;
  /** True if the server ends this span when its caller hangs up. False if it goes on, and records an ordinary answer. */
  endsAtHangUp?: boolean;
  /** The span only finds an address or opens a connection, so it cannot have written anything. */
  onlyConnects?: true;
  /**
   * The span takes a database connection from a pool. `withoutBegin` means that the driver starts a transaction without
   * a statement, and refuses to roll back outside one.
   */
  takesConnection?: "plain" | "withoutBegin";
  /** The callee throttles with an HTTP 400, and the library tries again only after a 400 that is a refusal. */
  throttlesWith400?: true;
  /** A web framework made this INTERNAL span around a handler or a middleware. */
  handlesRequest?: true;
  /** The span sends one piece of the body of an answer. */
  sendsChunk?: true;
  rpc?: true;
}

/** Every condition that is given must hold. */
export interface SpanRule {
  scope?: RegExp;
  name?: RegExp;
  kind?: SpanKind;
  /** Attributes that the span must have, whatever their values. */
  has?: string[];
  /** Attributes that the span must not have. An empty value counts as none. */
  lacks?: string[];
  /**
   * Attributes whose values must match. An absent attribute is tried as empty text. Use only attributes with few
   * distinct values, because each value makes a new shape.
   */
  values?: Record<string, RegExp>;
  event?: RegExp;
  means: Meaning;
  /** Takes this property from the first group of `name`, or else of the first pattern in `values`. */
  captures?: "callee" | "destination" | "system" | "database";
}

/** What one stock library's spans mean. */
export interface Library {
  name: string;
  /** The library's own keys for attributes that the ledger reads. */
  aliases?: Record<string, string[]>;
  /** Every span of the library has these attributes. They are given if its aliases mean other things on other spans. */
  aliasesNeed?: string[];
  /** Attributes that count tries, with the value that each has on the first try. */
  counters?: { key: string; first: 0 | 1 }[];
  /** How a span that covers a whole retry loop says how many tries failed inside it. */
  hiddenRetries?: { key: string } | { event: string };
  /** Sets of attributes that together identify a message. Each part lists its spellings. */
  messageIds?: string[][][];
  /** For each property of `Meaning`, the first rule that matches and sets the property wins. */
  spans?: SpanRule[];
  /** The types of exceptions that only wrap another exception. */
  wrappers?: string[];
  /** Errors that only report an ordinary result, such as a cache miss. The call succeeded. */
  benign?: ErrorPattern[];
  /** Errors that say that the call was not made, and that the library makes it in another way. It is not an attempt. */
  skipped?: ErrorPattern[];
  /** Errors that the callee answers with, so the call is known to have failed. */
  failed?: ErrorPattern[];
  /** Errors that refuse a call before anything is sent: an open breaker, a full bulkhead, a rate limiter. */
  refused?: ErrorPattern[];
  /** Errors that happen while connecting, so the request was never sent. */
  unsent?: ErrorPattern[];
  /** Errors that mean a timeout or a lost connection, so the callee may have acted. */
  gaveUp?: ErrorPattern[];
}
