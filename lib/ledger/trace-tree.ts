import { earlier, type Fact } from "./fact";

export interface TraceNode {
  fact: Fact;
  parent: TraceNode | undefined;
  /** Earliest first. */
  children: TraceNode[];
  /** It names a parent that has not been received. */
  orphan: boolean;
  /** Its place in the walk, and that of its last descendant. */
  first: number;
  last: number;
}

function link(nodes: TraceNode[]): void {
  const byId = new Map<string, TraceNode>();
  for (const node of nodes) {
    const twin = byId.get(node.fact.spanId);
    // Zipkin gives both sides of a call one id. The SERVER is then the child, and the parent of that id's children.
    if (twin?.fact.shape.kind === "client" && node.fact.shape.kind === "server") node.parent = twin;
    else if (twin?.fact.shape.kind === "server" && node.fact.shape.kind === "client") twin.parent = node;
    if (!twin || node.fact.shape.kind === "server") byId.set(node.fact.spanId, node);
  }
  for (const node of nodes) {
    const { parentId, spanId } = node.fact;
    if (!node.parent && parentId !== "" && parentId !== spanId) {
      node.parent = byId.get(parentId);
      node.orphan = !node.parent;
    }
    node.parent?.children.push(node);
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
  const { children } = root.parent as TraceNode;
  children.splice(children.indexOf(root), 1);
  root.parent = undefined;
  return root;
}

/** A trace's spans, each before its descendants. `facts` are distinct and earliest first. Nothing here recurses. */
export function walkTrace(facts: readonly Fact[]): TraceNode[] {
  const nodes = facts.map(
    (fact): TraceNode => ({ fact, parent: undefined, children: [], orphan: false, first: -1, last: -1 }),
  );
  link(nodes);

  const walk: TraceNode[] = [];
  const descend = (root: TraceNode): void => {
    const stack = [root];
    for (let node = stack.pop(); node; node = stack.pop()) {
      node.first = node.last = walk.push(node) - 1;
      for (let at = node.children.length - 1; at >= 0; at--) stack.push(node.children[at] as TraceNode);
    }
  };
  for (const node of nodes) if (!node.parent) descend(node);
  for (const node of nodes) if (node.first < 0) descend(cutLoop(node));

  for (let at = walk.length - 1; at > 0; at--) {
    const { parent, last } = walk[at] as TraceNode;
    if (parent && last > parent.last) parent.last = last;
  }
  return walk;
}
