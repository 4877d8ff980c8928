// Divides an attempt's time into admission, waiting, executing and time in dependencies.

import { isAdmitted } from "../facts/outcomes";
import { type Attempt, earlierAttempt, statedWait } from "./attempts";
import { isConsumer, isProducer } from "./entries";

/** Where an attempt's time went, in microseconds. */
export interface TimeBreakdown {
  /** Time spent being refused, or on the way to the callee and back. */
  admission: number;
  /** Time spent in a queue, or waiting for a connection. It is undefined if no span shows it. */
  waiting: number | undefined;
  executing: number;
  inDependency: number;
}

/**
 * The attempt that published each message, by the message's id. It is undefined for an operation with no deliveries.
 */
export type Publishers = Map<string | undefined, Attempt> | undefined;

export const indexPublishers = (attempts: Attempt[]): Publishers =>
  attempts.some(isConsumer)
    ? new Map(attempts.filter(isProducer).map((producer) => [producer.outer.messageId, producer]))
    : undefined;

const findPublisher = ({ parent, outer }: Attempt, publishers: Publishers): Attempt | undefined =>
  parent && isProducer(parent) ? parent : publishers?.get(outer.messageId);

/** Finds the first delivery of each message, by the attempt that published the message. */
export function findFirstDeliveries(attempts: Attempt[], publishers: Publishers): Map<Attempt | undefined, Attempt> {
  const deliveries = attempts.filter(isConsumer).sort(earlierAttempt).reverse();
  return new Map(deliveries.map((delivery) => [findPublisher(delivery, publishers), delivery]));
}

function measureWaitInQueue(attempt: Attempt, publishers: Publishers): number | undefined {
  const producer = isConsumer(attempt) && !attempt.previous ? findPublisher(attempt, publishers) : undefined;
  return producer && Math.max(0, attempt.outer.fact.start - producer.outer.fact.end);
}

/** The pause before a retry, and the wait for a connection, are time spent on the call. */
function findStartOfWait({ outer, previous, parent }: Attempt): number {
  const start = outer.fact.start - Math.max(0, outer.connectionWait);
  return previous && previous.parent === parent ? Math.min(start, previous.outer.fact.end) : start;
}

/** Measures for how long at least one of the attempt's calls was under way, between `from` and `to`. */
function measureTimeInCalls({ children }: Attempt, from: number, to: number): number {
  let total = 0;
  let covered = from;
  for (const child of children) {
    if (isConsumer(child)) continue;
    const end = Math.min(to, child.outer.fact.end);
    total += Math.max(0, end - Math.max(covered, findStartOfWait(child)));
    covered = Math.max(covered, end);
  }
  return total;
}

export function breakDownTime(attempt: Attempt, work: number, publishers: Publishers): TimeBreakdown {
  const { outer, caller, receiver } = attempt;
  const queued = statedWait(attempt) ?? measureWaitInQueue(attempt, publishers);
  const waiting = queued ?? (outer.connectionWait < 0 ? undefined : outer.connectionWait);
  const { start, end } = (caller ?? outer).fact;
  if (!isAdmitted(attempt.outcome)) return { admission: end - start, waiting, executing: 0, inDependency: 0 };

  // Only durations are compared, because the two sides have different clocks.
  const outsideCallee = attempt.hidden ? 0 : Math.max(0, end - start - work);
  const { fact } = receiver ?? caller ?? outer;
  const inDependency = measureTimeInCalls(attempt, fact.start, fact.start + work);
  // A server may start its span before or after a request waits for a worker. The wait is taken to be inside the span
  // if it does not fit outside the span, and does fit inside.
  const waited = isConsumer(attempt) ? 0 : (queued ?? 0);
  const waitedInside = waited > outsideCallee && waited <= work - inDependency ? waited : 0;
  return {
    admission: Math.max(0, outsideCallee - (waited - waitedInside)),
    waiting,
    executing: work - inDependency - waitedInside,
    inDependency,
  };
}
