// The audit as a file. A CSV file holds one table, which is either the messages or the trail. A Markdown file holds
// both, and their totals.
import { deflateSync, inflateSync } from "node:zlib";
import { toCsv } from "../../queries/operations/export";
import type { DeadLetterFilter } from "../../store/dead-letters/store";
import { escapeMarkdown } from "../../text/markdown";
import type { AppContext } from "../context";
import { MESSAGE_COLUMNS, readExportedMessages, toMessageRow } from "./export-messages";
import { type ExportRow, toIsoTime, toMarkdownTable } from "./export-table";
import { ExportTotals } from "./export-totals";
import { ListedTrail, readTrail, TRAIL_COLUMNS, toTrailRows } from "./export-trail";
import { queryDeadLetterSummary } from "./summary";

export const EXPORT_FORMATS = ["csv", "markdown"] as const;
export const EXPORT_PARTS = ["messages", "trail"] as const;

export interface ExportRequest {
  format: (typeof EXPORT_FORMATS)[number];
  part: (typeof EXPORT_PARTS)[number];
  filter: DeadLetterFilter;
  /** Only this person's actions are in the trail. */
  actor: string | undefined;
}

const LONGEST_NAME_PART = 40;

const listGiven = (filter: object): [name: string, value: string | number][] =>
  Object.entries(filter).filter(([, value]) => value !== undefined);

/** Whether the filter picks some of a queue's dead letters. The trail then holds only the actions on those. */
const picksMessages = ({ queue: _, status, ...others }: DeadLetterFilter): boolean =>
  (status ?? "any") !== "any" || listGiven(others).length > 0;

async function describeMessages({ store }: AppContext, filter: DeadLetterFilter): Promise<string> {
  const { cause, deadBefore, status = "open" } = filter;
  const text = cause === undefined ? undefined : (await store.deadLetters.causes([cause])).get(cause)?.text;
  const shown = {
    ...filter,
    cause: text === undefined ? cause : `${cause} (${text})`,
    deadBefore: deadBefore === undefined ? undefined : (new Date(deadBefore).toJSON() ?? deadBefore),
    status,
  };
  return describeFields(shown);
}

const describeFields = (fields: object): string =>
  listGiven(fields)
    .map(([name, value]) => `${name}: ${value}`)
    .join("; ");

async function describeTrail(app: AppContext, { filter, actor }: ExportRequest): Promise<string> {
  const messages = picksMessages(filter)
    ? await describeMessages(app, filter)
    : describeFields({ queue: filter.queue });
  return [messages, describeFields({ actor })].filter(Boolean).join("; ") || "none";
}

/** The name says what the file holds and when it was made, in characters that are safe in a header and on any disk. */
export function nameExport({ format, part, filter, actor }: ExportRequest, now: number): string {
  const kind = format === "markdown" ? "dead-letter-audit" : part === "trail" ? "dead-letter-trail" : "dead-letters";
  const filters = listGiven({ ...filter, actor }).map(([name, value]) =>
    `${name}-${value}`.replace(/[^\w.]+/g, "-").slice(0, LONGEST_NAME_PART),
  );
  const time = new Date(now).toISOString().replace(/:|\.\d+/g, "");
  return `${[kind, ...filters.slice(0, 4), time].join("_")}.${format === "csv" ? "csv" : "md"}`;
}

/** The filter is a column, because a line above the header would break the table for a program. */
const toCsvWithFilter = (rows: ExportRow[], columns: string[], header: boolean, filter: string): string =>
  toCsv(
    rows.map((row) => ({ ...row, filter })),
    [...columns, "filter"],
    header,
  );

async function* exportMessagesAsCsv(app: AppContext, { filter }: ExportRequest, now: number): AsyncGenerator<string> {
  const described = await describeMessages(app, filter);
  yield toCsvWithFilter([], MESSAGE_COLUMNS, true, described);
  for await (const items of readExportedMessages(app, filter, now))
    yield toCsvWithFilter(items.map(toMessageRow), MESSAGE_COLUMNS, false, described);
}

async function* exportTrailAsCsv(app: AppContext, request: ExportRequest, now: number): AsyncGenerator<string> {
  const { filter, actor } = request;
  const described = await describeTrail(app, request);
  yield toCsvWithFilter([], TRAIL_COLUMNS, true, described);
  const listed = picksMessages(filter) ? new ListedTrail(app.store.deadLetters, actor) : undefined;
  if (listed) for await (const items of readExportedMessages(app, filter, now)) await listed.add(items);
  for await (const part of listed?.read() ?? readTrail(app.store.deadLetters, { queue: filter.queue, actor }))
    yield toCsvWithFilter(toTrailRows(part), TRAIL_COLUMNS, false, described);
}

async function* exportAsMarkdown(app: AppContext, request: ExportRequest, now: number): AsyncGenerator<string> {
  const { filter, actor } = request;
  yield `# Dead letters at ${toIsoTime(now)}\n\nFilter: ${escapeMarkdown(await describeMessages(app, filter))}.\n\n`;
  const listed = picksMessages(filter) ? new ListedTrail(app.store.deadLetters, actor) : undefined;
  const totals = new ExportTotals(await queryDeadLetterSummary(app, filter.queue, now), !listed);
  // The totals come first but are counted from the rows, so the rows wait in memory, compressed.
  const pages: Buffer[] = [];
  for await (const items of readExportedMessages(app, filter, now)) {
    for (const item of items) totals.add(item);
    await listed?.add(items);
    pages.push(deflateSync(toMarkdownTable(items.map(toMessageRow), MESSAGE_COLUMNS, false), { level: 1 }));
  }
  yield `${totals.toMarkdown()}\n## Messages\n\n${toMarkdownTable([], MESSAGE_COLUMNS, true)}`;
  for (const page of pages) yield inflateSync(page).toString();

  const scope = listed ? "the actions on the messages above" : "the actions on open and closed messages";
  yield `\n## Actions, newest first\n\nThese are ${scope}. Filter: ${escapeMarkdown(await describeTrail(app, request))}.\n\n`;
  yield toMarkdownTable([], TRAIL_COLUMNS, true);
  for await (const part of listed?.read() ?? readTrail(app.store.deadLetters, { queue: filter.queue, actor }))
    yield toMarkdownTable(toTrailRows(part), TRAIL_COLUMNS, false);
}

export function exportAudit(app: AppContext, request: ExportRequest, now: number): AsyncGenerator<string> {
  if (request.format === "markdown") return exportAsMarkdown(app, request, now);
  return (request.part === "trail" ? exportTrailAsCsv : exportMessagesAsCsv)(app, request, now);
}
