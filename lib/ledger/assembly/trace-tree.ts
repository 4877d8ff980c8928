import { earlier, type Fact } from "../facts/fact";
import { spanIndex } from "./span-index";

export interface TraceNode {
  fact: Fact;
  parent: TraceNode | undefined;
  /** Its earliest child, and the sibling that follows it. */
  child: TraceNode | undefined;
  next: TraceNode | undefined;
  /** It names a parent that has not been received. */
  orphan: boolean;
  /** Its place in the walk, and that of its last descendant. */
  first: number;
  last: number;
  /** The nearest deadline on it or above it, not looking past a CONSUMER. */
  deadline: number | undefined;
}

const nodeOf = (fact: Fact): TraceNode => ({
  fact,
  parent: undefined,
  child: undefined,
  next: undefined,
  orphan: false,
  first: -1,
  last: -1,
  deadline: undefined,
});

function index(facts: readonly Fact[], nodes: TraceNode[]): void {
  spanIndex.reset(facts.length);
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at] as TraceNode;
    const { kind } = node.fact.shape;
    const place = spanIndex.find(facts, node.fact.spanId, undefined);
    const twin = place < 0 ? undefined : nodes[place];
    // Zipkin gives both sides of a call one id. The SERVER is then the child, and the parent of that id's children.
    if (twin?.fact.shape.kind === "client" && kind === "server") node.parent = twin;
    else if (twin?.fact.shape.kind === "server" && kind === "client") twin.parent = node;
    if (!twin || kind === "server") spanIndex.put(at);
  }
}

function link(facts: readonly Fact[], nodes: TraceNode[]): void {
  for (let at = nodes.length - 1; at >= 0; at--) {
    const node = nodes[at] as TraceNode;
    const { parentId, spanId } = node.fact;
    if (!node.parent && parentId.length > 0) {
      const place = spanIndex.find(facts, parentId, undefined);
      node.orphan = place < 0;
      if (place >= 0 && parentId !== spanId) node.parent = nodes[place];
    }
    if (!node.parent) continue;
    node.next = node.parent.child;
    node.parent.child = node;
  }
}

/** Cuts the loop of parents above `node` at its earliest span, and gives that span. */
function cutLoop(node: TraceNode): TraceNode {
  const seen = new Set<TraceNode>();
  let onLoop = node;
  for (; !seen.has(onLoop); onLoop = onLoop.parent as TraceNode) seen.add(onLoop);
  let root = onLoop;
  for (let next = onLoop.parent as TraceNode; next !== onLoop; next = next.parent as TraceNode) {
    if (earlier(next.fact, root.fact) < 0) root = next;
  }
  const parent = root.parent as TraceNode;
  if (parent.child === root) parent.child = root.next;
  for (let sibling = parent.child; sibling; sibling = sibling.next) if (sibling.next === root) sibling.next = root.next;
  root.parent = root.next = undefined;
  return root;
}

/** Puts a tree into the walk from place `first`, and gives the place after it. */
function descend(root: TraceNode, walk: TraceNode[], first: number): number {
  let place = first;
  for (let node: TraceNode | undefined = root; node; ) {
    const { fact, parent } = node;
    node.deadline = fact.tags.deadline ?? (fact.shape.kind === "consumer" ? undefined : parent?.deadline);
    node.first = place;
    walk[place++] = node;
    let next: TraceNode | undefined = node.child;
    for (let left: TraceNode | undefined = node; left && !next; left = left.parent) {
      left.last = place - 1;
      next = left.next;
    }
    node = next;
  }
  return place;
}

/** A trace's spans, each before its descendants. `facts` are distinct and earliest first. Nothing here recurses. */
export function walkTrace(facts: readonly Fact[]): TraceNode[] {
  const nodes = facts.map(nodeOf);
  index(facts, nodes);
  link(facts, nodes);
  const walk = new Array<TraceNode>(nodes.length);
  let place = 0;
  for (const node of nodes) if (!node.parent) place = descend(node, walk, place);
  if (place < nodes.length) for (const node of nodes) if (node.first < 0) place = descend(cutLoop(node), walk, place);
  return walk;
}
