import type { Fact } from "../facts/fact";
import type { Identity, OperationKey } from "./operation-key";

// A delivery often has a trace of its own, and only a link to its producer. Neither trace can then be shared
// out alone, so they write to each other: the consumer's says that it visits a producer, and the producer's answers
// with the operation that adopts the delivery. A letter replaces any earlier one with its id.

/** The operation that a span belongs to. Its environment is the span's own, unless that has none. */
export interface Owner {
  identity: Identity;
  scope: string | null;
  id: string;
  environment?: string | null;
}

export interface SpanLink {
  traceId: string;
  /** Packed. */
  spanId: string;
  messageId: string | undefined;
}

export interface Visit {
  /** The consumer's trace, and its start. */
  traceId: string;
  start: number;
  /** Packed. */
  producerId: string;
  /** The operation that the consumer would belong to by itself, if it names one. */
  owner: Owner | undefined;
}

/** A kept operation of a sealed period holds on to its spans, whatever the rules now make of them. */
export interface Claim {
  key: OperationKey;
  /** Packed. Null where only the trace is known: the claim is then on its spans from `from` to `to`. */
  spanIds: string[] | null;
  from: number;
  to: number;
}

/** One with no visit, adoption or claim withdraws the earlier one. */
export interface LinkMessage {
  to: string;
  id: string;
  visit?: Visit;
  adoption?: Owner;
  claim?: Claim;
}

/** All that is held of one trace: facts as `mergeFacts` gives them, and letters in order of id. */
export interface Trace {
  traceId: string;
  facts: Fact[];
  linkMessages: LinkMessage[];
}

export const visitId = ({ traceId, spanId }: Fact, link: number): string => `visit ${traceId} ${spanId} ${link}`;
export const adoptionId = (visit: string): string => `adoption of ${visit}`;

const textOf = (linkMessage: LinkMessage | undefined): string | undefined =>
  linkMessage?.visit || linkMessage?.adoption || linkMessage?.claim ? JSON.stringify(linkMessage) : undefined;

/** Undefined if nothing changed. */
export function mergeLinkMessages(held: LinkMessage[], arrived: LinkMessage[]): LinkMessage[] | undefined {
  if (arrived.length === 0) return undefined;
  const linkMessages = new Map([...held, ...arrived].map((linkMessage) => [linkMessage.id, linkMessage]));
  const merged = [...linkMessages.values()].filter(textOf).sort((a, b) => (a.id < b.id ? -1 : 1));
  return merged.length === held.length &&
    merged.every((linkMessage, at) => linkMessage === held[at] || textOf(linkMessage) === textOf(held[at]))
    ? undefined
    : merged;
}

/** The letters that still concern a trace which has been cut down to these facts. */
export function linkMessagesAbout(facts: Fact[], linkMessages: LinkMessage[]): LinkMessage[] {
  const spanIds = new Set(facts.map(({ spanId }) => spanId));
  const adoptions = new Set(
    facts.flatMap((fact) => fact.tags.links?.map((_, at) => adoptionId(visitId(fact, at))) ?? []),
  );
  return linkMessages.filter(({ id, visit, claim }) => {
    if (claim) return claim.spanIds?.some((spanId) => spanIds.has(spanId)) ?? true;
    return visit ? spanIds.has(visit.producerId) : adoptions.has(id);
  });
}

/** What must be sent for others to hold `after`, when they hold `before`. */
export function corrections(before: LinkMessage[], after: LinkMessage[]): LinkMessage[] {
  if (before.length === 0) return after;
  const address = ({ to, id }: LinkMessage): string => to + id;
  const sent = new Map(before.map((linkMessage) => [address(linkMessage), linkMessage]));
  const changed = after.filter((linkMessage) => textOf(linkMessage) !== textOf(sent.get(address(linkMessage))));
  for (const linkMessage of after) sent.delete(address(linkMessage));
  return [...changed, ...Array.from(sent.values(), ({ to, id }) => ({ to, id }))];
}
