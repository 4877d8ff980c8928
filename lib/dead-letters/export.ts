import { formatCount, plural } from "../format";
import { csvOf } from "../queries/export";
import { type AuditEntry, type DeadLetter, type Filter, VERDICTS } from "../store/dead-letters";
import { markdownRow } from "../text/markdown";
import type { Desk } from "./desk";
import { judge } from "./judge";
import { itemsOf } from "./list";
import { pagesOf } from "./review";
import { deadLetterSummary } from "./summary";

export const EXPORT_FORMATS = ["csv", "markdown"] as const;
export const EXPORT_PARTS = ["messages", "trail"] as const;
type Row = Record<string, string | number | null>;

const MESSAGE_COLUMNS = [
  "id",
  "queue",
  "origin",
  "messageId",
  "operationId",
  "deadAt",
  "cause",
  "verdict",
  "defect",
  "intent",
  "effect",
  "status",
  "owner",
];
const TRAIL_COLUMNS = ["at", "actor", "action", "count", "about", "note"];
const TRAIL_PAGE = 1000;

const iso = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());

const markdownOf = (rows: Row[], columns: string[], header: boolean): string =>
  [...(header ? [columns, columns.map(() => "---")] : []), ...rows.map((row) => columns.map((column) => row[column]))]
    .map(markdownRow)
    .join("");

async function messageRows(desk: Desk, letters: DeadLetter[], now: number): Promise<Row[]> {
  const judgements = await judge(desk, letters, now);
  return (await itemsOf(desk.store.deadLetters, letters)).map(({ operation: _, replay: __, ...item }, at) => {
    const { verdict, defect, intent, effect } = judgements[at] as (typeof judgements)[number];
    return {
      ...item,
      deadAt: iso(item.deadAt),
      verdict,
      defect: defect.evidence,
      intent: intent.evidence,
      effect: effect.evidence,
    };
  });
}

async function* trailPages({ store }: Desk): AsyncIterable<Row[]> {
  for (let before: number | undefined; ; ) {
    const page = await store.deadLetters.audit({ before }, TRAIL_PAGE);
    yield page.map((entry: AuditEntry & { count: number }) => ({ ...entry, at: iso(entry.at) }));
    before = page.at(-1)?.id;
    if (page.length < TRAIL_PAGE) return;
  }
}

async function overview(desk: Desk, queue: string | undefined, now: number): Promise<string> {
  const { depth, overdue, queues, causes } = await deadLetterSummary(desk, queue, now);
  const queueRows = queues.map((row) => ({
    queue: row.queue,
    open: row.depth,
    broker: row.source?.depth ?? null,
    oldest: iso(row.oldestAt),
    "day's inflow": row.inflow,
    outflow: row.outflow,
  }));
  const causeRows = causes.map(({ cause, count, verdicts }) => ({ cause, count, ...verdicts }));
  return [
    `# Dead letters at ${iso(now)}\n`,
    `${plural(depth, "is", "are")} open. Overdue: ${formatCount(overdue.unclaimed)} unclaimed, ${formatCount(overdue.unresolved)} unresolved.\n`,
    `## Queues\n\n${markdownOf(queueRows, ["queue", "open", "broker", "oldest", "day's inflow", "outflow"], true)}`,
    `## Causes\n\n${markdownOf(causeRows, ["cause", "count", ...VERDICTS], true)}`,
    "## Messages\n\n",
  ].join("\n");
}

/** A CSV file is one table: the messages, or the trail of actions. A Markdown file has it all. */
export async function* exportedAudit(
  desk: Desk,
  filter: Filter,
  format: (typeof EXPORT_FORMATS)[number],
  part: (typeof EXPORT_PARTS)[number],
  now: number,
): AsyncGenerator<string> {
  const tableOf = format === "csv" ? csvOf : markdownOf;
  if (format === "markdown") yield await overview(desk, filter.queue, now);
  if (format === "markdown" || part === "messages") {
    yield tableOf([], MESSAGE_COLUMNS, true);
    for await (const letters of pagesOf(desk.store.deadLetters, filter))
      yield tableOf(await messageRows(desk, letters, now), MESSAGE_COLUMNS, false);
  }
  if (format === "markdown") yield "\n## Actions, newest first\n\n";
  if (format === "markdown" || part === "trail") {
    yield tableOf([], TRAIL_COLUMNS, true);
    for await (const rows of trailPages(desk)) yield tableOf(rows, TRAIL_COLUMNS, false);
  }
}
