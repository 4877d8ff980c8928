// Tells retries from loops, polls and fan-out, among the attempts of one caller that make the same call.
//
//     |-503-|  |-200-|     a retry: the first attempt had ended without success
//     |-200-|  |-200-|     a loop or a poll: the first attempt had succeeded
//     |--503--|
//       |--200--|          fan-out: the first attempt had not ended

import TinyQueue from "tinyqueue";
import { SmallMap } from "../small-collections";
import { type Attempt, earlierAttempt, hashCall, statedError, statedKind, statedNumber } from "./attempts";

/** Clocks and timers are not finer than 2 ms, so attempts that start closer together are concurrent. */
const CLOCK_SLACK_MICROS = 2000;

/** One caller's tries at one call. */
interface RetryLoop {
  latest: Attempt;
  succeeded: boolean;
}

/** An attempt that left its loop without a success. This record is stale once the loop has a later attempt. */
interface SiblingFailure {
  loop: RetryLoop;
  attempt: Attempt;
}

const byEnd = (a: SiblingFailure, b: SiblingFailure): number =>
  a.attempt.outer.fact.end - b.attempt.outer.fact.end || earlierAttempt(a.attempt, b.attempt);

/**
 * Says whether an attempt began together with one that began at `start`. Parallel calls that fail before they are sent
 * can end one after another. But a call that had its answer, or that is failing over, was waited for however quick it was.
 */
function mayBeConcurrent({ outer: { fact }, caller }: Attempt, start: number, failsOver: boolean): boolean {
  if (fact.start <= start - CLOCK_SLACK_MICROS) return false;
  // Node gives start times in whole milliseconds, which cannot show what came first.
  if (start % 1000 === 0 && fact.start % 1000 === 0) return true;
  return fact.end > start || fact.start === start || !(failsOver || caller?.fact.shape.httpStatus);
}

/** The loops of one call that could be tried again. A queue and a heap keep a wide fan-out from taking quadratic time. */
class RetryCandidates {
  readonly #byStart: SiblingFailure[] = [];
  #next = 0;
  readonly #byEnd = new TinyQueue<SiblingFailure>([], byEnd);

  add(failure: SiblingFailure): void {
    this.#byStart.push(failure);
  }

  /**
   * Takes the loop that an attempt which began at `start` continues. The loop's latest attempt must not be concurrent
   * with it, and must have ended, give or take 2 ms. Of several such loops, the earliest to end is taken.
   * Call this method in order of `start`.
   */
  take(start: number, failsOver: boolean): RetryLoop | undefined {
    for (let failure = this.#byStart[this.#next]; failure; failure = this.#byStart[++this.#next]) {
      if (mayBeConcurrent(failure.attempt, start, failsOver)) break;
      this.#byEnd.push(failure);
    }
    for (let failure = this.#byEnd.peek(); failure; failure = this.#byEnd.peek()) {
      if (failure.attempt.outer.fact.end > start + CLOCK_SLACK_MICROS) return undefined;
      this.#byEnd.pop();
      if (failure.loop.latest === failure.attempt) return failure.loop;
    }
    return undefined;
  }
}

/** An attempt says that it repeats an earlier attempt if it is numbered above 1, or has any kind but `fallback`. */
export function isMarkedAsRepeat(attempt: Attempt): boolean {
  const kind = statedKind(attempt);
  return (kind !== undefined && kind !== "fallback") || (statedNumber(attempt) ?? 1) > 1;
}

/** Returns a key that is equal for attempts whose outermost spans have the same service and name. */
export const spanNameKey = ({ outer }: Attempt): string => `${outer.fact.shape.ownLayer.text}${outer.fact.shape.name}`;

const mayFailOver = ({ caller }: Attempt): boolean => caller?.fact.shape.mayFailOver === true;

const wasNotFound = (attempt: Attempt): boolean =>
  attempt.outcome === "failed" && /^(?:404|NOT_FOUND)$/.test(statedError(attempt) ?? "");

/**
 * Finds the attempts that asked for something which was not there yet, and that their caller went on to get.
 *
 *     GET /file  |-404-|   |-404-|   |-200-|     three steps, and no retry
 */
export function findPolls(siblings: Attempt[]): Set<Attempt> | undefined {
  if (!siblings.some(wasNotFound)) return undefined;
  const polls = new Set<Attempt>();
  const foundLater = new Set<number>();
  for (const attempt of siblings.toReversed()) {
    if (attempt.outcome === "succeeded") foundLater.add(hashCall(attempt));
    else if (wasNotFound(attempt) && foundLater.has(hashCall(attempt))) polls.add(attempt);
  }
  return polls;
}

export class Siblings {
  /** The loops that could be tried again, by their call. A loop that may fail over is also here by its request. */
  readonly #candidates = new SmallMap<number, RetryCandidates>();
  /** The latest loop of each call and of each span name. It is kept only if some sibling is marked as a repeat. */
  readonly #latest: Map<number | string, RetryLoop> | undefined;

  constructor(
    hasMarkedRepeats: boolean,
    private readonly polls?: Set<Attempt>,
  ) {
    this.#latest = hasMarkedRepeats ? new Map() : undefined;
  }

  /** Adds the caller's next attempt, in order of start. Returns the attempt that it retries, if any. */
  add(attempt: Attempt, call: number): Attempt | undefined {
    const continued =
      this.#latest && isMarkedAsRepeat(attempt)
        ? this.#findLoopOfMarkedRepeat(attempt, call)
        : (this.#candidates.get(call)?.take(attempt.outer.fact.start, false) ?? this.#findLoopToFailOver(attempt));
    const previous = continued?.latest;

    const loop = continued ?? { latest: attempt, succeeded: false };
    loop.latest = attempt;
    loop.succeeded ||= attempt.outcome === "succeeded";
    this.#latest?.set(call, loop).set(spanNameKey(attempt), loop);
    // The loop is tested and not the attempt, because a hedge that loses to a success leaves nothing to retry.
    if (!loop.succeeded && !this.polls?.has(attempt)) {
      this.#addCandidate(call, { loop, attempt });
      if (mayFailOver(attempt)) this.#addCandidate(attempt.request, { loop, attempt });
    }
    return previous;
  }

  #addCandidate(key: number, failure: SiblingFailure): void {
    (this.#candidates.get(key) ?? this.#candidates.add(key, new RetryCandidates())).add(failure);
  }

  /** The same request to another address after a failure is a retry, unless another service answers it. */
  #findLoopToFailOver(attempt: Attempt): RetryLoop | undefined {
    if (!mayFailOver(attempt) || statedKind(attempt) === "fallback") return undefined;
    const loop = this.#candidates.get(attempt.request)?.take(attempt.outer.fact.start, true);
    // The rule for the same address has been tried already, and it found no retry.
    if (loop?.latest.layer.hash === attempt.layer.hash) return undefined;
    const before = loop?.latest.receiver?.fact.shape.service;
    const now = attempt.receiver?.fact.shape.service;
    return before === undefined || now === undefined || before === now ? loop : undefined;
  }

  /** A marked repeat continues the latest loop with its call, or else with its span's name. */
  #findLoopOfMarkedRepeat(attempt: Attempt, call: number): RetryLoop | undefined {
    const loop = this.#latest?.get(call) ?? this.#latest?.get(spanNameKey(attempt));
    // Stock resend counters count redirects too, and following a redirect is not a retry.
    const status = loop?.latest.caller?.fact.shape.httpStatus ?? 0;
    return status >= 300 && status < 400 ? undefined : loop;
  }
}
