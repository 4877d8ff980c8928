import type { TraceNode } from "../../ledger/assembly/trace-node";
import { earlier, type Fact } from "../../ledger/facts/fact";
import { EXPORT_DELAY_MS } from "../../queries/core/horizons";
import { packId } from "../../spans/unpacker";
import type { Joinable, Joined } from "./joined";
import { type OwnStep, shapeNamesQueue } from "./own-step";
import { deliveryKeys, indexTraces, isHost, isKind, isWithin, readMessageIds, type TraceIndex } from "./trace-index";

export interface Delivery {
  span: TraceNode;
  /** Every span beneath the delivery's span, down to the message's next delivery. */
  beneath: TraceNode[];
}

/**
 * All the spans that could show what happened when one message was handled. They come from whole traces, and not only
 * from what the ledger counted.
 */
export interface Surroundings {
  /**
   * The earliest delivery comes first. A consumer with two instrumentations has two entries each time the message
   * arrives.
   */
  deliveries: Delivery[];
  /** Spans that are beneath none of the deliveries, but that the message's handler may have made. */
  beside: TraceNode[];
  /** There were too many deliveries or spans to examine them all. */
  cut: boolean;
}

const MOST_SPANS = 5000;
/**
 * A message that is requeued at once can be delivered without end. Only this many of its latest deliveries are
 * examined.
 */
const MOST_DELIVERIES = 200;
export const NO_SURROUNDINGS: Surroundings = { deliveries: [], beside: [], cut: false };

const serviceName = ({ fact }: TraceNode): string => fact.shape.service;
const differ = (a: string | null, b: string | null): boolean => a !== null && b !== null && a !== b;
const isSameQueue = (a: Fact, b: Fact): boolean => a.shape.service === b.shape.service && a.request === b.request;
/** Celery's instrumentation loses the attributes of a run if the task's next run overlaps it in the same process. */
const mayBeSameQueue = (a: Fact, b: Fact): boolean =>
  isSameQueue(a, b) ||
  (a.shape.service === b.shape.service &&
    a.shape.name === b.shape.name &&
    !differ(a.shape.destination, b.shape.destination));

function listAncestors(node: TraceNode): TraceNode[] {
  const ancestors: TraceNode[] = [];
  for (let above = node.parent; above; above = above.parent) ancestors.push(above);
  return ancestors;
}

/** Finds the CONSUMER spans that share an id or a sender with the message, and do not name another message. */
function findRelatedConsumers(
  index: TraceIndex,
  tries: TraceNode[],
  { messageId, sent, clues }: Joinable,
): Set<TraceNode> {
  // Leave out batches, because a batch also has the ids and links of other messages.
  const single = tries.filter(({ fact }) => (fact.tags.links?.length ?? 0) <= 1).map(({ fact }) => fact);
  const ids = new Set([messageId ?? [], sent?.as ?? [], ...single.map(readMessageIds)].flat());
  const keys = new Set([...ids, packId(clues.spanId ?? ""), ...single.flatMap(deliveryKeys)]);
  const mayBeSameMessage = ({ fact }: TraceNode): boolean => {
    const named = readMessageIds(fact);
    return named.length === 0 || ids.size === 0 || named.some((id) => ids.has(id));
  };
  return new Set([...keys].flatMap((key) => index.consumers.get(key)?.filter(mayBeSameMessage) ?? []));
}

/**
 * Says whether a related span is a delivery from the queue on which the message died, is from another queue, or could
 * be either.
 */
function classifyRelated(
  { fact }: TraceNode,
  tries: TraceNode[],
  { origin, group }: Joinable,
): "own" | "other" | "unsure" {
  const { shape } = fact;
  const peers = tries.filter((node) => serviceName(node) === shape.service).map((node) => node.fact);
  if (differ(shape.group, group ?? tries[0]?.fact.shape.group ?? null)) return "other";
  // A consumer's poll only fetches the message. The deliveries that follow the poll have spans of their own.
  const polls = shape.role !== "work" && !peers.some((peer) => isSameQueue(peer, fact));
  if (origin !== null && shapeNamesQueue(shape, origin)) return polls ? "unsure" : "own";
  if (tries.length === 0) return "unsure";
  if (peers.length === 0) return "other";
  if (polls) return "unsure";
  // The span that names the queue may only buffer the message, while a framework's span covers the handler.
  if (peers.some((peer) => isSameQueue(peer, fact)) || peers.every((peer) => peer.shape.result === "ok")) return "own";
  return shape.result === "ok" && peers.every((peer) => differ(peer.shape.destination, shape.destination))
    ? "other"
    : "unsure";
}

/**
 * Finds the spans around a delivery, up to the span that sent the message. A handler that runs without the delivery's
 * context has the context of one of the delivery's ancestors.
 */
