import { Rejections } from "../errors";
import { expectObject, type Json, parseJson } from "../json";
import { readJsonRequest, readJsonResource, readJsonScope, readJsonSpan, SCOPE_SPANS_KEYS } from "../otlp-json";
import { isClickHouseRow, readClickHouseRow } from "./clickhouse";
import { OriginCache, type SpanWithOrigin } from "./foreign";
import { emitSpan, FORMATS_READ, type JsonPiece, type Sink, tryRead } from "./items";
import { readJaegerSpan } from "./jaeger";
import type { Container } from "./json-walk";
import { LiteralParser } from "./literal";
import { joinPieces, readZipkinSpan } from "./zipkin";

/**
 * A span may wait for a later part of its document, such as its scope. Waiting spans are emitted once there are this
 * many.
 */
const FLUSH_AT_SPANS = 20_000;
/** The limit is higher for spans that cannot be read without the later part, such as their resource. */
const MAX_WAITING_SPANS = 1_000_000;

/** ClickHouse's attributes are left as text for its own reader, because JSON.parse would lose some. See literal.ts. */
const CLICKHOUSE_ATTRIBUTES = /^(?:Span|Resource|Events\.|Links\.)Attributes$/;

const parseClickHouseRow = (bytes: Buffer): unknown => new LiteralParser(bytes.toString(), "not valid JSON").readAll();

