// In a handler, the active span is often the web framework's own span, and only the SERVER span above it has the
// status code. So an `operation.id` on such a span tags the whole request.
//
//     POST /checkout    |---------- 500 ----------|     the entry of order-1
//     request handler     |-- operation.id = order-1 --|

import type { Fact } from "../facts/fact";
import type { TraceNode } from "./trace-node";

/** Returns, for the SERVER span of each such request, the earliest of the framework's spans that has a tag. */
export function findHandlerTags(nodes: TraceNode[]): Map<TraceNode, Fact> | undefined {
  if (!nodes.some(isTaggedHandler)) return undefined;
  const tags = new Map<TraceNode, Fact>();
  const requests = new Map<TraceNode | undefined, TraceNode | undefined>();
  for (const node of nodes) {
    const { kind } = node.fact.shape;
    const request = kind === "server" ? node : kind === "internal" ? requests.get(node.parent) : undefined;
    requests.set(node, request);
    if (request && isTaggedHandler(node) && !tags.has(request)) tags.set(request, node.fact);
  }
  return tags;
}

const isTaggedHandler = ({ fact }: TraceNode): boolean =>
  fact.shape.handlesRequest && fact.tags.operationId !== undefined;
