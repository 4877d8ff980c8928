import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { Decompress, decompress } from "fzstd";
import { UndecodableError } from "../errors";
import { buildOtlpRequest, type SpanWithOrigin } from "../foreign";
import type { Json } from "../json";
import { messages } from "../protobuf";
import { Wire } from "../wire";
import { JsonFormats } from "./json-formats";
import { JsonWalk, MAX_VALUE_BYTES } from "./json-walk";

const SPANS_PER_REQUEST = 1024;
const HEAD_BYTES = 8192;
const MAGIC_BYTES = 64;
const GZIP = Buffer.from("1f8b", "hex");
const ZSTD = Buffer.from("28b52ffd", "hex");

/** An OTLP protobuf request, records of another kind, or something that was left out. `place` is a line, or for a binary file a record. */
export type FileItem<Other = never> = { place: number } & (
  | { request: Buffer }
  | { others: Other[] }
  | { problem: string }
);

/** Reads the records of a file that are not spans. */
export interface OtherRecords<Other> {
  /** The fields of a JSON document that hold lists of them. */
  lists: string[];
  ofJson(record: Json, place: number): FileItem<Other> | undefined;
  /** Undefined unless `head` shows that the whole file is theirs. */
  ofText(head: Buffer, chunks: Chunks): AsyncIterable<FileItem<Other>> | undefined;
}

type Chunks = AsyncIterable<Buffer>;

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
    // What came before a fault is read first.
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

/** Reads JSON that is fed to it, into requests and problems. */
class JsonReader<Other> {
  readonly #readings: FileItem<Other>[] = [];
  readonly #spans: SpanWithOrigin[] = [];
  readonly #formats: JsonFormats;
  readonly #walk: JsonWalk;

  constructor(others?: OtherRecords<Other>) {
    const problem = (place: number, cause: string): void => void this.#readings.push({ place, problem: cause });
    this.#formats = new JsonFormats(
      {
        span: (placed) => void (this.#spans.push(placed) >= SPANS_PER_REQUEST && this.#flush()),
        other: (record, place) => {
          const reading = others?.ofJson(record, place);
          const last = this.#readings.at(-1);
          if (reading && "others" in reading && last && "others" in last) last.others.push(...reading.others);
          else if (reading) this.#readings.push(reading);
          return reading !== undefined;
        },
        problem,
      },
      others?.lists ?? [],
      () => this.#walk.line,
    );
    this.#walk = new JsonWalk(this.#formats, problem);
  }

  feed(chunk: Buffer): FileItem<Other>[] {
    this.#walk.feed(chunk);
    return this.#readings.splice(0);
  }

  finish(): FileItem<Other>[] {
    this.#walk.finish();
    this.#formats.close();
    this.#flush();
    return this.#readings.splice(0);
  }

  #flush(): void {
    if (this.#spans.length)
      this.#readings.push({
        place: this.#walk.line,
        request: messages.request.encode(buildOtlpRequest(this.#spans.splice(0))),
      });
  }
}

export function readWholeJson(bytes: Buffer): FileItem[] {
  const reader = new JsonReader<never>();
  return [...reader.feed(bytes), ...reader.finish()];
}

async function* readJson<Other>(chunks: Chunks, others?: OtherRecords<Other>): AsyncIterable<FileItem<Other>> {
  const reader = new JsonReader(others);
  try {
    for await (const chunk of chunks) yield* reader.feed(chunk);
  } finally {
    // What came before a broken archive's fault is still kept.
    yield* reader.finish();
  }
}

/** Where the record at the start of `bytes` begins and ends. `bytes` has at least its header. */
type Framing = (bytes: Buffer) => [start: number, end: number];

/** The Collector's file exporter. */
const prefixed: Framing = (bytes) => [4, 4 + bytes.readUInt32BE()];

/** One bare request, or several end to end: each of its resources is a request by itself. */
const bare: Framing = (bytes) => {
  const wire = new Wire(bytes);
  wire.varint();
  return [0, wire.fieldEnd(Infinity)];
};

async function* readRecords(chunks: Chunks, framing: Framing): AsyncIterable<FileItem> {
  let held: Buffer[] = [];
  let size = 0;
  let needed = 6;
  let place = 0;
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (size < needed) continue;
    let bytes = Buffer.concat(held);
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
      if (record[0] !== 0x7b) yield { place, request: record };
      else for (const reading of readWholeJson(record)) yield { ...reading, place };
    }
    held = [bytes];
    size = bytes.length;
  }
  if (Buffer.concat(held).some(Boolean)) yield { place: place + 1, problem: "the last record is cut short" };
}

async function* read<Other>(source: Chunks, others?: OtherRecords<Other>): AsyncIterable<FileItem<Other>> {
  const [start, chunks] = await peek(source);
  const head = start.subarray(0, MAGIC_BYTES);
  if (startsWith(head, GZIP))
    yield* read(
      pipeline(chunks, createGunzip({ chunkSize: 256 * 1024 }), () => {}),
      others,
    );
  else if (startsWith(head, ZSTD)) yield* read(unzstd(chunks), others);
  else if (head.length >= 4 && (head[0] as number) < 4) yield* readRecords(chunks, prefixed);
  // Protobuf begins with what is also a newline, but text has no other control character.
  else if (head[0] === 0x0a && head.some((byte) => byte < 0x20 && !"\t\n\r".includes(String.fromCharCode(byte))))
    yield* readRecords(chunks, bare);
  else if (head.includes(0))
    throw new UndecodableError("it is neither UTF-8 text nor OTLP protobuf. If it is UTF-16, save it as UTF-8");
  else yield* others?.ofText(start, chunks) ?? readJson(chunks, others);
}

/** Reads a trace file in any of the known formats, which it tells from the content. Its memory does not grow with the file. */
export async function* readTraceFile<Other = never>(
  source: Chunks,
  others?: OtherRecords<Other>,
): AsyncIterable<FileItem<Other>> {
  try {
    yield* read(source, others);
  } catch (error) {
    yield { place: 0, problem: (error as Error).message };
  }
}
