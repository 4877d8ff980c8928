// Finds which attempts in an operation were tries at handling one particular message.
import { groupBy } from "../../collections";
import type { Shape } from "../../ledger/facts/shape";
import { type Attempt, earlierAttempt } from "../../ledger/rules/attempts";
import { isConsumer, isProducer } from "../../ledger/rules/entries";
import type { Operation } from "../../ledger/rules/operation";
import { packId } from "../../spans/unpacker";
import { isOfReplay } from "../replay/baseline";
import type { Joinable, Joined } from "./joined";

/** The tries at handling one message, as distinct from the rest of the message's operation. */
export interface OwnStep {
  /**
   * The earliest try comes first. The list is empty if no try was seen, or if it is not clear which tries were this
   * message's.
   */
  tries: Attempt[];
  ambiguous: boolean;
  /** The deliveries of the same message to other consumers. */
  others: Attempt[];
}

interface OperationSpanIndex {
  deliveries: Attempt[];
  /** The operation's sends and deliveries, by message id. */
  byMessage: Map<string, Attempt[]>;
  /** The deliveries, by the span whose context a message would carry. That span sent the message or forwarded it. */
  bySender: Map<string, Attempt[]>;
}

const indexes = new WeakMap<Operation, OperationSpanIndex>();
const readMessageId = ({ sides }: Attempt): string | undefined => sides.find(({ messageId }) => messageId)?.messageId;

function listSenderSpanIds({ outer: { fact }, children }: Attempt): string[] {
  const forwarded = children
    .filter(({ caller }) => caller?.fact.shape.forwards)
    .map(({ caller }) => caller?.fact.spanId);
  return [fact.parentId, fact.spanId, ...(fact.tags.links ?? []).map(({ spanId }) => spanId), ...forwarded] as string[];
}

/** The index is cached, because one operation can have thousands of dead letters. */
export function indexOperationSpans(operation: Operation): OperationSpanIndex {
  const known = indexes.get(operation);
  if (known) return known;
  const deliveries = operation.attempts.filter(isConsumer);
  const indexBy = (attempts: Attempt[], listKeys: (attempt: Attempt) => string[]): Map<string, Attempt[]> => {
    const map = new Map<string, Attempt[]>();
    for (const attempt of attempts)
      for (const key of listKeys(attempt)) if (key) map.get(key)?.push(attempt) ?? map.set(key, [attempt]);
    return map;
  };
  const messaging = operation.attempts.filter((attempt) => isConsumer(attempt) || isProducer(attempt));
  const index = {
    deliveries,
    byMessage: indexBy(messaging, (attempt) => [readMessageId(attempt) ?? ""]),
    bySender: indexBy(deliveries, listSenderSpanIds),
  };
  indexes.set(operation, index);
  return index;
}

/** Some libraries give the exchange as the destination, and the queue only in the span's name. */
export const shapeNamesQueue = ({ destination, requestName }: Shape, queue: string): boolean =>
  [destination, destination?.split(/[:/]/).at(-1), ...requestName.split(" ")].includes(queue);

export const namesQueue = ({ outer, caller }: Attempt, queue: string): boolean =>
  shapeNamesQueue((caller ?? outer).fact.shape, queue);

const hasSucceeded = ({ outcome }: Attempt): boolean => outcome === "succeeded";
const consumerKey = ({ outer: { fact } }: Attempt): string => `${fact.shape.service} ${fact.shape.group}`;

/**
 * Returns the message's deliveries to any consumer, and whether something in the message proves that they are its own.
 */
function findDeliveries(operation: Operation, letter: Joinable): [Attempt[], proven: boolean] {
  const { deliveries, byMessage, bySender } = indexOperationSpans(operation);
  const ids = [letter.messageId, letter.sent?.as].flatMap((id) => id ?? []);
  const named = ids.flatMap((id) => byMessage.get(id) ?? []);
  const mayBe = (attempt: Attempt): boolean => ids.length === 0 || readMessageId(attempt) === undefined;
  const sent = bySender.get(packId(letter.clues.spanId ?? "")) ?? [];
  const proven = new Set([
    ...named.flatMap((attempt) =>
      isConsumer(attempt) ? attempt : attempt.children.filter((child) => isConsumer(child) && mayBe(child)),
    ),
    // One span can send many messages. But if the span sent just one, it is this message, whatever id an export gives
    // it.
    ...(named.length === 0 && new Set(sent.map(readMessageId)).size === 1 ? sent : sent.filter(mayBe)),
  ]);
  if (proven.size > 0 || named.length > 0) return [[...proven], true];
  // An application's own envelope or table may number its messages in its own way.
  return [deliveries.filter((attempt) => mayBe(attempt) || ["envelope", "csv"].includes(letter.format)), false];
}

/**
 * Adds the deliveries of a message that was published again, which is the same work. A different message from the same
 * loop is not added.
 */
function addRepeats(tries: Attempt[]): Attempt[] {
  const publishing = new Set(tries.map(({ parent }) => parent?.step));
  const steps = new Set(tries.map(({ step }) => step));
  const repeats = [...steps].flatMap(({ attempts }) =>
    attempts.filter(({ parent }) => !parent || !isProducer(parent) || publishing.has(parent.step)),
  );
  return [...new Set([...tries, ...repeats])];
}

/**
 * Finds the tries in an operation that has no deliveries. They are the steps that state `dead_lettered`, or else the
 * entries if none of them succeeded.
 */
function findTriesWithoutQueue({ attempts, entries }: Operation): Attempt[] {
  const gaveUp = attempts.filter(({ sides }) => sides.some(({ fact }) => fact.shape.statedOutcome === "dead_lettered"));
  if (gaveUp.length) return [...new Set(gaveUp.map(({ step }) => step))].flatMap((step) => step.attempts);
  return entries.some(hasSucceeded) ? [] : entries;
}

function findStepInOperation(operation: Operation, letter: Joinable): OwnStep {
  if (indexOperationSpans(operation).deliveries.length === 0)
    return { tries: findTriesWithoutQueue(operation), ambiguous: false, others: [] };
  const { origin, group } = letter;
  const [all, proven] = findDeliveries(operation, letter);
  const inGroup = all.filter(({ outer }) => group === null || (outer.fact.shape.group ?? group) === group);
  const named = origin === null ? inGroup : inGroup.filter((attempt) => namesQueue(attempt, origin));
  // A message that reached several queues may have died on this one before any consumer saw it.
  const unnamed = [...groupBy(proven && letter.brokerReason !== "expired" ? inGroup : [], consumerKey).values()];
  const candidates = named.length
    ? [...groupBy(named, consumerKey).values()]
    : unnamed.filter((own) => !own.some((each) => hasSucceeded(each) && !isOfReplay(each.outer.fact, letter.sent)));
  // Of several consumers, only a consumer that failed can have dead-lettered the message.
  const failing = candidates.length > 1 ? candidates.filter((own) => !own.every(hasSucceeded)) : candidates;
  const [own = []] = failing;
  const ambiguous = failing.length > 1 || (!proven && new Set(own.map(({ step }) => step)).size > 1);
  const tries = ambiguous ? [] : addRepeats(own);
  return { tries, ambiguous, others: proven ? all.filter((attempt) => !tries.includes(attempt)) : [] };
}

export function findOwnStep({ operation, replayed }: Joined, letter: Joinable): OwnStep {
  const own = findStepInOperation(operation, letter);
  const later = replayed ? findStepInOperation(replayed, letter).tries : [];
  return { ...own, tries: [...own.tries, ...later].sort(earlierAttempt) };
}