function findNeighbours(index: TraceIndex, delivery: TraceNode, firstStart: number): TraceNode[] {
  const above = listAncestors(delivery).filter(isHost);
  const sender = above.findIndex((node) => isKind(node, "producer"));
  const linked = (delivery.fact.tags.links ?? []).flatMap(({ spanId }) => index.producers.get(spanId) ?? []);
  return [...(sender < 0 ? above : above.slice(0, sender + 1)), ...linked].flatMap((host) =>
    (index.hosted.get(host) ?? []).filter(({ fact }) => {
      if (fact.shape.service !== serviceName(delivery)) return false;
      if (!isKind(host, "producer")) return isKind(host, "consumer") || fact.end >= firstStart;
      // Calls made while the send was open only carried the message to the broker.
      return serviceName(host) !== fact.shape.service || fact.start > Math.min(host.fact.end, firstStart);
    }),
  );
}

/**
 * A span whose parent is missing may be all that is left of a delivery, because a process that dies does not end its
 * spans.
 */
function findLooseSpans(index: TraceIndex, own: TraceNode[], { clues }: Joinable): TraceNode[] {
  const senders = [
    ...own.flatMap((node) => listAncestors(node).find((above) => isKind(above, "producer")) ?? []),
    ...[packId(clues.spanId ?? ""), ...own.flatMap(({ fact }) => deliveryKeys(fact))].flatMap(
      (key) => index.producers.get(key) ?? [],
    ),
  ].filter((sender) => !own.some((node) => isWithin(sender, node)));
  const anchors = [...own, ...senders];
  const sentAt = senders.length ? Math.min(...senders.map(({ fact }) => fact.start)) : 0;
  const from = Math.min(...own.map(({ fact }) => fact.start));
  const until = Math.max(...own.map(({ fact }) => fact.end)) + EXPORT_DELAY_MS * 1000;
  const [services, traces] = [new Set(own.map(serviceName)), new Set(anchors.map(({ fact }) => fact.traceId))];
  return index.loose.filter((node) => {
    const { traceId, start, end } = node.fact;
    // Compare times only within one service. Another service's clock cannot prove that a span came before the send.
    const before = end < sentAt && senders.some((sender) => serviceName(sender) === serviceName(node));
    if (before || anchors.some((anchor) => isWithin(anchor, node))) return false;
    if (node.orphan && traces.has(traceId)) return true;
    return (
      services.has(serviceName(node)) && (node.parent !== undefined || node.orphan || (end >= from && start <= until))
    );
  });
}

export function findSurroundings({ traces }: Joined, { tries: counted }: OwnStep, letter: Joinable): Surroundings {
  const index = indexTraces(traces);
  const tries = counted.slice(-MOST_DELIVERIES).flatMap(({ outer }) => index.nodes.get(outer.fact) ?? []);
  const own = new Set(tries);
  const unsure: TraceNode[] = [];
  for (const related of findRelatedConsumers(index, tries, letter)) {
    const place = own.has(related) ? "own" : classifyRelated(related, tries, letter);
    if (place === "own" && tries.length > 0) own.add(related);
    else if (place !== "other") unsure.push(related);
  }
  // A handler that retries by publishing the message again gives the message a new id, and is the parent of the next
  // delivery.
  for (const node of tries)
    for (const above of listAncestors(node))
      if (isKind(above, "consumer") && mayBeSameQueue(above.fact, node.fact)) own.add(above);

  const spans = [...own].sort((a, b) => earlier(a.fact, b.fact)).slice(-MOST_DELIVERIES);
  const seen = new Set(spans);
  const gather = (tops: TraceNode[], stops: (node: TraceNode) => boolean): TraceNode[] => {
    const found = tops.filter((node) => !seen.has(node) && seen.add(node));
    for (const node of found)
      for (let child = node.child; child && seen.size <= MOST_SPANS; child = child.next)
        if (!stops(child) && !seen.has(child) && seen.add(child)) found.push(child);
    return found;
  };
  const deliveries = spans.map((span) => {
    seen.delete(span);
    return { span, beneath: gather([span], () => false).slice(1) };
  });
  const near = spans.flatMap((span) => findNeighbours(index, span, (spans[0] as TraceNode).fact.start));
  const apart = [...new Set([...near, ...findLooseSpans(index, spans, letter)])].filter(
    (node) => !spans.some((span) => isWithin(span, node)),
  );
  // Stop at other CONSUMER spans. Other messages' deliveries are also beneath a poll or a worker's loop, and their
  // calls belong to them.
  const beside = gather([...unsure, ...apart], (node) => isKind(node, "consumer"));
  return { deliveries, beside, cut: seen.size > MOST_SPANS || Math.max(own.size, counted.length) > MOST_DELIVERIES };
}

export const surroundingSpans = ({ deliveries, beside }: Surroundings): TraceNode[] => [
  ...deliveries.flatMap(({ span, beneath }) => [span, ...beneath]),
  ...beside,
];
