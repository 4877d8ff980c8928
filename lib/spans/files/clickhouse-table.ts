// Reads `otel_traces` in ClickHouse's formats CSVWithNames and TSVWithNames.
import { pipeline } from "node:stream";
import { parse } from "csv-parse";
import { UndecodableError } from "../errors";
import type { Json } from "../json";
import { CLICKHOUSE_COLUMNS, COMPOSITE_COLUMN, isClickHouseRow, readClickHouseRow, requireColumns } from "./clickhouse";
import { OriginCache } from "./foreign";
import { type Chunks, emitSpan, type FileItem, ItemQueue } from "./items";
import { MAX_VALUE_BYTES } from "./json-walk";
import { removeEscapes } from "./literal";

const DELIMITERS = [",", "\t", ";", "|"];
const COLUMN_BY_LOWER_CASE = new Map(CLICKHOUSE_COLUMNS.map((column) => [column.toLowerCase(), column]));
/** The time and the two ids with which a row of `SELECT *` begins. */
const ROW_START = /^[["]*\d{4}-\d\d-\d\d[ T][\d:.Z]+[",\t ]+[0-9a-f]{32}[",\t ]+[0-9a-f]{16}[",\t]/;
const EXPORT_AGAIN = "export otel_traces with FORMAT JSONEachRow or CSVWithNames";

export interface TableLayout {
  delimiter: string;
  /** True for ClickHouse's TSV, which has backslash escapes and no quotes. */
  escaped: boolean;
  /** The header's line number, counted from 1. */
  line: number;
  /** A column that Goodput does not read has an empty name. */
  columns: string[];
}

const toColumn = (cell: string): string => COLUMN_BY_LOWER_CASE.get(cell.replace(/["\s_]/g, "").toLowerCase()) ?? "";

/** Returns undefined unless one of the first lines is the table's header. Throws if the table lacks what is needed. */
export function detectTableLayout(head: Buffer): TableLayout | undefined {
  const lines = new TextDecoder().decode(head).split(/\r\n|\r|\n/, 20);
  for (const [at, text] of lines.entries()) {
    if (/^\s*\{/.test(text)) break;
    for (const delimiter of DELIMITERS) {
      const columns = text.split(delimiter).map(toColumn);
      const header = Object.fromEntries(columns.map((column) => [column, ""]));
      if (!isClickHouseRow(header)) continue;
      if (text[0] === "[") throw new UndecodableError(`JSONCompactEachRow is not read: ${EXPORT_AGAIN}`);
      requireColumns(header);
      return { delimiter, escaped: delimiter === "\t" && !text.includes('"'), line: at + 1, columns };
    }
  }
  if (ROW_START.test(lines[0] ?? "")) throw new UndecodableError(`these rows have no header: ${EXPORT_AGAIN}`);
  return undefined;
}

function decodeTsvCell(cell: string, column: string): string {
  if (!COMPOSITE_COLUMN.test(column)) return removeEscapes(cell);
  // A spreadsheet quotes a cell that holds a quote, as CSV does.
  if (cell[0] === '"') return cell.slice(1, -1).replaceAll('""', '"');
  // A map or an array has only its own escapes. A JSON object is escaped once more, as any text is.
  return cell.startsWith('{"') ? removeEscapes(cell) : cell;
}

function toRow({ columns, escaped }: TableLayout, cells: string[]): Json {
  const row: Json = {};
  for (const [at, column] of columns.entries()) {
    const cell = cells[at] === "\\N" ? "" : (cells[at] as string);
    row[column] = escaped ? decodeTsvCell(cell, column) : cell;
  }
  return row;
}

export async function* readTable(chunks: Chunks, layout: TableLayout): AsyncIterable<FileItem> {
  const { delimiter, escaped, line, columns } = layout;
  const queue = new ItemQueue();
  const origins = new OriginCache();
  const readRow = (cells: string[], place: number): void => {
    const time = cells[columns.indexOf("Timestamp")] ?? "";
    // Exports that were joined repeat the header, and the formats WithNamesAndTypes add a line of types.
    if (toColumn(time) === "Timestamp" || time.startsWith("DateTime")) return;
    if (cells.length < columns.length || cells.slice(columns.length).some(Boolean))
      queue.problem(place, `the header has ${columns.length} columns, and this row has ${cells.length}`);
    else emitSpan(queue, { json: toRow(layout, cells), line: place }, (row) => readClickHouseRow(row, origins));
  };
  const rows = parse({
    delimiter,
    quote: escaped ? false : '"',
    record_delimiter: ["\r\n", "\n", "\r"],
    from_line: line + 1,
    bom: true,
    trim: !escaped,
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_empty_values: true,
    skip_records_with_error: true,
    max_record_size: MAX_VALUE_BYTES,
    info: true,
  });
  // The library's message is left out, because it may quote the row, which is not masked yet.
  rows.on("skip", ({ lines }) => queue.problem(lines, "a quote is out of place, or a row is over 64 MiB"));
  try {
    for await (const { record, info } of pipeline(chunks, rows, () => {})) {
      readRow(record, info.lines);
      for (const item of queue.take()) yield item;
    }
  } finally {
    queue.flush();
    yield* queue.take();
  }
}
