// Reads the output of kafka-console-consumer. It prints a record's fields with tabs between them and escapes nothing,
// so a header or a value may run over several lines.
import { BadMessageError, type RawMessage } from "../message";
import { type KafkaRecord, readKafkaMessage } from "./kafka";
import { LONGEST_RECORD, readByteLines, type TextRecord } from "./lines";

const RECORD_START = /^(?:(?:CreateTime|LogAppendTime):-?\d+|NO_TIMESTAMP|Partition:\d+)\t/;
const POSITION = /^(?:\w+Time:(-?\d+)\t|NO_TIMESTAMP\t)?Partition:(\d+)\tOffset:(\d+)\t(?:(?:Delivery|Epoch):\w+\t)*/;
const NAME = /[\w.$-]{1,200}:/.source;
/** A header ends at the next header, or at a tab that does not indent a line of a Java stack trace. */
const HEADER_END = `(?=,${NAME}|\\t(?!\\t{0,20}(?:at |\\.\\.\\. |Suppressed: |Caused by: )))`;
/** A value that begins with NUL is a number of four or eight bytes, and any of them may look like a separator. */
const HEADER = new RegExp(`,?(${NAME})(\\0[^]{3}|\\0[^]{7}|[^]*?)${HEADER_END}`, "y");
const RECORD_END = /[\r\n]{1,9}(?:Processed a total of \d+ messages\s*)?$/;

const toBytes = (text: string): Buffer => Buffer.from(text, "latin1");

export const isKafkaConsoleOutput = (head: Buffer): boolean =>
  new TextDecoder()
    .decode(head)
    .split("\n", 20)
    .some((line) => RECORD_START.test(line));

function readRecord(text: string, queue: string | undefined): RawMessage {
  const [position, timestamp, partition, offset] = POSITION.exec(text) ?? [];
  if (position === undefined)
    throw new BadMessageError("it has no partition and offset: set print.partition=true and print.offset=true");
  const headers: KafkaRecord["headers"] = [];
  let at = position.length;
  do {
    HEADER.lastIndex = at;
    const [whole, name = "", value = ""] = HEADER.exec(text) ?? [];
    if (whole === undefined) break;
    headers.push([name.slice(0, -1), toBytes(value)]);
    at += whole.length;
  } while (text[at] === ",");
  const [first = "", ...others] = text
    .slice(at)
    .replace(headers.length > 0 ? /^\t/ : /^NO_HEADERS\t/, "")
    .replace(RECORD_END, "")
    .split("\t");
  const [key, value] = others.length > 0 ? [first, others.join("\t")] : ["null", first];
  const body = toBytes(value === "null" ? "" : value);
  return readKafkaMessage(
    { topic: undefined, partition, offset, timestamp, headers, key: key === "null" ? null : toBytes(key), body },
    queue,
  );
}

export async function* readKafkaConsole(
  chunks: AsyncIterable<Buffer>,
  queue: string | undefined,
): AsyncIterable<TextRecord[]> {
  let open: { line: number; text: string } | undefined;
  let line = 0;
  const close = (): TextRecord[] => (open ? [open] : []).map(({ line, text }) => [line, () => readRecord(text, queue)]);
  for await (const lines of readByteLines(chunks)) {
    const records: TextRecord[] = [];
    for (const text of lines) {
      line++;
      if (RECORD_START.test(text)) {
        records.push(...close());
        open = { line, text };
      } else if (open) {
        open.text += text;
        if (open.text.length > LONGEST_RECORD) throw new Error(`the record at line ${open.line} is over 64 MiB`);
      }
    }
    yield records;
  }
  yield close();
}
