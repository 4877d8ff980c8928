// Recognises long-lived streams, which stay open while they wait for news. See "Background work" in docs/counting.md.

import type { Fact } from "../facts/fact";
import type { TraceNode } from "./trace-node";

const SECOND = 1_000_000;
/** The less a request's name says, the longer the request must last to be taken for a stream. */
const SHORTEST_MICROS = { stream: SECOND, possibleStream: 5 * SECOND, unnamed: 300 * SECOND };
/** Only this many calls are examined, so that a very large trace takes linear time. */
const MOST_SPANS_EXAMINED = 1000;

const measureDuration = ({ start, end }: Fact): number => end - start;

function looksLikeStream(fact: Fact): boolean {
  const { streamName, kind, method, rpc, result } = fact.shape;
  // A client that cannot open its stream tries again and again, and each try is short.
  if (streamName === "stream" && kind === "client" && rpc && result !== "ok") return true;
  if (measureDuration(fact) < SHORTEST_MICROS[streamName ?? "unnamed"]) return false;
  if (kind !== "client" && kind !== "server") return false;
  return streamName === "stream" || ((method === "GET" || rpc) && result !== "failed");
}

/** A request that is slow because it waits for its own calls is not a stream, whatever its name. */
export function isStream(node: TraceNode): boolean {
  if (!looksLikeStream(node.fact)) return false;
  let timeInCalls = 0;
  const nodes = [node];
  for (const { fact, child } of nodes) {
    if (fact.shape.kind === "client" && !looksLikeStream(fact)) timeInCalls += measureDuration(fact);
    else for (let next = child; next && nodes.length < MOST_SPANS_EXAMINED; next = next.next) nodes.push(next);
  }
  return timeInCalls <= measureDuration(node.fact) / 2;
}

/** A request can open a stream that the process then keeps for itself. */
export const outlivesParent = (node: TraceNode, parent: TraceNode): boolean =>
  node.fact.end > parent.fact.end + SECOND &&
  node.fact.shape.kind === "client" &&
  parent.fact.shape.result === "ok" &&
  node.fact.shape.streamName !== null &&
  isStream(node);
