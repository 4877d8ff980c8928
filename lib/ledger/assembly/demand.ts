// Decides whether the spans that no tag, message or key takes are demand. See "Background work" in docs/counting.md.

import type { BackgroundKind } from "../facts/outcomes";
import { isStream } from "./streams";
import type { TraceNode } from "./trace-node";

function findOwnBackgroundKind(node: TraceNode): BackgroundKind | undefined {
  const { shape, parentId } = node.fact;
  if (!node.parent && isStream(node)) return "stream";
  // A call whose parent has merely not arrived was made for something, so it is not background work.
  const needsNoParent = shape.background === "database" || shape.background === "connection";
  return shape.background === "schedule" || (needsNoParent && parentId) ? undefined : (shape.background ?? undefined);
}

/**
 * `nodes` are whole trees of the walk, and `isOwn` says which of them no other operation has taken. Those spans are
 * `context` if they are only what surrounds other operations. A trace of only ordinary INTERNAL spans is `demand`.
 */
export function classifyRemainder(
  nodes: TraceNode[],
  isOwn: (node: TraceNode) => boolean,
  surroundsOthers: boolean,
): "demand" | "context" | BackgroundKind {
  const [root] = nodes as [TraceNode];
  // A scheduled task that only reads has found nothing to do.
  const isScheduled = root.fact.shape.background === "schedule";
  const kinds: (BackgroundKind | undefined)[] = [];
  let firstKind: BackgroundKind | undefined = isScheduled ? "schedule" : undefined;
  let ownsAll = !surroundsOthers;
  for (const node of nodes) {
    const { kind, role, reads } = node.fact.shape;
    const above = node.parent && kind !== "consumer" ? kinds[node.parent.first - root.first] : undefined;
    const background = above ?? findOwnBackgroundKind(node);
    kinds[node.first - root.first] = background;
    firstKind ??= background;
    // node-postgres puts a query with no parent beneath the span of its connection.
    if (firstKind === "connection" && node.fact.shape.background === "database") firstKind = "database";
    ownsAll &&= isOwn(node);
    const isCall = kind !== "internal" && role === "work";
    if (isCall && !background && isOwn(node) && !(isScheduled && reads)) return "demand";
  }
  return ownsAll ? (firstKind ?? "demand") : "context";
}
