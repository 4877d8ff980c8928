// Finds the deliveries that did a message's work. A dead letter proves that one delivery failed, and a span that merely
// has no error does not outweigh that proof.
import { findTraits } from "../../brokers";
import { isProducer } from "../../ledger/rules/entries";
import { HUNG_UP } from "../../ledger/rules/hang-ups";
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
import type { Joinable } from "./joined";
import type { Delivery } from "./surroundings";
import { childNodes, isKind, readMessageIds } from "./trace-index";

/** RabbitMQ gives the time of a death in whole seconds, and no broker shares the consumer's clock. */
const DEATH_SLACK_MS = 2000;

const startMillis = ({ span }: Delivery): number => span.fact.start / 1000;
const sendsMessage = ({ beneath }: Delivery): boolean => beneath.some((node) => isKind(node, "producer"));

export const wasUndelivered = ({ brokerReason, reason }: Joinable): boolean =>
  reason === null && (brokerReason === "maxlen" || isExpiry(brokerReason));

/**
 * Returns the deliveries that Goodput's own replay caused. The span of an earlier delivery may have arrived after the
 * replay, and is left out.
 */
export const findReplayedDeliveries = ({ letter, around }: VerdictInput): Delivery[] =>
  around.deliveries.filter(({ span }) => isOfReplay(span.fact, letter.sent));

/** Returns a time by which the message had died for the last time, or Infinity if its record gives no such time. */
function latestDeathTime({ format, deadAt, timeOf, attempts, reason }: Joinable): number {
  // The broker may keep only the time of the first of several deaths, and an application that parks a message adds no
  // time.
  const mayHaveDiedLater = findTraits({ format }).keepsOnlyFirstDeathTime && ((attempts ?? 1) > 1 || reason !== null);
  if (timeOf === "sending" || mayHaveDiedLater) return Infinity;
  return deadAt + (format === "span" ? 0 : DEATH_SLACK_MS);
}

/**
 * One operation may send several messages to a queue, and the ledger can mistake those messages for tries at one step.
 */
function isSameIntent({ span: { fact } }: Delivery, { letter, own, around }: VerdictInput): boolean {
  const attempt = own.tries.find(({ outer }) => outer.fact === fact);
  if (!attempt) return false;
  const [id] = readMessageIds(fact);
  const ids = around.deliveries.flatMap(({ span }) => readMessageIds(span.fact));
  if (id === undefined || id === letter.messageId || ids.every((other) => other === id)) return true;
  return fact.shape.attemptKind !== null || (attempt.parent !== undefined && isProducer(attempt.parent));
}

/**
 * Whether the application states that the work was done. It may do so on the delivery's span, or on an only child that
 * names the operation.
 */
function statesCompletion(delivery: Delivery, subject: VerdictInput): boolean {
  const [only, ...more] = childNodes(delivery.span).filter(({ fact }) => fact.shape.role !== "overhead");
  const wraps = only && more.length === 0 && isKind(only, "internal") && only.fact.tags.operationId !== undefined;
  return [delivery.span, ...(wraps ? [only] : [])].some(
    ({ fact: { shape } }) =>
      shape.effect !== null ||
      shape.statedOutcome === "completed" ||
      (shape.attemptOutcome === "succeeded" && !showsFailure(delivery, subject)),
  );
}

/** A span that ended when its caller hung up says 200, although the handler had not finished. */
const wasCutShort = ({ span }: Delivery, { own }: VerdictInput): boolean =>
  own.tries.some(({ outer, error }) => outer.fact === span.fact && error === HUNG_UP);

/** Whether the delivery came after the death, and has a span that would have shown another failure. */
function succeededLater(delivery: Delivery, subject: VerdictInput, replayed: Delivery[]): boolean {
  const { letter, around } = subject;
  const isReplay = replayed.includes(delivery);
  if (!isReplay && startMillis(delivery) <= latestDeathTime(letter)) return false;
  const recorder = instrumentationKey(delivery, subject);
  const earlier = around.deliveries.filter(
    (other) => startMillis(other) < startMillis(delivery) && instrumentationKey(other, subject) === recorder,
  );
  const fatal = earlier.findLast((other) =>
    isReplay ? !replayed.includes(other) : startMillis(other) <= latestDeathTime(letter),
  );
  // If no delivery came before this one, this may be the delivery that failed, and the time of death may be wrong.
  if (!isReplay && !wasUndelivered(letter) && (!fatal || earlier.length < (letter.attempts ?? 0))) return false;
  // The send may be the application parking the message after a wait queue, for which such a broker records no time.
  if (!isReplay && findTraits(letter).keepsOnlyFirstDeathTime && sendsMessage(delivery)) return false;
  if (isAcknowledged(delivery, subject)) return true;
  if (hidesFailure(delivery, subject)) return false;
  if (fatal) return recordsFailure(fatal, subject);
  return delivery.span.fact.shape.role === "work" && delivery.beneath.length > 0;
}

/** Whether the broker lost an acknowledgement or got it too late, and so gave up on a message whose work was done. */
function wasAcknowledgementLost(delivery: Delivery, subject: VerdictInput): boolean {
  const { letter, around, joined } = subject;
  if (!isAcknowledged(delivery, subject) || sendsMessage(delivery)) return false;
  // An application that keeps its own dead letters acknowledges each message after storing it, so that acknowledgement
  // proves nothing.
  const byBroker = findTraits(letter).deadLettersWithoutReason || letter.brokerReason !== null;
  // A queue may reuse an id for new work, once the job that had the id is done.
  const isSameWork = ({ span }: Delivery): boolean =>
    joined?.operation.key.identity === "explicit" || span.fact.parentId === delivery.span.fact.parentId;
  return around.deliveries.some(
    (other) =>
      (byBroker || startMillis(other) > startMillis(delivery)) && isSameWork(other) && showsFailure(other, subject),
  );
}

/**
 * Returns the deliveries that are known to have done the message's work, and whether the application states that for
 * each.
 */
export function findSuccesses(subject: VerdictInput): { delivery: Delivery; stated: boolean }[] {
  const replayed = findReplayedDeliveries(subject);
  return subject.around.deliveries.flatMap((delivery): ReturnType<typeof findSuccesses> => {
    // A batch's span says nothing about a single message, because a handler can fail some messages and accept the rest.
    if (isBatch(delivery, subject) || !(replayed.includes(delivery) || isSameIntent(delivery, subject))) return [];
    if (statesCompletion(delivery, subject)) return [{ delivery, stated: true }];
    if (showsFailure(delivery, subject) || wasCutShort(delivery, subject)) return [];
    return succeededLater(delivery, subject, replayed) || wasAcknowledgementLost(delivery, subject)
      ? [{ delivery, stated: false }]
      : [];
  });
}
