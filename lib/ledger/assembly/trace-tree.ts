// Arranges the spans of one trace in a tree. The "walk" lists the tree depth first, each span before its descendants.

import { earlier, type Fact } from "../facts/fact";
import { spanIndex } from "../facts/span-index";
import { outlivesParent } from "./streams";
import type { TraceNode } from "./trace-node";

const makeNode = (fact: Fact): TraceNode => ({
  fact,
  parent: undefined,
  child: undefined,
  next: undefined,
  orphan: false,
  detached: false,
  first: -1,
  last: -1,
  deadline: undefined,
});

function indexSpans(facts: readonly Fact[], nodes: TraceNode[]): void {
  spanIndex.reset(facts.length);
  for (const [at, node] of nodes.entries()) {
    const { kind } = node.fact.shape;
    const position = spanIndex.find(facts, node.fact.spanId, undefined);
    const twin = position < 0 ? undefined : nodes[position];
    // Zipkin gives both sides of a call one id. The SERVER then becomes the child of the CLIENT, and the parent of
    // every span that names that id as its parent.
    if (twin?.fact.shape.kind === "client" && kind === "server") node.parent = twin;
    else if (twin?.fact.shape.kind === "server" && kind === "client") twin.parent = node;
    if (!twin || kind === "server") spanIndex.put(at);
  }
}

/**
 * A server that is started inside a span can give that span's context to every request that it takes.
 *
 *     startup  |--|
 *     request         |--|      Each request begins an operation of its own.
 *     request               |--|
 */
function hasLeakedContext({ shape, start }: Fact, parent: Fact | undefined): boolean {
  if (shape.kind !== "server") return false;
  // A span that never ends is never exported, but the SDK still says that it is in this process.
  if (!parent) return shape.localParent && (shape.method !== null || shape.rpc);
  return start > parent.end && parent.shape.kind !== "client" && parent.shape.service === shape.service;
}

/** Goes from the latest span to the earliest, so that each list of children ends up earliest first. */
function linkParents(facts: readonly Fact[], nodes: TraceNode[], detaches: boolean): void {
  for (let at = nodes.length - 1; at >= 0; at--) {
    const node = nodes[at] as TraceNode;
    const { parentId, spanId } = node.fact;
    if (!node.parent && parentId.length > 0) {
      const position = spanIndex.find(facts, parentId, undefined);
      const parent = position < 0 ? undefined : nodes[position];
      node.detached =
        detaches &&
        (hasLeakedContext(node.fact, parent?.fact) || (parent !== undefined && outlivesParent(node, parent)));
      node.orphan = !parent && !node.detached;
      if (!node.detached && parentId !== spanId) node.parent = parent;
    }
    if (!node.parent) continue;
    node.next = node.parent.child;
    node.parent.child = node;
  }
}

/**
 * Malformed spans can be each other's ancestors. Cuts the loop above `node` at its earliest span, and returns that
 * span.
 */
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

/** Writes a tree into the walk from position `first`, and returns the position after the tree. */
function appendTree(root: TraceNode, walk: TraceNode[], first: number): number {
  let position = first;
  for (let node: TraceNode | undefined = root; node; ) {
    const { fact, parent } = node;
    node.deadline = fact.tags.deadline ?? (fact.shape.kind === "consumer" ? undefined : parent?.deadline);
    node.first = position;
    walk[position++] = node;
    let next: TraceNode | undefined = node.child;
    for (let finished: TraceNode | undefined = node; finished && !next; finished = finished.parent) {
      finished.last = position - 1;
      next = finished.next;
    }
    node = next;
  }
  return position;
}

/**
 * Returns the walk of a trace. `facts` must be distinct and earliest first. Nothing recurses, as a trace can be deep.
 * If `detaches` is false, every span keeps the parent that it names.
 */
export function walkTrace(facts: readonly Fact[], detaches = true): TraceNode[] {
  const nodes = facts.map(makeNode);
  indexSpans(facts, nodes);
  linkParents(facts, nodes, detaches);
  const walk = new Array<TraceNode>(nodes.length);
  let position = 0;
  for (const node of nodes) if (!node.parent) position = appendTree(node, walk, position);
  // Any span that is still not in the walk is on a loop of parents, or beneath one.
  if (position < nodes.length)
    for (const node of nodes) if (node.first < 0) position = appendTree(cutLoop(node), walk, position);
  return walk;
}
