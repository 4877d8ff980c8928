import { hasFinishedOrder, type RetentionOrder } from "../../../lib/store/sealing/state";
import type { Cycle } from "../cycle";
import { archiveClosing, revisitKept } from "./archive";
import { forget } from "./forget";
import { markUsedStrings } from "./mark-strings";
import { sweep } from "./sweep";

/** Gives where to go on from, or undefined at the end. */
function step(cycle: Cycle, order: RetentionOrder, cursor: number, limit: number): Promise<number | undefined> {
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
    case "markStrings":
      return markUsedStrings(cycle, cursor, limit);
  }
}

/** Does the next part of what retention has ordered, for about `limit` operations. Says whether any is left. */
export async function carryOutOrder(cycle: Cycle, limit: number): Promise<boolean> {
  const { progress, sealing } = cycle;
  const { order } = sealing;
  if (!order || hasFinishedOrder(progress, sealing)) return false;

  const cursor = await step(cycle, order, progress.order.id === order.id ? progress.order.cursor : 0, limit);
  progress.order = { id: order.id, cursor: cursor ?? 0, done: cursor === undefined };
  return cursor !== undefined;
}
