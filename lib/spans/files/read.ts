import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { Decompress, decompress } from "fzstd";
import { UndecodableError } from "../errors";
import { Wire } from "../wire";
import { detectTableLayout, readTable } from "./clickhouse-table";
import { type Chunks, type FileItem, FORMATS_READ, type OtherRecords } from "./items";
import { MAX_VALUE_BYTES } from "./json-walk";
import { PYTHON_SPAN_KIND } from "./python-log";
import { readText, readWholeJson } from "./text";

export { type FileItem, type OtherRecords, readWholeJson };

const HEAD_BYTES = 8192;
const MAGIC_BYTES = 64;
const GZIP = Buffer.from("1f8b", "hex");
const ZSTD = Buffer.from("28b52ffd", "hex");
/** The control characters that text has. The last one begins a colour in a log. */
const TEXT_CONTROLS = Buffer.from("\t\n\r\x1b");

const startsWith = (bytes: Buffer, magic: Buffer): boolean => bytes.subarray(0, magic.length).equals(magic);

async function peek(chunks: Chunks): Promise<[head: Buffer, all: Chunks]> {
  const iterator = chunks[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  let failure: { error: unknown } | undefined;
  while (head.length < HEAD_BYTES && !failure) {
    const next = await iterator.next().catch((error) => {
      failure = { error };
    });
    if (next?.done) break;
    if (next) head = Buffer.concat([head, next.value]);
  }
  async function* all(): Chunks {
    yield head;
    // Yield the bytes that came before the error, and only then throw.
    if (failure) throw failure.error;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [head.subarray(0, HEAD_BYTES), all()];
}

async function* unzstd(chunks: Chunks): Chunks {
  const plain: Buffer[] = [];
  const stream = new Decompress((bytes) => plain.push(Buffer.from(bytes)));
  for await (const chunk of chunks) {
    stream.push(chunk);
    yield* plain.splice(0);
  }
  stream.push(new Uint8Array(), true);
  yield* plain;
}

/** Returns where the record at the start of `bytes` begins and ends. `bytes` holds at least the record's header. */
type Framing = (bytes: Buffer) => [start: number, end: number];

/** The Collector's file exporter writes each record after its length, which takes four big-endian bytes. */
const lengthPrefixed: Framing = (bytes) => [4, 4 + bytes.readUInt32BE()];

/** Splits one request, or several requests end to end, into resources. Each resource is a valid request by itself. */
const byResource: Framing = (bytes) => {
  const wire = new Wire(bytes);
  wire.varint();
  return [0, wire.fieldEnd(Infinity)];
};

async function* readRecords(chunks: Chunks, framing: Framing): AsyncIterable<FileItem> {
  let buffered: Buffer[] = [];
  let size = 0;
  let needed = 6;
  let place = 0;
  for await (const chunk of chunks) {
    buffered.push(chunk);
    size += chunk.length;
    if (size < needed) continue;
    let bytes = Buffer.concat(buffered);
    for (needed = 6; bytes.length >= needed; needed = 6) {
      const [start, end] = framing(bytes);
      if (end > MAX_VALUE_BYTES)
        return yield { place: place + 1, problem: "a record is over 64 MiB, or this is not a trace file" };
      needed = end;
      if (end > bytes.length) break;
      const stored = bytes.subarray(start, end);
      const record = startsWith(stored, ZSTD) ? Buffer.from(decompress(stored)) : stored;
      bytes = bytes.subarray(end);
      place++;
      // A record that starts with "{" is JSON.
      if (record[0] !== 0x7b) yield { place, request: record };
      else for (const item of readWholeJson(record)) yield { ...item, place };
    }
    buffered = [bytes];
    size = bytes.length;
  }
  if (Buffer.concat(buffered).some(Boolean)) yield { place: place + 1, problem: "the last record is cut short" };
}

function readAnyText<Other>(
  head: Buffer,
  chunks: Chunks,
  others?: OtherRecords<Other>,
): AsyncIterable<FileItem<Other>> {
  // A log line such as `ERROR | message` could pass for the header of a table.
  if (PYTHON_SPAN_KIND.test(head.toString())) return readText(head, chunks, others);
  const layout = detectTableLayout(head);
  return layout ? readTable(chunks, layout) : (others?.readText(head, chunks) ?? readText(head, chunks, others));
}

async function* readAnyFormat<Other>(source: Chunks, others?: OtherRecords<Other>): AsyncIterable<FileItem<Other>> {
  const [start, chunks] = await peek(source);
  const head = start.subarray(0, MAGIC_BYTES);
  if (startsWith(head, GZIP))
    yield* readAnyFormat(
      pipeline(chunks, createGunzip({ chunkSize: 256 * 1024 }), () => {}),
      others,
    );
  else if (startsWith(head, ZSTD)) yield* readAnyFormat(unzstd(chunks), others);
  else if (head.length >= 4 && (head[0] as number) < 4) yield* readRecords(chunks, lengthPrefixed);
  // Protobuf begins with 0x0a, which is also a newline. Unlike text, it has other control characters too.
  else if (head[0] === 0x0a && head.some((byte) => byte < 0x20 && !TEXT_CONTROLS.includes(byte)))
    yield* readRecords(chunks, byResource);
  else if (head.includes(0))
    throw new UndecodableError(
      `it is neither UTF-8 text nor OTLP protobuf. If it is UTF-16, save it as UTF-8. ${FORMATS_READ}`,
    );
  else yield* readAnyText(start, chunks, others);
}

/**
 * Reads a trace file in any of the known formats, and detects the format from the content. Memory use does not grow
 * with the file.
 */
export async function* readTraceFile<Other = never>(
  source: Chunks,
  others?: OtherRecords<Other>,
): AsyncIterable<FileItem<Other>> {
  try {
    yield* readAnyFormat(source, others);
  } catch (error) {
    yield { place: 0, problem: (error as Error).message };
  }
}
