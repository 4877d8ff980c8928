import type { SpanKind } from "../../spans/span";
import { unpackId } from "../../spans/unpacker";
import type { Fact } from "../facts/fact";
import {
  adoptionId,
  type LinkMessage,
  type Owner,
  type SpanLink,
  type Trace,
  type Visit,
  visitId,
} from "./link-messages";
import type { TraceNode } from "./trace-tree";

/** By a span's place in the walk. A span with no owner is context. */
export type Owners = (Owner | undefined)[];

/** One message that a consumer takes, and whose it is. */
export interface OwnedDelivery {
  owner: Owner;
  messageId: string | undefined;
}

const receiverOf = ({ shape: { kind } }: Fact): SpanKind | undefined =>
  kind === "client" ? "server" : kind === "producer" ? "consumer" : undefined;

/** From the last child that is the receiving side of `node` and for which `read` gives something. */
function fromReceiver(node: TraceNode, read: (fact: Fact) => Owner | undefined): Owner | undefined {
  const kind = receiverOf(node.fact);
  let found: Owner | undefined;
  for (let child = kind ? node.child : undefined; child; child = child.next)
    if (child.fact.shape.kind === kind) found = read(child.fact) ?? found;
  return found;
}

const tagOf = ({ tags }: Fact): Owner | undefined =>
  tags.operationId === undefined
    ? undefined
    : { identity: "explicit", scope: tags.scope ?? null, id: tags.operationId };

const isTagged = ({ fact }: TraceNode): boolean => fact.tags.operationId !== undefined;
const isKeyed = ({ fact }: TraceNode): boolean => fact.tags.idempotencyKey !== undefined;

const messageOwner = ({ shape }: Fact, id: string | undefined): Owner | undefined =>
  id === undefined ? undefined : { identity: "inferred", scope: shape.destination, id };

function messageOf(fact: Fact): Owner | undefined {
  const { shape, tags } = fact;
  const starts =
    (shape.kind === "consumer" || (shape.kind === "producer" && !shape.forwards)) && shape.role !== "chore";
  return starts
    ? messageOwner(fact, tags.messageId ?? tags.links?.find(({ messageId }) => messageId)?.messageId)
    : undefined;
}

function idempotencyKeyOf({ shape, tags }: Fact, tenant: string | undefined): Owner | undefined {
  if (tags.idempotencyKey === undefined || (shape.kind !== "client" && shape.kind !== "server")) return undefined;
  const callee = shape.kind === "client" ? shape.callingLayer.to : shape.service;
  const whose = tags.tenant ?? tenant;
  return { identity: "inferred", scope: whose === undefined ? callee : `${callee} ${whose}`, id: tags.idempotencyKey };
}

const namedBy = (fact: Fact, { messageId }: SpanLink): string | undefined => messageId ?? fact.tags.messageId;

/** A link to its own parent adds nothing. */
export const linksElsewhere = (fact: Fact, { traceId, spanId }: SpanLink): boolean =>
  traceId !== "" && (traceId !== fact.traceId || spanId !== fact.parentId);

export const makeVisit = (fact: Fact, link: SpanLink): Visit => ({
  traceId: fact.traceId,
  start: fact.start,
  producerId: link.spanId,
  owner: tagOf(fact) ?? messageOwner(fact, namedBy(fact, link)),
});

/** Works out whose each span of one trace is. */
export class Ownership {
  readonly owners: Owners;
  /** For each consumer that has links, its deliveries. The first is its owner's. */
  deliveries: Map<TraceNode, OwnedDelivery[]> | undefined;
  readonly remainder: Owner | undefined;
  /** Kept only where there are idempotency keys. */
  readonly #tenants: (string | undefined)[] | undefined;
  #linkMessages: Map<string, LinkMessage> | undefined;
  #visitors: Map<string, Owner> | undefined;

  constructor(walk: TraceNode[], { traceId, linkMessages }: Trace) {
    if (linkMessages.length > 0) this.#read(linkMessages);
    this.remainder = walk.some(isTagged) ? undefined : { identity: "inferred", scope: null, id: traceId };
    this.#tenants = this.remainder && walk.some(isKeyed) ? [] : undefined;
    this.owners = new Array(walk.length);
    for (const node of walk) this.owners[node.first] = this.#ownerOf(node);
  }

