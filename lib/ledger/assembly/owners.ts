// Decides which operation each span of one trace belongs to. See "Operations" and "Traces with no tags" in
// docs/counting.md.

import type { SpanKind } from "../../spans/span";
import { unpackId } from "../../spans/unpacker";
import type { Fact, SpanLink } from "../facts/fact";
import { classifyRemainder } from "./demand";
import { findHandlerTags } from "./handler-tags";
import { adoptionId, type LinkMessage, type Owner, type Trace, visitId } from "./link-messages";
import type { TraceNode } from "./trace-node";

/** The owner of each span, by its position in the walk. A span with no owner is context, and is not counted. */
export type Owners = (Owner | undefined)[];

/** One message that a consumer takes, and the operation that the message belongs to. */
interface OwnedDelivery {
  owner: Owner;
  messageId: string | undefined;
}

interface Ownership {
  owners: Owners;
  /** The deliveries of each consumer that has links. The first delivery gives the consumer its owner. */
  deliveries: Map<TraceNode, OwnedDelivery[]> | undefined;
}

export const findOwners = (walk: TraceNode[], trace: Trace): Ownership => new OwnerFinder(walk, trace);

const isDetached = ({ detached }: TraceNode): boolean => detached;

class OwnerFinder {
  readonly owners: Owners;
  deliveries: Ownership["deliveries"];
  /**
   * In a trace with no `operation.id`, the operation that gets every span which no message or idempotency key takes.
   * Its id is the trace's. It is undefined in a tagged trace, where no operation is inferred.
   */
  #traceOwner: Owner | undefined;
  /** The nearest tenant at or above each span. The list is kept only if idempotency keys will need it. */
  readonly #tenants: (string | undefined)[] | undefined;
  #handlerTags: Map<TraceNode, Fact> | undefined;
  /** The span ids of the producers that a consumer links to. */
  #linkedProducers: Set<string | undefined> | undefined;
  #linkMessagesById: Map<string, LinkMessage> | undefined;
  /** For each producer's span id, the operation that a consumer which links to the producer names. */
  #linkedOwners: Map<string, Owner> | undefined;

  constructor(walk: TraceNode[], { traceId, linkMessages }: Trace) {
    if (linkMessages.length > 0) this.#readLinkMessages(linkMessages);
    this.#tenants = walk.some(({ fact }) => fact.tags.idempotencyKey !== undefined)
      ? new Array(walk.length)
      : undefined;
    this.owners = new Array(walk.length);
    if (walk.some(isDetached)) this.#assignSeparately(walk, traceId);
    else if (walk.length > 0) this.#assign(walk, traceId, false);
  }

