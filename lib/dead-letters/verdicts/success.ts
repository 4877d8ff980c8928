// A dead letter is proof that one delivery failed. A span that merely has no error does not outweigh that.
import { isProducer } from "../../ledger/rules/entries";
import { isOfReplay } from "../replay/baseline";
import { isExpiry } from "./cause-kind";
import {
  hidesFailure,
  instrumentationKey,
  isAcknowledged,
  isBatch,
  recordsFailure,
  showsFailure,
} from "./delivery-end";
import type { VerdictInput } from "./input";
import type { Joinable } from "./join";
import type { Delivery } from "./surroundings";
import { childNodes, isKind, readMessageIds } from "./trace-index";

/** RabbitMQ gives a death's time in whole seconds, and no broker has the consumer's clock. */
const DEATH_SLACK_MS = 2000;

const startOf = ({ span }: Delivery): number => span.fact.start / 1000;
const sends = ({ beneath }: Delivery): boolean => beneath.some((node) => isKind(node, "producer"));

export const wasUndelivered = ({ brokerReason, reason }: Joinable): boolean =>
  reason === null && (brokerReason === "maxlen" || isExpiry(brokerReason));

/** The deliveries that Goodput's own replay caused. A span of an earlier one may have arrived only since. */
export const replayedDeliveries = ({ letter, around }: VerdictInput): Delivery[] =>
  around.deliveries.filter(({ span }) => isOfReplay(span.fact, letter.sent));

/** A time by which it had died for the last time, if its record gives one. */
function diedBy({ format, deadAt, timeOf, attempts, reason }: Joinable): number {
  // RabbitMQ keeps the time of the first of several deaths, and an application that parks a message adds no time.
  if (timeOf === "sending" || (format === "rabbitmq" && ((attempts ?? 1) > 1 || reason !== null))) return Infinity;
  return deadAt + (format === "span" ? 0 : DEATH_SLACK_MS);
}

/** One operation may send several messages to a queue, and the ledger can take those for tries at one step. */
function isSameIntent({ span: { fact } }: Delivery, { letter, own, around }: VerdictInput): boolean {
  const attempt = own.tries.find(({ outer }) => outer.fact === fact);
  if (!attempt) return false;
  const [id] = readMessageIds(fact);
  const ids = around.deliveries.flatMap(({ span }) => readMessageIds(span.fact));
  if (id === undefined || id === letter.messageId || ids.every((other) => other === id)) return true;
  return fact.shape.attemptKind !== null || (attempt.parent !== undefined && isProducer(attempt.parent));
}

/** The application says so, on the delivery's span or on the span that names the operation and is all that it holds. */
function statesCompletion(delivery: Delivery, subject: VerdictInput): boolean {
  const [only, ...more] = childNodes(delivery.span).filter(({ fact }) => fact.shape.role !== "chore");
  const wraps = only && more.length === 0 && isKind(only, "internal") && only.fact.tags.operationId !== undefined;
  return [delivery.span, ...(wraps ? [only] : [])].some(
    ({ fact: { shape } }) =>
      shape.effect !== null ||
      shape.statedOutcome === "completed" ||
      (shape.attemptOutcome === "succeeded" && !showsFailure(delivery, subject)),
  );
}

/** It came after the death, and the span that records it would have shown another failure. */
function succeededLater(delivery: Delivery, subject: VerdictInput, replayed: Delivery[]): boolean {
  const { letter, around } = subject;
  const isReplay = replayed.includes(delivery);
  if (!isReplay && startOf(delivery) <= diedBy(letter)) return false;
  const recorder = instrumentationKey(delivery, subject);
  const earlier = around.deliveries.filter(
    (other) => startOf(other) < startOf(delivery) && instrumentationKey(other, subject) === recorder,
  );
  const fatal = earlier.findLast((other) => (isReplay ? !replayed.includes(other) : startOf(other) <= diedBy(letter)));
  // With no delivery before it, this may be the one that failed, and the death's time may be wrong.
  if (!isReplay && !wasUndelivered(letter) && (!fatal || earlier.length < (letter.attempts ?? 0))) return false;
  // A send may be the application parking the message after a wait queue, of which RabbitMQ keeps no time.
  if (!isReplay && letter.format === "rabbitmq" && sends(delivery)) return false;
  if (isAcknowledged(delivery, subject)) return true;
  if (hidesFailure(delivery, subject)) return false;
  if (fatal) return recordsFailure(fatal, subject);
  return delivery.span.fact.shape.role === "work" && delivery.beneath.length > 0;
}

/** The broker lost an acknowledgement or got it too late, and gave up on a message whose work was done. */
function acknowledgedInVain(delivery: Delivery, subject: VerdictInput): boolean {
  const { letter, around, joined } = subject;
  if (!isAcknowledged(delivery, subject) || sends(delivery)) return false;
  // An application that keeps its own dead letters acknowledges each one after it has stored it.
  const byBroker = letter.format === "sqs" || letter.brokerReason !== null;
  // A queue may use an id again for new work, once the job that had it is done.
  const isSameWork = ({ span }: Delivery): boolean =>
    joined?.operation.key.identity === "explicit" || span.fact.parentId === delivery.span.fact.parentId;
  return around.deliveries.some(
    (other) => (byBroker || startOf(other) > startOf(delivery)) && isSameWork(other) && showsFailure(other, subject),
  );
}

/** The deliveries that are known to have done the message's work, and whether the application states that. */
export function findSuccesses(subject: VerdictInput): { delivery: Delivery; stated: boolean }[] {
  const replayed = replayedDeliveries(subject);
  return subject.around.deliveries.flatMap((delivery): ReturnType<typeof findSuccesses> => {
    // A batch's span says nothing of one of its messages, as a handler can fail some and keep the rest.
    if (isBatch(delivery, subject) || !(replayed.includes(delivery) || isSameIntent(delivery, subject))) return [];
    if (statesCompletion(delivery, subject)) return [{ delivery, stated: true }];
    if (showsFailure(delivery, subject)) return [];
    return succeededLater(delivery, subject, replayed) || acknowledgedInVain(delivery, subject)
      ? [{ delivery, stated: false }]
      : [];
  });
}
