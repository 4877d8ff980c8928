// The table of actions in an export.
import type { DeadLetterReader, TrailEntry, TrailFilter } from "../../store/dead-letters/store";
import { type ExportRow, toIsoTime } from "./export-table";
import type { DeadLetterItem } from "./list";
import { type NamedMessage, narrowEntry } from "./trail";
import { entryRemark } from "./words";

/** Programs may read the columns by position, so a new column goes at the end. */
export const TRAIL_COLUMNS = [
  "at",
  "actor",
  "action",
  "count",
  "about",
  "note",
  "entry",
  "queues",
  "ids",
  "messageIds",
  "remark",
];

const PAGE = { entries: 1000, messages: 10_000 };
/** A spreadsheet's cell holds 32,767 characters. */
const LONGEST_CELL = 30_000;

/** An entry, and some or all of its dead letters. */
export type EntryPart = [entry: TrailEntry, messages: NamedMessage[]];

/** Yields the whole trail of a queue or of a person, newest first. */
export async function* readTrail(
  reader: DeadLetterReader,
  { queue, actor }: Pick<TrailFilter, "queue" | "actor">,
): AsyncIterable<EntryPart> {
  for (let before: number | undefined; ; ) {
    const page = await reader.audit({ queue, actor, before }, PAGE.entries);
    for (const entry of page.map((each) => narrowEntry(each, queue))) {
      if (entry.count === 0) yield [entry, []];
      for (let left = entry.count, after = 0; left > 0; left -= PAGE.messages) {
        const messages = await reader.auditedLetters(entry.id, { queue, after }, Math.min(left, PAGE.messages));
        yield [entry, messages];
        after = messages.at(-1)?.id ?? after;
      }
    }
    before = page.at(-1)?.id;
    if (page.length < PAGE.entries) return;
  }
}

/** Collects the entries about some dead letters. Each entry then names only those dead letters. */
export class ListedTrail {
  readonly #parts = new Map<number, EntryPart>();

  constructor(
    private readonly reader: DeadLetterReader,
    private readonly actor: string | undefined,
  ) {}

  async add(items: DeadLetterItem[]): Promise<void> {
    const entries = await this.reader.auditOfLetters(items.map(({ id }) => id));
    for (const { id, messageId, queue } of items)
      for (const entry of entries.get(id) ?? []) {
        if (this.actor !== undefined && ![entry.actor, entry.startedBy].includes(this.actor)) continue;
        const part = this.#parts.get(entry.id) ?? [{ ...entry, queues: [] }, []];
        this.#parts.set(entry.id, part);
        if (!part[0].queues.some((each) => each.queue === queue)) part[0].queues.push({ queue, count: 0 });
        part[1].push({ id, messageId });
      }
  }

  /** Returns the newest first. */
  read(): EntryPart[] {
    for (const [, messages] of this.#parts.values()) messages.sort((a, b) => a.id - b.id);
    return [...this.#parts.values()].sort(([a], [b]) => b.id - a.id);
  }
}

function splitIntoCells(messages: NamedMessage[]): NamedMessage[][] {
  const cells: NamedMessage[][] = [[]];
  let length = 0;
  for (const message of messages) {
    const own = 1 + Math.max(JSON.stringify(message.messageId).length, String(message.id).length);
    if (length + own > LONGEST_CELL) {
      cells.push([]);
      length = 0;
    }
    cells.at(-1)?.push(message);
    length += own;
  }
  return cells;
}

/** An entry with many dead letters takes several rows, and each row counts only the dead letters that it names. */
export const toTrailRows = ([entry, messages]: EntryPart): ExportRow[] =>
  splitIntoCells(messages).map((own) => ({
    at: toIsoTime(entry.at),
    actor: entry.actor,
    action: entry.action,
    count: own.length,
    about: entry.about,
    note: entry.note,
    entry: entry.id,
    queues: entry.queues.map(({ queue }) => queue).join(", "),
    ids: own.map(({ id }) => id).join(" "),
    messageIds: JSON.stringify(own.map(({ messageId }) => messageId)),
    remark: entryRemark(entry),
  }));