  #read(linkMessages: LinkMessage[]): void {
    this.#linkMessages = new Map(linkMessages.map((linkMessage) => [linkMessage.id, linkMessage]));
    this.#visitors = new Map();
    for (const { visit } of linkMessages)
      if (visit?.owner && this.#visitors.get(visit.producerId)?.identity !== "explicit")
        this.#visitors.set(visit.producerId, visit.owner);
  }

  #ownerOf(node: TraceNode): Owner | undefined {
    const { fact, parent } = node;
    const inherited = parent ? this.owners[parent.first] : this.remainder;
    const visitor =
      fact.shape.kind === "producer" && !fact.shape.forwards ? this.#visitors?.get(fact.spanId) : undefined;
    this.#tenants?.push(fact.tags.tenant ?? (parent && this.#tenants[parent.first]));

    const tag =
      tagOf(fact) ??
      (this.remainder ? undefined : fromReceiver(node, tagOf)) ??
      (visitor?.identity === "explicit" ? visitor : undefined);
    if (tag || inherited?.identity === "explicit") return tag ?? inherited;
    // A message that a retry topic brings back has new coordinates, but is the same one.
    if (fact.shape.kind === "consumer" && parent?.fact.shape.forwards === "retry") return inherited;
    if (fact.tags.links) return this.#deliver(node, fact.tags.links, inherited) ?? inherited;
    return this.remainder ? this.#inferred(node, inherited, visitor) : inherited;
  }

  #inferred(node: TraceNode, inherited: Owner | undefined, visitor: Owner | undefined): Owner | undefined {
    const { fact } = node;
    const tenant = this.#tenants?.[node.first];
    const keyOf = (side: Fact): Owner | undefined => messageOf(side) ?? idempotencyKeyOf(side, tenant);
    const own = keyOf(fact) ?? (fact.shape.forwards ? undefined : (fromReceiver(node, keyOf) ?? visitor));
    return sameAsSender(node, own, inherited) ? inherited : (own ?? inherited);
  }

  #deliver(node: TraceNode, links: SpanLink[], inherited: Owner | undefined): Owner | undefined {
    const { fact } = node;
    const deliveries = links.flatMap((link, at): OwnedDelivery[] => {
      const messageId = namedBy(fact, link);
      const own = this.remainder && messageOwner(fact, messageId);
      const adoption = this.#linkMessages?.get(adoptionId(visitId(fact, at)))?.adoption;
      // With no producer in sight, the link itself is what this delivery shares with the message's others.
      const byLink = this.remainder && linksElsewhere(fact, link) ? messageOwner(fact, linkName(link)) : undefined;
      const owner =
        adoption ??
        (sameAsSender(node, own, inherited) ? inherited : (own ?? (hasProducer(node) ? undefined : byLink)));
      return owner ? [{ owner, messageId: messageId ?? (links.length > 1 ? linkName(link) : undefined) }] : [];
    });
    this.deliveries ??= new Map();
    this.deliveries.set(node, deliveries);
    return deliveries[0]?.owner;
  }
}

const linkName = ({ spanId }: SpanLink): string => unpackId(spanId);
const hasProducer = ({ parent }: TraceNode): boolean => parent?.fact.shape.kind === "producer";

/** The two sides of one call or message may name its destination differently. */
const sameAsSender = ({ fact, parent }: TraceNode, own: Owner | undefined, inherited: Owner | undefined): boolean =>
  own !== undefined &&
  own.id === inherited?.id &&
  parent !== undefined &&
  (fact.shape.kind === "consumer" || receiverOf(parent.fact) === fact.shape.kind);

/** Makes context of the remainder's spans if nobody asked for them: upkeep, polls, and INTERNAL spans around other operations. */
export function withoutUnrequestedWork(walk: TraceNode[], owners: Owners, remainder: Owner): Owners {
  const idle = new Array<boolean>(walk.length);
  let plain = true;
  for (const { fact, parent, first } of walk) {
    const { kind, role } = fact.shape;
    const unasked = role !== "work" || (parent !== undefined && idle[parent.first] === true && kind !== "consumer");
    idle[first] = unasked;
    if (owners[first] === remainder && !unasked && kind !== "internal") return owners;
    plain &&= owners[first] === remainder && !unasked;
  }
  return plain ? owners : owners.map((owner) => (owner === remainder ? undefined : owner));
}
