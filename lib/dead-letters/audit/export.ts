import { formatCount, plural } from "../../format";
import { toCsv } from "../../queries/operations/export";
import { type AuditEntry, type DeadLetter, type DeadLetterFilter, VERDICTS } from "../../store/dead-letters/store";
import { formatMarkdownRow } from "../../text/markdown";
import type { AppContext } from "../context";
import { readPages } from "../records";
import { judgeDeadLetters } from "../verdicts/judge";
import { toDeadLetterItems } from "./list";
import { queryDeadLetterSummary } from "./summary";

export const EXPORT_FORMATS = ["csv", "markdown"] as const;
export const EXPORT_PARTS = ["messages", "trail"] as const;
type ExportRow = Record<string, string | number | null>;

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

const toIsoTime = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());

const toMarkdownTable = (rows: ExportRow[], columns: string[], header: boolean): string =>
  [...(header ? [columns, columns.map(() => "---")] : []), ...rows.map((row) => columns.map((column) => row[column]))]
    .map(formatMarkdownRow)
    .join("");

async function buildMessageRows(app: AppContext, letters: DeadLetter[], now: number): Promise<ExportRow[]> {
  const judgements = await judgeDeadLetters(app, letters, now);
  return (await toDeadLetterItems(app.store.deadLetters, letters)).map(({ operation: _, replay: __, ...item }, at) => {
    const { verdict, defect, intent, effect } = judgements[at] as (typeof judgements)[number];
    return {
      ...item,
      deadAt: toIsoTime(item.deadAt),
      verdict,
      defect: defect.evidence,
      intent: intent.evidence,
      effect: effect.evidence,
    };
  });
}

async function* readTrailPages({ store }: AppContext): AsyncIterable<ExportRow[]> {
  for (let before: number | undefined; ; ) {
    const page = await store.deadLetters.audit({ before }, TRAIL_PAGE);
    yield page.map((entry: AuditEntry & { count: number }) => ({ ...entry, at: toIsoTime(entry.at) }));
    before = page.at(-1)?.id;
    if (page.length < TRAIL_PAGE) return;
  }
}

async function renderSummary(app: AppContext, queue: string | undefined, now: number): Promise<string> {
  const { depth, overdue, queues, causes } = await queryDeadLetterSummary(app, queue, now);
  const queueRows = queues.map((row) => ({
    queue: row.queue,
    open: row.depth,
    broker: row.source?.depth ?? null,
    oldest: toIsoTime(row.oldestAt),
    "day's inflow": row.inflow,
    outflow: row.outflow,
  }));
  const causeRows = causes.map(({ cause, count, verdicts }) => ({ cause, count, ...verdicts }));
  return [
    `# Dead letters at ${toIsoTime(now)}\n`,
    `${plural(depth, "is", "are")} open. Overdue: ${formatCount(overdue.unclaimed)} unclaimed, ${formatCount(overdue.unresolved)} unresolved.\n`,
    `## Queues\n\n${toMarkdownTable(queueRows, ["queue", "open", "broker", "oldest", "day's inflow", "outflow"], true)}`,
    `## Causes\n\n${toMarkdownTable(causeRows, ["cause", "count", ...VERDICTS], true)}`,
    "## Messages\n\n",
  ].join("\n");
}

/**
 * A CSV file holds one table, which is either the messages or the audit trail. A Markdown file holds both, and a
 * summary.
 */
export async function* exportAudit(
  app: AppContext,
  filter: DeadLetterFilter,
  format: (typeof EXPORT_FORMATS)[number],
  part: (typeof EXPORT_PARTS)[number],
  now: number,
): AsyncGenerator<string> {
  const formatTable = format === "csv" ? toCsv : toMarkdownTable;
  if (format === "markdown") yield await renderSummary(app, filter.queue, now);
  if (format === "markdown" || part === "messages") {
    yield formatTable([], MESSAGE_COLUMNS, true);
    for await (const letters of readPages(app.store.deadLetters, filter))
      yield formatTable(await buildMessageRows(app, letters, now), MESSAGE_COLUMNS, false);
  }
  if (format === "markdown") yield "\n## Actions, newest first\n\n";
  if (format === "markdown" || part === "trail") {
    yield formatTable([], TRAIL_COLUMNS, true);
    for await (const rows of readTrailPages(app)) yield formatTable(rows, TRAIL_COLUMNS, false);
  }
}
