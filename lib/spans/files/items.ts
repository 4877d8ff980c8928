// Collects what the readers of text formats find, and turns it into the items that an import stores.
import { BadSpanError, describeSpan, UndecodableError } from "../errors";
import type { Json } from "../json";
import { messages } from "../protobuf";
import { repair } from "../repair";
import { buildOtlpRequest, type SpanWithOrigin } from "./foreign";

const SPANS_PER_REQUEST = 1024;

export const FORMATS_READ =
  "Goodput reads OTLP (JSON or protobuf), Jaeger, Zipkin v2 and Tempo JSON, the output of Python's console exporter, " +
  "rows of ClickHouse's otel_traces (JSON, or CSV or TSV with a header), and exports of dead letters";

export type Chunks = AsyncIterable<Buffer>;

/**
 * One result of reading a file: an OTLP protobuf request, records of another kind, or a problem that left something
 * out. `place` is a line number. In a binary file, it is a record number.
 */
export type FileItem<Other = never> = { place: number } & (
  | { request: Buffer }
  | { others: Other[] }
  | { problem: string }
);

/** Reads the records of a file that are not spans. */
export interface OtherRecords<Other> {
  /** The fields of a JSON document that hold lists of such records. */
  lists: string[];
  /** Returns undefined if the object is not such a record. */
  readJson(record: Json, place: number): FileItem<Other> | undefined;
  /** Returns undefined unless `head` shows that the whole file is in a text format of such records. */
  readText(head: Buffer, chunks: Chunks): AsyncIterable<FileItem<Other>> | undefined;
}

export interface Sink {
  span(spanWithOrigin: SpanWithOrigin, line: number): void;
  /** Offers a record that may not be a span, such as a dead letter. Returns true if the sink took the record. */
  other(record: Json, line: number): boolean;
  problem(line: number, cause: string): void;
}

export interface JsonPiece {
  json: Json;
  line: number;
}

/** Returns the result of `read`. If the input is bad, reports the problem to the sink and returns undefined. */
export function tryRead<T>(sink: Sink, line: number, name: unknown, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof BadSpanError || error instanceof UndecodableError)) throw error;
    const span = describeSpan(name);
    sink.problem(line, span ? `${span}: ${error.message}` : error.message);
    return undefined;
  }
}

export function emitSpan(sink: Sink, { json, line }: JsonPiece, read: (json: Json) => SpanWithOrigin): void {
  tryRead(sink, line, json.name ?? json.operationName ?? json.SpanName, () => {
    const spanWithOrigin = read(json);
    repair(spanWithOrigin.span);
    sink.span(spanWithOrigin, line);
  });
}

/** Holds items until they are taken, and groups spans into requests. */
export class ItemQueue<Other = never> implements Sink {
  /** True once there has been a good span, or a record of the other kind. */
  hasRecords = false;
  readonly #items: FileItem<Other>[] = [];
  readonly #spans: SpanWithOrigin[] = [];
  #line = 0;

  constructor(private readonly others?: OtherRecords<Other>) {}

  span(span: SpanWithOrigin, line: number): void {
    this.hasRecords = true;
    this.#line = line;
    if (this.#spans.push(span) >= SPANS_PER_REQUEST) this.flush();
  }

  other(record: Json, place: number): boolean {
    const item = this.others?.readJson(record, place);
    if (!item) return false;
    this.hasRecords = true;
    const last = this.#items.at(-1);
    if ("others" in item && last && "others" in last) last.others.push(...item.others);
    else this.#items.push(item);
    return true;
  }

  problem(place: number, problem: string): void {
    this.#items.push({ place, problem });
  }

  /** Puts the spans that are waiting into a request, however few they are. */
  flush(): void {
    if (this.#spans.length === 0) return;
    const request = messages.request.encode(buildOtlpRequest(this.#spans.splice(0)));
    this.#items.push({ place: this.#line, request });
  }

  take(): FileItem<Other>[] {
    return this.#items.splice(0);
  }
}
