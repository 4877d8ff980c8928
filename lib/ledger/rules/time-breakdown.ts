import { isAdmitted } from "../facts/outcomes";
import { type Attempt, earlierAttempt, STATED, stated } from "./attempts";
import { isConsumer, isProducer } from "./entries";

/** The four places where an attempt's time can go, in microseconds. */
export interface TimeBreakdown {
  /** Being refused, or on the way to the callee and back. */
  admission: number;
  /** Undefined when no span shows it. */
  waiting: number | undefined;
  executing: number;
  inDependency: number;
}

/** The attempt that published each message, by its id. Undefined for an operation with no deliveries. */
export type Publishers = Map<string | undefined, Attempt> | undefined;

export const indexPublishers = (attempts: Attempt[]): Publishers =>
  attempts.some(isConsumer)
    ? new Map(attempts.filter(isProducer).map((producer) => [producer.outer.messageId, producer]))
    : undefined;

const publisherOf = ({ parent, outer }: Attempt, publishers: Publishers): Attempt | undefined =>
  parent && isProducer(parent) ? parent : publishers?.get(outer.messageId);

/** By the attempt that published its message. */
export function findFirstDeliveries(attempts: Attempt[], publishers: Publishers): Map<Attempt | undefined, Attempt> {
  const deliveries = attempts.filter(isConsumer).sort(earlierAttempt).reverse();
  return new Map(deliveries.map((delivery) => [publisherOf(delivery, publishers), delivery]));
}

function waitInQueue(attempt: Attempt, publishers: Publishers): number | undefined {
  const producer = isConsumer(attempt) && !attempt.previous ? publisherOf(attempt, publishers) : undefined;
  return producer && Math.max(0, attempt.outer.fact.start - producer.outer.fact.end);
}

/** How much of `from` to `to` had at least one call under way. */
function timeInCalls({ children }: Attempt, from: number, to: number): number {
  let total = 0;
  let covered = from;
  for (const child of children) {
    if (isConsumer(child)) continue;
    const end = Math.min(to, child.outer.fact.end);
    total += Math.max(0, end - Math.max(covered, child.outer.fact.start));
    covered = Math.max(covered, end);
  }
  return total;
}

export function breakDownTime(attempt: Attempt, work: number, publishers: Publishers): TimeBreakdown {
  const { outer, caller, receiver } = attempt;
  const waiting = stated(attempt, STATED.queued) ?? waitInQueue(attempt, publishers);
  const { start, end } = (caller ?? outer).fact;
  if (!isAdmitted(attempt.outcome)) return { admission: end - start, waiting, executing: 0, inDependency: 0 };

  // Only durations are compared, as the two sides have different clocks.
  const outside = attempt.hidden ? 0 : Math.max(0, end - start - work);
  const { fact } = receiver ?? caller ?? outer;
  const inDependency = timeInCalls(attempt, fact.start, fact.start + work);
  // A server may start its span before a request has waited for a worker, or after.
  const waited = isConsumer(attempt) ? 0 : (waiting ?? 0);
  const waitedInside = waited > outside && waited <= work - inDependency ? waited : 0;
  return {
    admission: Math.max(0, outside - (waited - waitedInside)),
    waiting,
    executing: work - inDependency - waitedInside,
    inDependency,
  };
}
