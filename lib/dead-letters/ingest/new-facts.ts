// Two readings of one death may have different facts, because a tool left some out or an earlier version missed them.
import type { DeadLetter } from "../../store/dead-letters/store";
import { digest } from "./fingerprint";
import type { ReadMessage } from "./masked-message";
import { hasBrokerTime } from "./match";

const EMPTY_BODY = digest("");

/**
 * Returns the facts that the message has and the dead letter lacks, or undefined if there are none. A reading with
 * fewer facts never removes any.
 */
export function findNewFacts(known: DeadLetter, message: ReadMessage): Partial<DeadLetter> | undefined {
  // A replay is watched through the facts with which it was sent. What retention removed must stay removed.
  if (known.sent || known.removedAt) return undefined;
  const facts: Partial<DeadLetter> = {};
  const { reason, gist, deadAt, timeOf, messageId, clues, reading } = message;
  const isPoorer =
    known.reason !== null && (reason === null || (known.reason !== reason && known.reason.includes(reason)));
  if (timeOf !== "sighting" && (known.timeOf === "sighting" || (!isPoorer && hasBrokerTime(known, message))))
    Object.assign(facts, { deadAt, timeOf });
  if (known.body === EMPTY_BODY) facts.body = message.body;
  if (!isPoorer) {
    if (reason !== known.reason) Object.assign(facts, { reason, gist, origin: message.origin ?? known.origin });
    for (const name of ["origin", "group", "brokerReason"] as const) facts[name] ??= known[name] ?? message[name];
    if ((message.attempts ?? 0) > (known.attempts ?? 0)) facts.attempts = message.attempts;
    if (known.messageId === null || known.messageId === reading.brokerId) facts.messageId = messageId;
    const added = Object.entries(clues).filter(([name, value]) => value !== undefined && !(name in known.clues));
    if (added.length > 0) facts.clues = { ...known.clues, ...Object.fromEntries(added) };
  }
  const isNew = Object.entries(facts).some(([name, value]) => value !== known[name as keyof DeadLetter]);
  return isNew ? facts : undefined;
}

/** Whether the message's payload and headers should replace the stored ones, once the message has given new facts. */
export const hasBetterContent = (known: DeadLetter, message: ReadMessage): boolean =>
  (message.body !== EMPTY_BODY || known.body === EMPTY_BODY) && (message.reason !== null || known.reason === null);
