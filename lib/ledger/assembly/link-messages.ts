// A delivery often has a trace of its own, with only a link to its producer. Neither trace can then be divided among
// operations alone, so the two traces exchange link messages:
//
//     consumer's trace  --- visit ----->  producer's trace     "My consumer links to your span."
//     consumer's trace  <-- adoption ---  producer's trace     "Your delivery belongs to this operation."
//
// A link message replaces any earlier message with the same id. Link messages are stored as JSON, so the names of their
// properties and the form of their ids must not change.

import type { Fact } from "../facts/fact";
import type { BackgroundKind } from "../facts/outcomes";
import type { Identity, OperationKey } from "./operation-key";

/** The operation that a span belongs to. `environment` is used only if the span and its trace have none. */
export interface Owner {
  identity: Identity;
  scope: string | null;
  id: string;
  environment?: string | null;
  /** Is set if the spans are background work, and not an operation that anyone asked for. */
  background?: BackgroundKind;
}

/** A visit tells a producer's trace that a consumer links to one of its spans. */
export interface Visit {
  /** The consumer's trace id, and the consumer's start. */
  traceId: string;
  start: number;
  /** The producer's span id, packed. */
  producerId: string;
  /** The operation that the consumer names, if it names one. */
  owner: Owner | undefined;
}

/** A kept operation of a sealed period claims its spans, so that it keeps them even if the rules have changed. */
export interface Claim {
  key: OperationKey;
  /**
   * The packed span ids. If only the trace is known, this is null and the claim covers the time from `from` to `to`.
   */
  spanIds: string[] | null;
  from: number;
  to: number;
}

/** A message with no visit, adoption or claim withdraws the earlier message with its id. */
export interface LinkMessage {
  /** The id of the trace that receives the message. */
  to: string;
  id: string;
  visit?: Visit;
  /** An adoption answers a visit with the operation that the delivery belongs to. */
  adoption?: Owner;
  claim?: Claim;
}

/** All that is held of one trace: its facts as `mergeFacts` returns them, and the link messages sent to it, by id. */
export interface Trace {
  traceId: string;
  facts: Fact[];
  linkMessages: LinkMessage[];
}

export const visitId = ({ traceId, spanId }: Fact, link: number): string => `visit ${traceId} ${spanId} ${link}`;
export const adoptionId = (visit: string): string => `adoption of ${visit}`;

/** Returns undefined for a withdrawal. */
const toComparableText = (linkMessage: LinkMessage | undefined): string | undefined =>
  linkMessage?.visit || linkMessage?.adoption || linkMessage?.claim ? JSON.stringify(linkMessage) : undefined;

/** Applies newly arrived messages to the messages that a trace holds. Returns undefined if they change nothing. */
export function mergeLinkMessages(held: LinkMessage[], arrived: LinkMessage[]): LinkMessage[] | undefined {
  if (arrived.length === 0) return undefined;
  const linkMessages = new Map([...held, ...arrived].map((linkMessage) => [linkMessage.id, linkMessage]));
  const merged = [...linkMessages.values()].filter(toComparableText).sort((a, b) => (a.id < b.id ? -1 : 1));
  return merged.length === held.length &&
    merged.every(
      (linkMessage, at) => linkMessage === held[at] || toComparableText(linkMessage) === toComparableText(held[at]),
    )
    ? undefined
    : merged;
}

/** Returns the link messages that still concern a trace after it has been cut down to these facts. */
export function filterLinkMessages(facts: Fact[], linkMessages: LinkMessage[]): LinkMessage[] {
  const spanIds = new Set(facts.map(({ spanId }) => spanId));
  const adoptions = new Set(
    facts.flatMap((fact) => fact.tags.links?.map((_, at) => adoptionId(visitId(fact, at))) ?? []),
  );
  return linkMessages.filter(({ id, visit, claim }) => {
    if (claim) return claim.spanIds?.some((spanId) => spanIds.has(spanId)) ?? true;
    return visit ? spanIds.has(visit.producerId) : adoptions.has(id);
  });
}

/** Returns the messages and withdrawals to send, so that traces which hold `before` will hold `after`. */
export function diffLinkMessages(before: LinkMessage[], after: LinkMessage[]): LinkMessage[] {
  if (before.length === 0) return after;
  const address = ({ to, id }: LinkMessage): string => to + id;
  const sent = new Map(before.map((linkMessage) => [address(linkMessage), linkMessage]));
  const changed = after.filter(
    (linkMessage) => toComparableText(linkMessage) !== toComparableText(sent.get(address(linkMessage))),
  );
  for (const linkMessage of after) sent.delete(address(linkMessage));
  return [...changed, ...Array.from(sent.values(), ({ to, id }) => ({ to, id }))];
}
