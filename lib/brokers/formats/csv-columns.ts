// The columns of a table of dead letters, and how such a table is told from any other.
import { parse } from "csv-parse/sync";
import { UndecodableError } from "../../spans/errors";
import { toPlainName } from "../message";
import type { CsvLayout } from "./csv-rows";

/**
 * The names that each column may have, in lower case and without separators. The first name that is present wins,
 * except that every reason is kept. Fingerprints depend on these lists, so a new name needs an alias in `csv.ts`.
 */
export const COLUMNS = {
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

/** The columns that make up the reason, in the order in which they are joined. */
export const REASON_PARTS = [
  ...["errortype", "errorclass", "exceptiontype", "exceptionclass", "errorcode"],
  ...COLUMNS.reason,
  ...["exceptionmessage", "errordescription", "deadlettererrordescription"],
];

const KNOWN = new Set([...Object.values(COLUMNS).flat(), ...REASON_PARTS]);
/** These names alone do not show that a table holds dead letters. */
const IN_ANY_TABLE = ["id", "source", "timestamp", "time", "date", "createdat"];
/** A log has these names too, so they count only if the user names a queue. */
const IN_LOGS = ["message", "body", "data"];
/** A table with one of these names is about messages, even if it also gives their spans. */
const OF_MESSAGES = /queue|topic|dlq|dead|fail|attempt|payload|(?:message|job)id/;
const SEPARATORS = [",", ";", "\t", "|"];

/** Whether these are the columns of a Kafka tool's export. */
export const isKafkaTable = (names: string[]): boolean =>
  names.includes("offset") && names.includes("value") && (names.includes("partition") || names.includes("partitionid"));

const isSpanTable = (names: string[]): boolean =>
  names.some((name) => /^(?:span|parent(?:span)?)id$/.test(name)) &&
  names.some((name) =>
    /^(?:parent(?:span)?id|(?:start|end)time|duration|(?:span|operation)name|(?:span)?kind)/.test(name),
  ) &&
  !names.some((name) => KNOWN.has(name) && OF_MESSAGES.test(name));

/** Throws if the names are those of a table that has some of the known columns by chance. */
function isHeader(names: string[], isQueueNamed: boolean): boolean {
  if (isKafkaTable(names)) return true;
  const known = names.filter((name) => KNOWN.has(name));
  const telling = known.filter((name) => !IN_ANY_TABLE.includes(name));
  if (known.length < 2 || telling.length === 0) return false;
  if (isSpanTable(names))
    throw new UndecodableError(
      "it is a table of spans, not of dead letters. The only table of spans that Goodput reads is ClickHouse's otel_traces",
    );
  if (!isQueueNamed && telling.every((name) => IN_LOGS.includes(name)))
    throw new UndecodableError(
      "its columns could be those of any log. If it holds dead letters, give --queue, or add a column such as queue or error",
    );
  return true;
}

/** Returns undefined unless one of the first lines names at least two of the known columns. */
export function detectCsvLayout(head: Buffer, isQueueNamed = false): CsvLayout | undefined {
  const lines = new TextDecoder().decode(head).split(/\r\n|\r|\n/, 20);
  if (/^\s*(?:\{|\[\s*(?:[[{\]]|$))/.test(lines.join(""))) return undefined;
  for (const [at, text] of lines.entries()) {
    for (const delimiter of SEPARATORS) {
      const [cells = []] = parse(text, { delimiter, relax_quotes: true, skip_records_with_error: true });
      const names = cells.filter((cell) => cell.length < 40).map(toPlainName);
      if (isHeader(names, isQueueNamed)) return { delimiter, line: at + 1, columns: cells.length };
    }
  }
  return undefined;
}