/** Reads an object. Its fields are parsed and put in `into`, except those for which `opens` returns a container. */
function objectReader(
  sink: Sink,
  into: Json,
  opens: (key: string, isArray: boolean) => Container | undefined,
  close: Container["close"],
): Container {
  const take: Container["take"] = (key, bytes, line) => {
    // kcat writes a record's headers as a list of strings whose bytes are raw, and need not be UTF-8.
    const isRaw = key === "headers" && /^\[\s*"/.test(bytes.toString("latin1", 0, 64));
    const text = bytes.toString(isRaw ? "latin1" : "utf8");
    const keepsText = (text[0] === "{" || text[0] === "[") && CLICKHOUSE_ATTRIBUTES.test(key);
    into[key] = keepsText ? text : tryRead(sink, line, undefined, () => parseJson(text));
  };
  return { open: opens, take, close };
}

/** Reads an array of objects, each with a container of its own. */
const nestedItemsReader = (sink: Sink, open: () => Container): Container => ({
  open: (_, isArray) => (isArray ? undefined : open()),
  take: (_, __, line) => sink.problem(line, "expected an object"),
  close: () => {},
});

/** Reads an array of objects, and parses each object whole. */
const wholeItemsReader = (sink: Sink, take: (piece: JsonPiece, bytes: Buffer) => void): Container => ({
  open: () => undefined,
  take(_, bytes, line) {
    const json = tryRead(sink, line, undefined, () => expectObject(parseJson(bytes.toString()), "a record"));
    if (json) take({ json, line }, bytes);
  },
  close: () => {},
});

/**
 * Reads one ResourceSpans of OTLP or Tempo. A span waits until its resource and scope are known, because they may come
 * after the span.
 */
function resourceSpansReader(sink: Sink): Container {
  const owner: Json = {};
  let waiting: { scope: Json; spans: JsonPiece[] }[] = [];
  let count = 0;
  const flush = (): void => {
    for (const { scope, spans } of waiting) {
      const read = (): SpanWithOrigin["origin"] => ({
        resource: readJsonResource(expectObject(owner.resource, "resource")),
        scope: readJsonScope(scope),
      });
      const origin = spans[0] && tryRead(sink, spans[0].line, undefined, read);
      for (const piece of spans.splice(0))
        if (origin) emitSpan(sink, piece, (json) => ({ origin, span: readJsonSpan(json) }));
    }
    waiting = waiting.slice(-1);
    count = 0;
  };
  const scopeSpansReader = (): Container => {
    const group = { scope: {}, spans: [] as JsonPiece[] };
    waiting.push(group);
    const addWaiting = (piece: JsonPiece): void => {
      group.spans.push(piece);
      if (++count >= (owner.resource ? FLUSH_AT_SPANS : MAX_WAITING_SPANS)) flush();
    };
    return objectReader(
      sink,
      group.scope,
      (key, isArray) => (key === "spans" && isArray ? wholeItemsReader(sink, addWaiting) : undefined),
      () => {},
    );
  };
  return objectReader(
    sink,
    owner,
    (key, isArray) =>
      isArray && SCOPE_SPANS_KEYS.includes(key) ? nestedItemsReader(sink, scopeSpansReader) : undefined,
    flush,
  );
}

/** Reads the spans of one Jaeger trace. The spans wait for the trace's processes, which come after them. */
function jaegerSpansReader(sink: Sink, trace: Json): { list: Container; flush(whole: boolean): void } {
  const waiting: JsonPiece[] = [];
  const flush = (whole: boolean): void => {
    const origins = new OriginCache();
    // Without the trace's processes, every span would be given the wrong service.
    if (!whole && !trace.processes && waiting[0])
      sink.problem(waiting[0].line, `${waiting.length} spans have lost their trace's processes`);
    else
      for (const piece of waiting)
        emitSpan(sink, piece, (json) => readJaegerSpan(json, expectObject(trace.processes, "processes"), origins));
    waiting.length = 0;
  };
  return {
    flush,
    list: wholeItemsReader(sink, (piece) => void (waiting.push(piece) >= MAX_WAITING_SPANS && flush(false))),
  };
}

/** Recognises each JSON format by where its spans are and by the fields that they have. */
export class JsonFormats implements Container {
  readonly #zipkin: JsonPiece[] = [];
  readonly #rowOrigins = new OriginCache();

  constructor(
    private readonly sink: Sink,
    /** The fields of a document that hold lists of records other than spans. */
    private readonly lists: string[],
    /** Returns the line that the walk has reached. */
    private readonly line: () => number,
  ) {}

  open(_: string, isArray: boolean): Container {
    return isArray ? this.#arrayReader() : this.#documentReader();
  }

  take(): void {}

  close(): void {
    const origins = new OriginCache();
    for (const piece of joinPieces(this.#zipkin.splice(0)))
      emitSpan(this.sink, piece, (json) => readZipkinSpan(json, origins));
  }

  /** Reads a list of Zipkin spans, a list of such lists, or a list of rows or whole documents. */
  #arrayReader(): Container {
    return {
      ...wholeItemsReader(this.sink, (piece, bytes) =>
        isClickHouseRow(piece.json)
          ? this.#readRow(piece.line, () => parseClickHouseRow(bytes))
          : this.#readRecord(piece),
      ),
      open: (_, isArray) => (isArray ? this.#arrayReader() : undefined),
    };
  }

  /** Reads the `data` of ClickHouse's formats JSON and JSONCompact. In the second, a row is an array in `meta`'s order. */
  #rowsReader(meta: unknown[]): Container {
    const columns = meta.map((column) => (column as Json | null)?.name);
    const toRow = (row: unknown): unknown =>
      Array.isArray(row) ? Object.fromEntries(row.map((cell, at) => [columns[at], cell])) : row;
    return {
      open: () => undefined,
      take: (_, bytes, line) => this.#readRow(line, () => toRow(parseClickHouseRow(bytes))),
      close: () => {},
    };
  }

  #readRow(line: number, parse: () => unknown): void {
    const json = tryRead(this.sink, line, undefined, () => expectObject(parse(), "a row"));
    if (json) emitSpan(this.sink, { json, line }, (row) => readClickHouseRow(row, this.#rowOrigins));
  }

  /** Reads an object that was parsed whole: a row, a dead letter, a Zipkin span, an OTLP request or a Jaeger trace. */
  #readRecord({ json, line }: JsonPiece): void {
    if (isClickHouseRow(json)) {
      this.#readRow(line, () => json);
      return;
    }
    if (this.sink.other(json, line)) return;
    if ("id" in json || "traceId" in json) {
      if (this.#zipkin.length >= FLUSH_AT_SPANS && this.#zipkin.at(-1)?.json.traceId !== json.traceId) this.close();
      if (this.#zipkin.push({ json, line }) >= 10 * FLUSH_AT_SPANS) this.close();
    } else if ("resourceSpans" in json) {
      const rejections = new Rejections();
      for (const { resource, scopeSpans } of tryRead(this.sink, line, undefined, () =>
        readJsonRequest(json, rejections),
      )?.resourceSpans ?? []) {
        for (const { scope, spans } of scopeSpans) {
          const origin = { resource, scope } as SpanWithOrigin["origin"];
          for (const span of spans) emitSpan(this.sink, { json: { name: span.name }, line }, () => ({ origin, span }));
        }
      }
      if (rejections.count) this.sink.problem(line, rejections.message);
    } else if (Array.isArray(json.spans) && "processes" in json) {
      const origins = new OriginCache();
      for (const span of json.spans)
        emitSpan(this.sink, { json: span ?? {}, line }, (spanJson) =>
          readJaegerSpan(spanJson, expectObject(json.processes, "processes"), origins),
        );
    } else this.sink.problem(line, `not a trace in a format that Goodput reads, nor a dead letter. ${FORMATS_READ}`);
  }

  #documentReader(): Container {
    const { sink } = this;
    const line = this.line();
    const json: Json = {};
    const jaeger = jaegerSpansReader(sink, json);
    let known = false;
    const openList = (key: string): Container | false => {
      if (key === "spans") return jaeger.list;
      if (key === "data" && Array.isArray(json.meta)) return this.#rowsReader(json.meta);
      if (key === "data") return nestedItemsReader(sink, () => this.#documentReader());
      if (this.lists.includes(key)) return this.#arrayReader();
      return (
        ["resourceSpans", "resource_spans", "batches"].includes(key) &&
        nestedItemsReader(sink, () => resourceSpansReader(sink))
      );
    };
    const opens = (key: string, isArray: boolean): Container | undefined => {
      // A record of another kind, such as a job, may have fields of any name.
      if (key !== "spans" && ("name" in json || "id" in json)) return undefined;
      const opened = isArray ? openList(key) : (key === "result" || key === "trace") && this.#documentReader();
      known ||= Boolean(opened);
      return opened || undefined;
    };
    return objectReader(sink, json, opens, (whole) => {
      jaeger.flush(whole);
      // A Collector writes metrics and logs to the same file as its traces.
      const expected = known || "resourceMetrics" in json || "resourceLogs" in json || Object.keys(json).length === 0;
      if (whole && !expected) this.#readRecord({ json, line });
    });
  }
}
