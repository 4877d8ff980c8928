// Works out how a delivery ended from its own spans. The rules in the configuration are for counting, and are not
// applied here.
import { groupBy } from "../../collections";
import type { TraceNode } from "../../ledger/assembly/trace-node";
import { forwardsMessage, isRead } from "./harm";
import type { ObservedDeadLetter } from "./input";
import type { Delivery } from "./surroundings";
import { isKind, isWithin } from "./trace-index";

/** Some SDKs round a span's start to the millisecond. This tolerance is in microseconds. */
const CLOCK_STEP = 2000;

function hasError({ fact: { shape } }: TraceNode): boolean {
  if (shape.statedOutcome !== null && shape.statedOutcome !== "completed") return true;
  return shape.attemptOutcome
    ? shape.attemptOutcome !== "succeeded"
    : shape.result !== "ok" && shape.result !== "silent";
}

/** Returns the spans of the delivery's own service, without the spans of other deliveries that it led to. */
function findHandlerSpans({ span, beneath }: Delivery): TraceNode[] {
  const inner = beneath.filter((node) => isKind(node, "consumer", "server"));
  return beneath.filter(
    (node) => node.fact.shape.service === span.fact.shape.service && !inner.some((other) => isWithin(node, other)),
  );
}

/**
 * Returns the delivery's calls that failed and were not retried successfully, earliest first. A read that finds
 * nothing has not failed, but a write that finds nothing has.
 */
export function findFailedCalls(delivery: Delivery, { details }: ObservedDeadLetter): TraceNode[] {
  const latest = new Map<number, TraceNode>();
  for (const node of findHandlerSpans(delivery).sort((a, b) => a.fact.end - b.fact.end)) {
    latest.delete(node.fact.request);
    latest.set(node.fact.request, node);
  }
  return [...latest.values()].filter((node) => {
    const own = details.get(node.fact);
    return own?.status === 404 || own?.excused ? !isRead(node, own) : hasError(node) || (own?.status ?? 0) >= 400;
  });
}

/**
 * Whether the instrumentation recorded that the delivery failed: with an error, or by the message being rejected or
 * forwarded.
 */
export const recordsFailure = (delivery: Delivery, subject: ObservedDeadLetter): boolean =>
  hasError(delivery.span) ||
  findHandlerSpans(delivery).some((node) => node.fact.shape.failsDelivery || forwardsMessage(node, subject)) ||
  subject.around.deliveries.some(
    ({ span }) => span !== delivery.span && isWithin(span, delivery.span) && hasError(span),
  );

/** A handler that catches its error leaves a span that looks successful, and only the call beneath it shows the failure. */
export const showsFailure = (delivery: Delivery, subject: ObservedDeadLetter): boolean =>
  recordsFailure(delivery, subject) ||
  subject.details.get(delivery.span.fact)?.threw === true ||
  findFailedCalls(delivery, subject).length > 0;

export const isAcknowledged = (delivery: Delivery, { details }: ObservedDeadLetter): boolean =>
  [delivery.span, ...findHandlerSpans(delivery)].some(({ fact }) => details.get(fact)?.meaning.acknowledges);

/**
 * Whether the delivery's span would look the same if the handler had failed. A call that starts after the span ends
 * shows that the span does not cover the handler.
 */
export const hidesFailure = ({ span, beneath }: Delivery, { details }: ObservedDeadLetter): boolean =>
  (details.get(span.fact)?.meaning.hidesFailure ?? !details.has(span.fact)) ||
  beneath.some((node) => node.parent === span && node.fact.start > span.fact.end + CLOCK_STEP);

export const isBatch = ({ span }: Delivery, { details }: ObservedDeadLetter): boolean =>
  (span.fact.tags.links?.length ?? 0) > 1 || (details.get(span.fact)?.messages ?? 1) > 1;

/** Returns a key that is equal for the deliveries that one instrumentation records for one consumer. */
export const instrumentationKey = ({ span: { fact } }: Delivery, { details }: ObservedDeadLetter): string =>
  `${fact.shape.service} ${details.get(fact)?.scope} ${fact.request}`;

/**
 * Counts deliveries for each instrumentation separately, because two instrumentations may each record the same
 * delivery.
 */
export function countDeliveries({ around, details }: ObservedDeadLetter): number {
  const byScope = groupBy(around.deliveries, ({ span }) => details.get(span.fact)?.scope);
  return Math.max(0, ...Array.from(byScope.values(), ({ length }) => length));
}
