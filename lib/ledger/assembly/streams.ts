// Recognises long-lived streams, which stay open while they wait for news. See "Background work" in docs/counting.md.

import type { Fact } from "../facts/fact";
import type { TraceNode } from "./trace-node";

const SECOND = 1_000_000;
/** The less a request's name says, the longer the request must last to be taken for a stream. */
const SHORTEST_MICROS = { watch: SECOND, events: 2 * SECOND, stream: 30 * SECOND, unnamed: 300 * SECOND };
/** A download sends its pieces without a pause. A stream of events waits at least this long between them, on average. */
const SHORTEST_PAUSE_MICROS = SECOND / 2;
const FEWEST_CHUNKS = 3;

const measureDuration = ({ start, end }: Fact): number => end - start;

function looksLikeStream(fact: Fact): boolean {
  const { streamName, kind, method, rpc, result, httpStatus, clientError } = fact.shape;
  // A client that cannot open its stream tries again and again, and each try is short.
  if (streamName === "watch" && kind === "client" && rpc && result !== "ok" && !clientError) return true;
  if (measureDuration(fact) < SHORTEST_MICROS[streamName ?? "unnamed"]) return false;
  if (kind !== "client" && kind !== "server") return false;
  if (streamName === "watch") return true;
  if (result === "failed") return false;
  // A GET that timed out or was refused before any answer came was never a stream.
  return rpc || (method === "GET" && (result === "ok" || httpStatus === 200));
}

/** An ASGI server has a span for each piece of an answer. */
function sendsWithPauses({ fact, child }: TraceNode): boolean {
  if (measureDuration(fact) < SHORTEST_MICROS.events || fact.shape.method !== "GET") return false;
  const times: number[] = [];
  for (let next = child; next; next = next.next) if (next.fact.shape.sendsChunk) times.push(next.fact.start);
  const sending = (times.at(-1) as number) - (times[0] as number);
  return times.length >= FEWEST_CHUNKS && sending / times.length >= SHORTEST_PAUSE_MICROS;
}

function measureTimeInCalls(node: TraceNode): number {
  let total = 0;
  const nodes = [node];
  for (const { fact, child } of nodes) {
    if (fact.shape.kind === "client" && !looksLikeStream(fact)) total += measureDuration(fact);
    else for (let next = child; next; next = next.next) nodes.push(next);
  }
  return total;
}

/** Call this only for the root of a tree, because it examines all the spans beneath. */
export function isStream(node: TraceNode): boolean {
  const { fact } = node;
  if (node.detached && fact.shape.kind === "client") return true;
  const pauses = sendsWithPauses(node);
  if (!pauses && !looksLikeStream(fact)) return false;
  const timeInCalls = measureTimeInCalls(node);
  // A slow list of events has a query beneath it, and must stay in the figures.
  const mayBeList = fact.shape.streamName === "events" && timeInCalls > 0 && !pauses;
  if (mayBeList && measureDuration(fact) < SHORTEST_MICROS.stream) return false;
  // A request that is slow because it waits for its own calls is not a stream, whatever its name.
  return timeInCalls <= measureDuration(fact) / 2;
}

/**
 * A request can open a stream that the process then keeps for itself. A slow list of events also outlives its request,
 * if the user hangs up. So that name needs as long as it does with calls beneath it.
 */
export const outlivesParent = (node: TraceNode, parent: TraceNode): boolean =>
  node.fact.end > parent.fact.end + SECOND &&
  node.fact.shape.kind === "client" &&
  node.fact.shape.streamName !== null &&
  (node.fact.shape.streamName !== "events" || measureDuration(node.fact) >= SHORTEST_MICROS.stream) &&
  parent.fact.shape.result === "ok" &&
  looksLikeStream(node.fact);
