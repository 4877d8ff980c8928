import { hasObeyed, type Order } from "../../../lib/store/sealing";
import type { Turn } from "../turn";
import { archiveClosing, revisitKept } from "./archive";
import { forget } from "./forget";
import { markTerms } from "./mark-terms";
import { sweep } from "./sweep";

/** Gives where to go on from, or undefined at the end. */
function step(turn: Turn, order: Order, cursor: number, limit: number): Promise<number | undefined> {
  switch (order.kind) {
    case "archive":
      return archiveClosing(turn, cursor, limit);
    case "sweep":
      return sweep(
        turn,
        Math.max(cursor, order.from[turn.partition] as number),
        order.to[turn.partition] as number,
        limit,
      );
    case "revisit":
      return revisitKept(turn, order, cursor, limit);
    case "forget":
      return forget(turn, order.days, cursor, limit);
    case "markTerms":
      return markTerms(turn, cursor, limit);
  }
}

/** Does the next part of what retention has ordered, for about `limit` operations. Says whether any is left. */
export async function obey(turn: Turn, limit: number): Promise<boolean> {
  const { progress, sealing } = turn;
  const { order } = sealing;
  if (!order || hasObeyed(progress, sealing)) return false;

  const cursor = await step(turn, order, progress.order.id === order.id ? progress.order.cursor : 0, limit);
  progress.order = { id: order.id, cursor: cursor ?? 0, done: cursor === undefined };
  return cursor !== undefined;
}
