import { type Matches, search } from "../../queries/operations/search";
import type { AppContext } from "../context";
import { type DeadLetterItem, queryDeadLetters, toDeadLetterItems } from "./list";

export interface AllMatches extends Matches {
  deadLetters: DeadLetterItem[];
  /** The list of dead letters, filtered by this message id, has the rest. */
  hasMoreDeadLetters: boolean;
}

/**
 * Looks the text up as the id of an operation, a trace, a span or a message. A dead letter is found whatever its status,
 * by its message id or by its own id, as in "#17".
 */
export async function searchEverything(app: AppContext, typed: string, now: number): Promise<AllMatches> {
  const [reader, messageId] = [app.store.deadLetters, typed.trim()];
  const { deadLetters, next } = await queryDeadLetters(app, { messageId, status: "any" }, undefined);
  const [, id] = /^#(\d{1,15})$/.exec(messageId) ?? [];
  if (id && deadLetters.length === 0)
    deadLetters.push(...(await toDeadLetterItems(reader, await reader.letters([Number(id)]))));
  return { ...(await search(app.store, app.rules, typed, now)), deadLetters, hasMoreDeadLetters: next !== null };
}
