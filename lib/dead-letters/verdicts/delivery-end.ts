// How a delivery ended, by its own spans. Rules in the configuration are for counting, and are not applied here.
import { groupBy } from "../../collections";
import type { TraceNode } from "../../ledger/assembly/trace-tree";
import { passesOn, reads } from "./harm";
import type { ObservedDeadLetter } from "./input";
import type { Delivery } from "./surroundings";
import { isKind, isWithin } from "./trace-index";

/** Some SDKs round a span's start to the millisecond. In microseconds. */
const CLOCK_STEP = 2000;

function erred({ fact: { shape } }: TraceNode): boolean {
  if (shape.statedOutcome !== null && shape.statedOutcome !== "completed") return true;
  return shape.attemptOutcome
    ? shape.attemptOutcome !== "succeeded"
    : shape.result !== "ok" && shape.result !== "silent";
}

/** The spans of its own service, less those of other deliveries that it led to. */
function handlerOf({ span, beneath }: Delivery): TraceNode[] {
  const inner = beneath.filter((node) => isKind(node, "consumer", "server"));
  return beneath.filter(
    (node) => node.fact.shape.service === span.fact.shape.service && !inner.some((other) => isWithin(node, other)),
  );
}

/** Its calls that failed and were not tried again with success, earliest first. A look-up that finds nothing is none. */
export function failedCalls(delivery: Delivery, { details }: ObservedDeadLetter): TraceNode[] {
  const latest = new Map<number, TraceNode>();
  for (const node of handlerOf(delivery).sort((a, b) => a.fact.end - b.fact.end)) {
    latest.delete(node.fact.request);
    latest.set(node.fact.request, node);
  }
  return [...latest.values()].filter((node) => {
    const own = details.get(node.fact);
    return own?.status === 404 ? !reads(node, own) : erred(node) || (own?.status ?? 0) >= 400;
  });
}

/** Its instrumentation recorded that it failed: with an error, or with the message being handed back or passed on. */
export const recordsFailure = (delivery: Delivery, subject: ObservedDeadLetter): boolean =>
  erred(delivery.span) ||
  handlerOf(delivery).some((node) => node.fact.shape.failsDelivery || passesOn(node, subject)) ||
  subject.around.deliveries.some(({ span }) => span !== delivery.span && isWithin(span, delivery.span) && erred(span));

/** A handler that catches its error leaves a span that looks successful, and only the call beneath it shows the failure. */
export const showsFailure = (delivery: Delivery, subject: ObservedDeadLetter): boolean =>
  recordsFailure(delivery, subject) ||
  subject.details.get(delivery.span.fact)?.threw === true ||
  failedCalls(delivery, subject).length > 0;

export const isAcknowledged = (delivery: Delivery, { details }: ObservedDeadLetter): boolean =>
  [delivery.span, ...handlerOf(delivery)].some(({ fact }) => details.get(fact)?.meaning.acknowledges);

/** Its span would look the same if the handler had failed. Calls that begin after its end show that it does not cover that. */
export const hidesFailure = ({ span, beneath }: Delivery, { details }: ObservedDeadLetter): boolean =>
  (details.get(span.fact)?.meaning.hidesFailure ?? !details.has(span.fact)) ||
  beneath.some((node) => node.parent === span && node.fact.start > span.fact.end + CLOCK_STEP);

export const isBatch = ({ span }: Delivery, { details }: ObservedDeadLetter): boolean =>
  (span.fact.tags.links?.length ?? 0) > 1 || (details.get(span.fact)?.messages ?? 1) > 1;

/** Equal for the deliveries that one instrumentation records for one consumer. */
export const instrumentationKey = ({ span: { fact } }: Delivery, { details }: ObservedDeadLetter): string =>
  `${fact.shape.service} ${details.get(fact)?.scope} ${fact.request}`;

/** Two instrumentations may each have a span of one delivery. */
export function timesDelivered({ around, details }: ObservedDeadLetter): number {
  const byScope = groupBy(around.deliveries, ({ span }) => details.get(span.fact)?.scope);
  return Math.max(0, ...Array.from(byScope.values(), ({ length }) => length));
}
