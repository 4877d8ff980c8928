// Reads dead letters from the rows of a CSV file.
import { joinDistinct } from "../../text/join-distinct";
import { addFrameworkFacts } from "../frameworks";
import {
  BadMessageError,
  createFieldFinder,
  type Fields,
  parseFields,
  type RawMessage,
  toBody,
  toCount,
  toPlainName,
  toText,
} from "../message";
import { COLUMNS, isKafkaTable, REASON_PARTS } from "./csv-columns";
import { type CsvLayout, type CsvRow, readCsvRows } from "./csv-rows";
import { readKafkaExport } from "./kafka-tools";
import type { TextRecord } from "./lines";
import { type DateOrder, findDateOrder, parseMillis, toMessageTime } from "./time";

/** Rows wait for the rest of the file to show the order of its dates, but only until they have this many characters. */
const MOST_WAITING = 32 * 1024 * 1024;
const TOTAL =
  /^(?:(?:grand |sub-?)?totals?|sum(?:me)?|count|average|avg|mean|gesamt|totale?)(?:$|:| [\d(]| result)|\stotal$/i;
/** A count is whole, so 1.200 is twelve hundred. But 3.000 may be three, and the lower reading is the safe one. */
const THOUSANDS = /[, ](?=\d{3}\b)|\.(?=\d{3}$)(?!000)/g;
const FIGURE = /^[\d\s.,%-]*$/;
const UNIT =
  /^(?:[([].*[)\]]|[-#%]+|n\/a|units?|text|str(?:ing)?|varchar.*|int(?:eger)?|number|count|tries|times|json|uuid|id|name|date(?:time)?|time(?:stamp)?|utc|iso.?8601|[dmy]{2,4}[-/.].*|[mµ]?s|sec(?:ond)?s?|bytes)$/i;

type Column = keyof typeof COLUMNS;

class Table {
  readonly #plain: string[];
  readonly #orders = new Set<DateOrder | "either" | undefined>();

  constructor(
    private readonly names: string[],
    private readonly queue: string | undefined,
  ) {
    this.#plain = names.map(toPlainName);
  }

  /** Whether the row is empty, is only a rule of dashes, or repeats the header. */
  isBlank(cells: string[]): boolean {
    return cells.every((cell, at) => /^[\s:=+-]*$/.test(cell) || cell.trim() === this.names[at]);
  }

  /** Learns the order of dates from this row. Returns true if the row's own date depends on other rows. */
  learnDateOrder(cells: string[]): boolean {
    const order = findDateOrder(cells[this.#findColumn("time", cells)]?.trim() ?? "");
    this.#orders.add(order);
    return order === "either";
  }

  /** Undefined if no row proves an order, or if two rows prove different ones. */
  get dateOrder(): DateOrder | undefined {
    const [day, month] = [this.#orders.has("day"), this.#orders.has("month")];
    return day === month ? undefined : day ? "day" : "month";
  }

  /** Returns the position of the cell that gives this column's value, or -1. */
  #findColumn(column: Column, cells: string[]): number {
    for (const name of COLUMNS[column]) {
      const at = this.#plain.findLastIndex((each, index) => each === name && cells[index]?.trim());
      if (at >= 0) return at;
    }
    return -1;
  }

  /** Throws if the row is something else that a spreadsheet puts in a table. */
  #checkRow(cells: string[], isFirst: boolean): void {
    const { length } = this.names;
    if (length > 1 && cells.length === 1)
      throw new BadMessageError(`it has one cell, and the table has ${length} columns`);
    if (cells.slice(length).some(Boolean))
      throw new BadMessageError(
        `it has ${cells.length} cells and the header has ${length}: quote any that holds the separator`,
      );
    const filled = cells.filter(Boolean);
    const attempts = cells[this.#findColumn("attempts", cells)];
    if (isFirst && filled.every((cell) => UNIT.test(cell) || (cell === attempts && !/\d/.test(cell))))
      throw new BadMessageError("it gives the units of the columns, and is not a message");
    const words = filled.filter((cell) => !FIGURE.test(cell));
    if (words.length > 1) return;
    const details = (["queue", "origin", "reason", "body", "time"] as const).filter((column) =>
      COLUMNS[column].some((name) => this.#plain.includes(name)),
    );
    const hasNoDetail = details.length > 1 && details.every((column) => this.#findColumn(column, cells) < 0);
    const hasId = /^\S*\d\S*$/.test(cells[this.#findColumn("id", cells)] ?? "") || isKafkaTable(this.#plain);
    // An error may end with the same word as a subtotal does, as in "Invalid order total".
    const isError = filled[0] === cells[this.#findColumn("reason", cells)] && filled[0]?.endsWith(" total");
    if ((TOTAL.test(filled[0] ?? "") && !isError) || (hasNoDetail && !hasId))
      throw new BadMessageError("it is a total or a note, and not a message");
  }

  read(raw: string[], isFirst: boolean, order: DateOrder | undefined): RawMessage {
    const cells = raw.map((cell) => cell.trim().replace(/\r\n?/g, "\n"));
    this.#checkRow(cells, isFirst);
    const row: Fields = Object.fromEntries(this.names.map((name, at) => [name, cells[at]]));
    const field = createFieldFinder(row);
    const used = new Set<number>();
    const take = (column: Column): string | undefined => {
      const at = this.#findColumn(column, cells);
      used.add(at);
      return cells[at];
    };
    const [queue, origin, id, body, time, attempts, firstReason] = (
      ["queue", "origin", "id", "body", "time", "attempts", "reason"] as const
    ).map(take);
    const reason = joinDistinct(REASON_PARTS.map((name) => toText(field(name)))) || undefined;
    const others = this.names.flatMap((name, at) =>
      cells[at] && !used.has(at) && !REASON_PARTS.includes(this.#plain[at] as string) ? [[name, cells[at]]] : [],
    );
    const headers = field("headers");
    const stampWith = (text: string | undefined): unknown[] => [
      text,
      origin,
      toText(field("operationid", "traceparent")),
    ];
    const message: RawMessage = {
      format: "csv",
      stamp: stampWith(reason),
      queue,
      origin,
      id,
      body: toBody(body),
      headers: { ...(headers === undefined ? {} : parseFields(headers)), ...Object.fromEntries(others) },
      time: toMessageTime("death", parseMillis(time, order)),
      reason,
      attempts: toCount(attempts?.normalize("NFKC").replace(THOUSANDS, "")),
    };
    // Version 0.5.0 read only the first reason, and knew no table of Kafka records.
    const earlier = { format: "csv", stamp: stampWith(firstReason), stampIsEnough: false, id, body: message.body };
    const record = isKafkaTable(this.#plain) && this.#readKafkaRecord(row, message);
    if (record) return { ...record, aliases: [...(record.aliases ?? []), earlier] };
    return addFrameworkFacts({ ...message, aliases: reason === firstReason ? undefined : [earlier] });
  }

  #readKafkaRecord(row: Fields, { time, origin, reason, attempts }: RawMessage): RawMessage | undefined {
    // The headers are JSON, which may be a list.
    const { headers } = parseFields(`{"headers":${toText(createFieldFinder(row)("headers")) ?? "[]"}}`);
    const record = readKafkaExport({ ...row, Headers: undefined, headers, ts: time?.at }, this.queue);
    return (
      record && {
        ...record,
        origin: record.origin ?? origin,
        reason: record.reason ?? reason,
        attempts: record.attempts ?? attempts,
      }
    );
  }
}

const refuse = (cause: string) => (): never => {
  throw new BadMessageError(cause);
};

export async function* readCsv(
  chunks: AsyncIterable<Buffer>,
  layout: CsvLayout,
  queue: string | undefined,
): AsyncIterable<TextRecord[]> {
  let table: Table | undefined;
  let firstLine: number | undefined;
  const waiting: CsvRow[] = [];
  /** How many characters have been read since a date that needs the file's order. Zero if no row waits for that. */
  let waited = 0;
  const release = (): TextRecord[] => {
    const order = table?.dateOrder;
    waited = 0;
    return waiting
      .splice(0)
      .map((row) => [
        row.line,
        "problem" in row ? refuse(row.problem) : () => (table as Table).read(row.cells, row.line === firstLine, order),
      ]);
  };
  for await (const rows of readCsvRows(chunks, layout)) {
    for (const row of rows) {
      if ("problem" in row) {
        if (!table) return yield [[row.line, refuse(row.problem)]];
        waiting.push(row);
      } else if (!table)
        table = new Table(
          row.cells.map((name) => name.trim()),
          queue,
        );
      else if (!table.isBlank(row.cells)) {
        firstLine ??= row.line;
        waiting.push(row);
        if (table.learnDateOrder(row.cells) || waited > 0) waited += row.cells.join().length;
      }
    }
    if (waited === 0 || waited > MOST_WAITING) yield release();
  }
  yield release();
}
