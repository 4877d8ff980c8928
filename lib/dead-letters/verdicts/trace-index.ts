import { groupBy } from "../../collections";
import type { Trace } from "../../ledger/assembly/link-messages";
import type { TraceNode } from "../../ledger/assembly/trace-node";
import { walkTrace } from "../../ledger/assembly/trace-tree";
import type { Fact } from "../../ledger/facts/fact";

/**
 * An index of every span in some traces, whichever operation the span belongs to, and whether or not the ledger counts
 * it.
 */
export interface TraceIndex {
  nodes: Map<Fact, TraceNode>;
  producers: Map<string, TraceNode[]>;
  /** CONSUMER spans, by each of their `deliveryKeys`. */
  consumers: Map<string, TraceNode[]>;
  /**
   * The other spans, by their host. A span's host is its nearest SERVER, PRODUCER or CONSUMER ancestor, or else its
   * root.
   */
  hosted: Map<TraceNode, TraceNode[]>;
  /** Spans whose place in the tree does not show which work made them. */
  loose: TraceNode[];
}

export const isKind = ({ fact }: TraceNode, ...kinds: Fact["shape"]["kind"][]): boolean =>
  kinds.includes(fact.shape.kind);

export const isHost = (node: TraceNode): boolean => !node.parent || isKind(node, "server", "producer", "consumer");

export const isWithin = (node: TraceNode, outer: TraceNode): boolean =>
  node.fact.traceId === outer.fact.traceId && node.first >= outer.first && node.first <= outer.last;

export function childNodes(node: TraceNode): TraceNode[] {
  const children: TraceNode[] = [];
  for (let child = node.child; child; child = child.next) children.push(child);
  return children;
}

export const readMessageIds = ({ tags }: Fact): string[] =>
  [tags.messageId, ...(tags.links ?? []).map(({ messageId }) => messageId)].flatMap((id) => id ?? []);

/**
 * Returns what the deliveries of one message have in common: the message's id, or the span whose context the message
 * carries.
 */
export const deliveryKeys = (fact: Fact): string[] =>
  [...readMessageIds(fact), fact.parentId, ...(fact.tags.links ?? []).map(({ spanId }) => spanId)].filter(Boolean);

/** A call whose parent is in another service was made with a context that came in a message. */
const isLoose = (node: TraceNode): boolean =>
  node.orphan || (!isKind(node, "server") && node.parent?.fact.shape.service !== node.fact.shape.service);

const indexes = new WeakMap<Trace[], TraceIndex>();

/** The index is cached, because one operation can have thousands of dead letters. */
export function indexTraces(traces: Trace[]): TraceIndex {
  const known = indexes.get(traces);
  if (known) return known;
  // A span that counts as an operation of its own may still be work that a delivery started.
  const all = traces.flatMap(({ facts }) => walkTrace(facts, false));
  const hosts = new Map<TraceNode, TraceNode>();
  const consumers = new Map<string, TraceNode[]>();
  for (const node of all) {
    const { parent = node } = node;
    hosts.set(node, isHost(parent) ? parent : (hosts.get(parent) as TraceNode));
    if (isKind(node, "consumer"))
      for (const key of deliveryKeys(node.fact)) consumers.get(key)?.push(node) ?? consumers.set(key, [node]);
  }
  const others = all.filter((node) => !isKind(node, "consumer"));
  const index = {
    nodes: new Map(all.map((node) => [node.fact, node])),
    producers: groupBy(
      all.filter((node) => isKind(node, "producer")),
      ({ fact }) => fact.spanId,
    ),
    consumers,
    hosted: groupBy(others, (node) => hosts.get(node) as TraceNode),
    loose: others.filter(isLoose),
  };
  indexes.set(traces, index);
  return index;
}
