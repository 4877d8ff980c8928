// Reads the audit trail: who did what, when and why, and to which messages.
import type { DeadLetter, DeadLetterReader, TrailEntry, TrailFilter } from "../../store/dead-letters/store";
import { type DeadLetterList, toDeadLetterItems } from "./list";

const MESSAGES_NAMED = 5;

export type NamedMessage = Pick<DeadLetter, "id" | "messageId">;

export interface TrailItem extends TrailEntry {
  /** The first few of the entry's dead letters. */
  messages: NamedMessage[];
}

export interface Trail {
  trail: TrailItem[];
  /** The `before` of the next page. */
  next: number | null;
}

export interface TrailEntryDetail extends DeadLetterList {
  entry: TrailEntry;
}

/** An action may cover several queues. Under a queue filter, an entry counts only the dead letters of that queue. */
export function narrowEntry(entry: TrailEntry, only: string | undefined): TrailEntry {
  if (only === undefined) return entry;
  const queues = entry.queues.filter(({ queue }) => queue === only);
  return { ...entry, queues, count: queues[0]?.count ?? 0 };
}

/** Returns a page of the trail, newest first. */
export async function queryTrail(
  reader: DeadLetterReader,
  filter: Omit<TrailFilter, "letter">,
  limit: number,
): Promise<Trail> {
  const { queue } = filter;
  const found = await reader.audit(filter, limit + 1);
  const trail: TrailItem[] = [];
  for (const entry of found.slice(0, limit).map((each) => narrowEntry(each, queue)))
    trail.push({
      ...entry,
      messages: await reader.auditedLetters(entry.id, { queue }, Math.min(entry.count, MESSAGES_NAMED)),
    });
  return { trail, next: found.length > limit ? (trail.at(-1)?.id as number) : null };
}

/** Returns one entry and a page of its dead letters, lowest id first. `cursor` is the id after which the page begins. */
export async function queryTrailEntry(
  reader: DeadLetterReader,
  id: number,
  { queue, cursor, limit = 50 }: { queue?: string; cursor?: number; limit?: number },
): Promise<TrailEntryDetail | undefined> {
  const [whole] = await reader.audit({ before: id + 1 }, 1);
  if (whole?.id !== id) return undefined;
  const entry = narrowEntry(whole, queue);
  const found = await reader.auditedLetters(id, { queue, after: cursor }, Math.min(entry.count, limit + 1));
  const ids = found.slice(0, limit).map((letter) => letter.id);
  return {
    entry,
    deadLetters: await toDeadLetterItems(reader, await reader.letters(ids)),
    next: found.length > limit ? String(ids.at(-1)) : null,
  };
}
