// Splits a CSV file into rows. A parser alone lets a quote that is never closed swallow the rows after it. So this file
// finds where each row ends, and gives the parser only whole rows.
import { isUtf8 } from "node:buffer";
import { parse } from "csv-parse/sync";
import { LONGEST_RECORD, readByteLines } from "./lines";

/** `line` is the row's first line. A problem never quotes the row, because the row is not masked yet. */
export type CsvRow = { line: number } & ({ cells: string[] } | { problem: string });

export interface CsvLayout {
  delimiter: string;
  /** The header's line number, counted from 1. Any lines above the header are a title. */
  line: number;
  columns: number;
}

const UNCLOSED = "a quote is not closed";
const NOT_UTF8 = 'it is not UTF-8. The file may be in Windows-1252: save it as "CSV UTF-8", and import it again';

interface LineScan {
  /** The line ends inside a quoted cell. */
  isOpen: boolean;
  /** Text follows the quote that ends a cell. That quote was probably meant to begin a cell. */
  hasStrayQuote: boolean;
  delimiters: number;
}

function scanLine(text: string, delimiter: string, startsQuoted: boolean): LineScan {
  const scan = { isOpen: false, hasStrayQuote: false, delimiters: 0 };
  for (let at = 0, quoted = startsQuoted; ; at++, quoted = false, scan.delimiters++) {
    if (quoted || text[at] === '"') {
      at = text.indexOf('"', quoted ? at : at + 1);
      while (at >= 0 && text[at + 1] === '"') at = text.indexOf('"', at + 2);
      if (at < 0) return { ...scan, isOpen: true };
      scan.hasStrayQuote ||= !`${delimiter}\r\n`.includes(text[at + 1] ?? "");
    }
    at = text.indexOf(delimiter, at);
    if (at < 0) return scan;
  }
}

type RowText = { line: number } & ({ text: string } | { problem: string });

/** Joins lines into rows. When a quote turns out not to be closed, it reads the lines after that quote's line again. */
class RowFinder {
  readonly rows: RowText[] = [];
  #open: { line: number; lines: string[]; size: number } | undefined;

  constructor(private readonly layout: CsvLayout) {}

  /** `isSuspect` means that the line may be the middle of a cell, so it counts only if it is a whole row. */
  add(line: number, text: string, isSuspect = false): void {
    const { delimiter, columns } = this.layout;
    const { isOpen, hasStrayQuote, delimiters } = scanLine(text, delimiter, this.#open !== undefined);
    const open = this.#open;
    if (open) {
      open.lines.push(text);
      open.size += text.length;
      if (hasStrayQuote || open.size > LONGEST_RECORD) this.abandon();
      else if (!isOpen) {
        this.rows.push({ line: open.line, text: open.lines.join("") });
        this.#open = undefined;
      }
    } else if (isOpen) this.#open = { line, lines: [text], size: text.length };
    else if (hasStrayQuote && delimiters + 1 < columns) this.rows.push({ line, problem: UNCLOSED });
    else if (isSuspect && delimiters + 1 < columns && text.trim())
      this.rows.push({ line, problem: "it follows a quote that is not closed, and is not a whole row" });
    else this.rows.push({ line, text });
  }

  /** Gives up the row whose quote is open, if there is one. */
  abandon(): void {
    const { line = 0, lines = [] } = this.#open ?? {};
    this.#open = undefined;
    if (lines.length > 0) this.rows.push({ line, problem: UNCLOSED });
    for (let at = 1; at < lines.length; at++) {
      this.add(line + at, lines[at] as string, true);
      // Only the last of these lines may begin a cell of several lines. No line is then read more than twice.
      if (at < lines.length - 1) this.abandon();
    }
  }
}

function parseRows(found: RowText[], delimiter: string): CsvRow[] {
  const rows = found.map((row) =>
    "text" in row && /[\x80-\xff]/.test(row.text) && !isUtf8(Buffer.from(row.text, "latin1"))
      ? { line: row.line, problem: NOT_UTF8 }
      : row,
  );
  // Each row gets the same line end, so that the ends of two rows cannot be taken for one.
  const text = rows.map((row) => ("text" in row ? `${row.text.replace(/\r?\n?$/, "")}\n` : "\n")).join("");
  const options = { delimiter, record_delimiter: "\n", relax_column_count: true, relax_quotes: true };
  const cells = parse(Buffer.from(text, "latin1"), options);
  return rows.map((row, at) => ("text" in row ? { line: row.line, cells: cells[at] as string[] } : row));
}

/** Yields the rows of each chunk, beginning with the header. */
export async function* readCsvRows(chunks: AsyncIterable<Buffer>, layout: CsvLayout): AsyncIterable<CsvRow[]> {
  const finder = new RowFinder(layout);
  let line = 0;
  for await (const lines of readByteLines(chunks)) {
    for (const text of lines) if (++line >= layout.line) finder.add(line, text);
    yield parseRows(finder.rows.splice(0), layout.delimiter);
  }
  // The last line of an abandoned row may itself open a quote.
  finder.abandon();
  finder.abandon();
  yield parseRows(finder.rows, layout.delimiter);
}