  /** Each detached span, with all beneath it, is divided as if it were a trace of its own. */
  #assignSeparately(walk: TraceNode[], traceId: string): void {
    const rest: TraceNode[] = [];
    for (let at = 0; at < walk.length; at++) {
      const node = walk[at] as TraceNode;
      if (node.detached) {
        this.#assign(walk.slice(at, node.last + 1), `${traceId}-${unpackId(node.fact.spanId)}`, false);
        at = node.last;
      } else rest.push(node);
    }
    if (rest.length > 0) this.#assign(rest, traceId, true);
  }

  /** If the context of these spans `hasLeaked`, they are no operation unless they make a call. */
  #assign(nodes: TraceNode[], id: string, hasLeaked: boolean): void {
    const { owners } = this;
    const isTagged = nodes.some(({ fact }) => fact.tags.operationId !== undefined);
    const traceOwner: Owner | undefined = isTagged
      ? undefined
      : { identity: "inferred", scope: null, id, background: undefined };
    this.#traceOwner = traceOwner;
    this.#handlerTags = isTagged ? findHandlerTags(nodes) : undefined;
    for (const node of nodes) {
      if (this.#tenants)
        this.#tenants[node.first] = node.fact.tags.tenant ?? (node.parent && this.#tenants[node.parent.first]);
      owners[node.first] = this.#findOwner(node);
    }
    if (!traceOwner) return;

    const isOwn = ({ first }: TraceNode): boolean => owners[first] === traceOwner;
    const remainder = classifyRemainder(nodes, isOwn, hasLeaked);
    if (remainder === "demand") return;
    if (remainder !== "context") traceOwner.background = remainder;
    else for (const node of nodes) if (isOwn(node)) owners[node.first] = undefined;
  }

  #readLinkMessages(linkMessages: LinkMessage[]): void {
    this.#linkMessagesById = new Map(linkMessages.map((message) => [message.id, message]));
    this.#linkedProducers = new Set(linkMessages.map(({ visit }) => visit?.producerId));
    this.#linkedOwners = new Map();
    for (const { visit } of linkMessages)
      if (visit?.owner && this.#linkedOwners.get(visit.producerId)?.identity !== "explicit")
        this.#linkedOwners.set(visit.producerId, visit.owner);
  }

  #findOwner(node: TraceNode): Owner | undefined {
    const { fact, parent } = node;
    const inherited = parent ? this.owners[parent.first] : this.#traceOwner;

    // A span belongs to the nearest `operation.id` on itself or above it.
    const tagged = this.#findTaggedOwner(node);
    if (tagged) return tagged;
    if (inherited?.identity === "explicit") return inherited;

    // A message that a retry topic brings back has a new id, but is the same message.
    if (fact.shape.kind === "consumer" && parent?.fact.shape.forwards === "retry") return inherited;
    if (fact.tags.links) return this.#recordDeliveries(node, fact.tags.links, inherited) ?? inherited;
    return this.#traceOwner ? this.#inferOwner(node, inherited) : inherited;
  }

  /** The CLIENT parent of a tagged SERVER belongs with it, as does the PRODUCER of a tagged CONSUMER in any trace. */
  #findTaggedOwner(node: TraceNode): Owner | undefined {
    const read = this.#handlerTags ? (each: TraceNode) => readOwnTag(each) ?? this.#readHandlerTag(each) : readOwnTag;
    const inThisTrace = this.#traceOwner ? undefined : (read(node) ?? readFromReceiver(node, read));
    const linked = this.#findLinkedOwner(node.fact);
    return inThisTrace ?? (linked?.identity === "explicit" ? linked : undefined);
  }

  #readHandlerTag(request: TraceNode): Owner | undefined {
    const handler = this.#handlerTags?.get(request);
    return handler && readTag(handler);
  }

  #findLinkedOwner({ shape, spanId }: Fact): Owner | undefined {
    return shape.kind === "producer" && !shape.forwards ? this.#linkedOwners?.get(spanId) : undefined;
  }

  /** In a trace with no tags, each message and each idempotency key is an operation. Either side may name it. */
  #inferOwner(node: TraceNode, inherited: Owner | undefined): Owner | undefined {
    const { fact } = node;
    const tenant = this.#tenants?.[node.first];
    const infer = (side: TraceNode): Owner | undefined =>
      inferFromMessage(side.fact) ?? inferFromIdempotencyKey(side.fact, tenant);
    let own = infer(node);
    if (!fact.shape.forwards) own ??= readFromReceiver(node, infer) ?? this.#findLinkedOwner(fact);
    if (inherited === this.#traceOwner) own ??= this.#inferFromDelivered(node);
    return hasIdOfSender(node, own, inherited) ? inherited : (own ?? inherited);
  }

  /** A message with no id is an operation too, once a consumer takes it. The id of its producer's span identifies it. */
  #inferFromDelivered(node: TraceNode): Owner | undefined {
    const { shape, spanId, parentId } = node.fact;
    if (shape.kind !== "producer" || shape.forwards || !parentId || node.parent?.fact.shape.kind === "consumer")
      return undefined;
    const isDelivered = this.#linkedProducers?.has(spanId) || readFromReceiver(node, () => this.#traceOwner);
    return isDelivered ? toMessageOwner(node.fact, unpackId(spanId)) : undefined;
  }

  /** A consumer makes one delivery for each of its links. Returns the owner of the first delivery. */
  #recordDeliveries(node: TraceNode, links: SpanLink[], inherited: Owner | undefined): Owner | undefined {
    const { fact } = node;
    const deliveries = links.flatMap((link, index): OwnedDelivery[] => {
      const adoption = this.#linkMessagesById?.get(adoptionId(visitId(fact, index)))?.adoption;
      const owner = adoption ?? (this.#traceOwner && inferFromLink(node, link, inherited));
      const messageId = readMessageId(fact, link) ?? (links.length > 1 ? unpackId(link.spanId) : undefined);
      return owner ? [{ owner, messageId }] : [];
    });
    this.deliveries ??= new Map();
    this.deliveries.set(node, deliveries);
    return deliveries[0]?.owner;
  }
}

