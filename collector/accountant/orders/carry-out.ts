import { hasFinishedOrder, type RetentionOrder } from "../../../lib/store/sealing/state";
import type { Cycle } from "../cycle";
import { archiveClosing, revisitKept } from "./archive";
import { forget } from "./forget";
import { sweep } from "./sweep";

/** Returns the cursor from which to continue, or undefined at the end of the order. */
function runStep(cycle: Cycle, order: RetentionOrder, cursor: number, limit: number): Promise<number | undefined> {
  switch (order.kind) {
    case "archive":
      return archiveClosing(cycle, cursor, limit);
    case "sweep":
      return sweep(
        cycle,
        Math.max(cursor, order.from[cycle.partition] as number),
        order.to[cycle.partition] as number,
        limit,
      );
    case "revisit":
      return revisitKept(cycle, order, cursor, limit);
    case "forget":
      return forget(cycle, order.days, cursor, limit);
    case "markTerms":
      return cycle.ledger.markUsedStrings(cursor, limit);
  }
}

/** Carries out the next part of retention's order, for about `limit` operations. Returns whether any work is left. */
export async function carryOutOrder(cycle: Cycle, limit: number): Promise<boolean> {
  const { progress, sealing } = cycle;
  const { order } = sealing;
  if (!order || hasFinishedOrder(progress, sealing)) return false;

  const cursor = await runStep(cycle, order, progress.order.id === order.id ? progress.order.cursor : 0, limit);
  progress.order = { id: order.id, cursor: cursor ?? 0, done: cursor === undefined };
  return cursor !== undefined;
}
