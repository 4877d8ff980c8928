// Reads dead letters from a CSV file, whose separator and column names are detected from its first lines.
import { pipeline } from "node:stream";
import { parse } from "csv-parse";
import { parse as parseWhole } from "csv-parse/sync";
import { BadMessageError, createFieldFinder, type RawMessage, toBody, toCount, toPlainName, toText } from "../message";
import { parseMillis, toMessageTime } from "./time";

/** The names that each column may have, in lower case and without separators. The first name that is present wins. */
const COLUMNS = {
  id: ["messageid", "jobid", "id"],
  queue: ["queue", "queuename", "dlq", "deadletterqueue", "topic"],
  origin: ["sourcequeue", "originalqueue", "originaltopic", "source", "origin"],
  reason: [
    "error",
    "errormessage",
    "lasterror",
    "exception",
    "failurereason",
    "failedreason",
    "deadletterreason",
    "reason",
    "cause",
  ],
  body: ["payload", "body", "originalmessage", "message", "data"],
  time: ["deadat", "deadletteredat", "dlqtimestamp", "failedat", "timestamp", "time", "date", "createdat"],
  attempts: ["attempts", "currentattempt", "attemptsmade"],
};
const KNOWN = new Set(Object.values(COLUMNS).flat());
/** These names alone do not show that a table holds dead letters. */
const IN_ANY_TABLE = ["id", "source", "timestamp", "time", "date", "createdat"];
const SEPARATORS = [",", ";", "\t", "|"];
const LONGEST_RECORD = 64 * 1024 * 1024;

export interface CsvLayout {
  delimiter: string;
  /** The header's line number, counted from 1. Any lines above the header are a title. */
  line: number;
}

/** Returns undefined unless one of the first lines names at least two of the known columns. */
export function detectCsvLayout(head: Buffer): CsvLayout | undefined {
  const lines = new TextDecoder().decode(head).split(/\r\n|\r|\n/, 20);
  if (/^\s*(?:\{|\[\s*(?:[[{\]]|$))/.test(lines.join(""))) return undefined;
  for (const [at, text] of lines.entries()) {
    const delimiter = SEPARATORS.find((each) => {
      const [cells = []] = parseWhole(text, { delimiter: each, relax_quotes: true, skip_records_with_error: true });
      const known = cells.filter((cell) => cell.length < 40 && KNOWN.has(toPlainName(cell))).map(toPlainName);
      return known.length >= 2 && !known.every((name) => IN_ANY_TABLE.includes(name));
    });
    if (delimiter) return { delimiter, line: at + 1 };
  }
  return undefined;
}

function readRow(names: string[], cells: string[]): RawMessage {
  if (cells.slice(names.length).some(Boolean))
    throw new BadMessageError(
      `it has ${cells.length} cells and the header has ${names.length}: quote any that holds the separator`,
    );
  const row = Object.fromEntries(names.map((name, at) => [name, cells[at]?.trim().replace(/\r\n?/g, "\n")]));
  const field = createFieldFinder(row);
  const cell = (column: keyof typeof COLUMNS): string | undefined => toText(field(...COLUMNS[column]));
  const headers = Object.fromEntries(
    Object.entries(row).filter(([name, value]) => value && !KNOWN.has(toPlainName(name))),
  );
  return {
    format: "csv",
    stamp: [cell("reason"), cell("origin"), toText(field("operationid", "traceparent"))],
    queue: cell("queue"),
    origin: cell("origin"),
    id: cell("id"),
    body: toBody(cell("body")),
    headers,
    time: toMessageTime("death", parseMillis(cell("time"))),
    reason: cell("reason"),
    attempts: toCount(cell("attempts")),
  };
}

/**
 * Yields each row's line number, with a function that returns the row's message or throws if the row cannot be read.
 */
export async function* readCsvRows(
  chunks: AsyncIterable<Buffer>,
  { delimiter, line }: CsvLayout,
): AsyncIterable<[line: number, read: () => RawMessage]> {
  const rows = parse({
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    from_line: line,
    bom: true,
    info: true,
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_error: true,
    max_record_size: LONGEST_RECORD,
  });
  // Keep only the line number. The library's error message may quote the row, which is not masked yet.
  rows.on("skip", ({ lines }) => rows.push({ info: { lines } }));
  let names: string[] | undefined;
  for await (const { record, info } of pipeline(chunks, rows, () => {})) {
    const cells = record as string[] | undefined;
    const header = names;
    if (!cells) yield [info.lines, refuse("a quote is not closed, or a row is over 64 MiB")];
    else if (!header) names = cells.map((name) => name.trim());
    else if (header.length > 1 && cells.length === 1 && cells[0]?.trim())
      yield [info.lines, refuse(`it has one cell, and the table has ${header.length} columns`)];
    else if (cells.some((cell, at) => cell.trim() && cell.trim() !== header[at]))
      yield [info.lines, () => readRow(header, cells)];
  }
}

const refuse = (cause: string) => (): never => {
  throw new BadMessageError(cause);
};