const readTag = ({ tags }: Fact): Owner | undefined =>
  tags.operationId === undefined
    ? undefined
    : { identity: "explicit", scope: tags.scope ?? null, id: tags.operationId };

const readOwnTag = ({ fact }: TraceNode): Owner | undefined => readTag(fact);

const findReceivingKind = ({ shape: { kind } }: Fact): SpanKind | undefined =>
  kind === "client" ? "server" : kind === "producer" ? "consumer" : undefined;

/** Applies `read` to each child that is a receiving side of `node`, and returns the last owner that it gives. */
function readFromReceiver(node: TraceNode, read: (node: TraceNode) => Owner | undefined): Owner | undefined {
  const kind = findReceivingKind(node.fact);
  if (!kind) return undefined;
  let owner: Owner | undefined;
  for (let child = node.child; child; child = child.next)
    if (child.fact.shape.kind === kind) owner = read(child) ?? owner;
  return owner;
}

const toMessageOwner = ({ shape }: Fact, id: string | undefined): Owner | undefined =>
  id === undefined ? undefined : { identity: "inferred", scope: shape.destination, id };

function inferFromMessage(fact: Fact): Owner | undefined {
  const { shape, tags } = fact;
  const carriesMessage = shape.kind === "consumer" || (shape.kind === "producer" && !shape.forwards);
  if (!carriesMessage || shape.role === "overhead") return undefined;
  return toMessageOwner(fact, tags.messageId ?? tags.links?.find(({ messageId }) => messageId)?.messageId);
}

/** Each `Idempotency-Key` is one operation for each callee and tenant. */
function inferFromIdempotencyKey({ shape, tags }: Fact, nearestTenant: string | undefined): Owner | undefined {
  if (tags.idempotencyKey === undefined || (shape.kind !== "client" && shape.kind !== "server")) return undefined;
  const callee = shape.kind === "client" ? shape.callingLayer.to : shape.service;
  const tenant = tags.tenant ?? nearestTenant;
  const scope = tenant === undefined ? callee : `${callee} ${tenant}`;
  return { identity: "inferred", scope, id: tags.idempotencyKey };
}

const readMessageId = (fact: Fact, link: SpanLink): string | undefined => link.messageId ?? fact.tags.messageId;

/** Infers the operation of a delivery that no producer has adopted. */
function inferFromLink(node: TraceNode, link: SpanLink, inherited: Owner | undefined): Owner | undefined {
  const { fact, parent } = node;
  const own = toMessageOwner(fact, readMessageId(fact, link));
  if (own) return hasIdOfSender(node, own, inherited) ? inherited : own;
  // With no message id and no producer above, the link is all that the deliveries of one message have in common.
  const hasProducer = parent?.fact.shape.kind === "producer";
  return !hasProducer && linksElsewhere(fact, link) ? toMessageOwner(fact, unpackId(link.spanId)) : undefined;
}

/** Returns the operation that a consumer itself names for one of its links, by a tag or else by a message id. */
export const findNamedOwner = (fact: Fact, link: SpanLink): Owner | undefined =>
  readTag(fact) ?? toMessageOwner(fact, readMessageId(fact, link));

/** A link adds nothing if it has no context, or if it points to the span's own parent. */
export const linksElsewhere = (fact: Fact, { traceId, spanId }: SpanLink): boolean =>
  traceId !== "" && (traceId !== fact.traceId || spanId !== fact.parentId);

/**
 * The two sides of one call or message may name its destination differently. So a receiving side with the same id as
 * its sender stays in the sender's operation, even if their scopes differ.
 */
const hasIdOfSender = ({ fact, parent }: TraceNode, own: Owner | undefined, inherited: Owner | undefined): boolean =>
  own !== undefined &&
  own.id === inherited?.id &&
  parent !== undefined &&
  (fact.shape.kind === "consumer" || findReceivingKind(parent.fact) === fact.shape.kind);
