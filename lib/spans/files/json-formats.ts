import { BadSpanError, Rejections, spanNamed, UndecodableError } from "../errors";
import { Origins, type SpanWithOrigin } from "../foreign";
import { readJaegerSpan } from "../jaeger";
import { expectObject, type Json, parseJson } from "../json";
import { readJsonRequest, readJsonResource, readJsonScope, readJsonSpan, SCOPE_SPANS_KEYS } from "../otlp-json";
import { repair } from "../repair";
import { joinPieces, readZipkinSpan } from "../zipkin";
import type { Container } from "./json-walk";

/** Spans that wait for something later in their document are let go once there are this many. */
const HELD = 20_000;
/** Those that cannot be read without it wait longer. */
const MOST_HELD = 1_000_000;

export interface Sink {
  span(placed: SpanWithOrigin): void;
  /** Says whether it took the record, as one that is not a span. */
  other(record: Json, line: number): boolean;
  problem(line: number, cause: string): void;
}

interface JsonPiece {
  json: Json;
  line: number;
}

/** Runs `read`, and reports what it finds wrong. */
function attempt<T>(sink: Sink, line: number, name: unknown, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof BadSpanError || error instanceof UndecodableError)) throw error;
    const span = spanNamed(name);
    sink.problem(line, span ? `${span}: ${error.message}` : error.message);
    return undefined;
  }
}

function emit(sink: Sink, { json, line }: JsonPiece, read: (json: Json) => SpanWithOrigin): void {
  attempt(sink, line, json.name ?? json.operationName, () => {
    const placed = read(json);
    repair(placed.span);
    sink.span(placed);
  });
}

/** An object whose fields are gathered, but for those that `opens` reads piece by piece. */
function fields(
  sink: Sink,
  into: Json,
  opens: (key: string, isArray: boolean) => Container | undefined,
  close: Container["close"],
): Container {
  const take: Container["take"] = (key, bytes, line) => {
    // kcat writes a record's headers as a list of raw bytes, which need not be UTF-8.
    const text = bytes.toString(key === "headers" && bytes[0] === 0x5b ? "latin1" : "utf8");
    into[key] = attempt(sink, line, undefined, () => parseJson(text));
  };
  return { open: opens, take, close };
}

/** An array of objects that are read piece by piece. */
const each = (sink: Sink, open: () => Container): Container => ({
  open: (_, isArray) => (isArray ? undefined : open()),
  take: (_, __, line) => sink.problem(line, "expected an object"),
  close: () => {},
});

/** An array of objects that are each read whole. */
const pieces = (sink: Sink, take: (piece: JsonPiece) => void, close = (): void => {}): Container => ({
  open: () => undefined,
  take(_, bytes, line) {
    const json = attempt(sink, line, undefined, () => expectObject(parseJson(bytes.toString()), "a record"));
    if (json) take({ json, line });
  },
  close,
});

/** OTLP's and Tempo's. A span is held until its resource and scope are known, which may come after it. */
function resourceSpans(sink: Sink): Container {
  const owner: Json = {};
  let held: { scope: Json; spans: JsonPiece[] }[] = [];
  let count = 0;
  const flush = (): void => {
    for (const { scope, spans } of held) {
      const read = (): SpanWithOrigin["origin"] => ({
        resource: readJsonResource(expectObject(owner.resource, "resource")),
        scope: readJsonScope(scope),
      });
      const origin = spans[0] && attempt(sink, spans[0].line, undefined, read);
      for (const piece of spans.splice(0))
        if (origin) emit(sink, piece, (json) => ({ origin, span: readJsonSpan(json) }));
    }
    held = held.slice(-1);
    count = 0;
  };
  const scopeSpans = (): Container => {
    const group = { scope: {}, spans: [] as JsonPiece[] };
    held.push(group);
    const hold = (piece: JsonPiece): void => {
      group.spans.push(piece);
      if (++count >= (owner.resource ? HELD : MOST_HELD)) flush();
    };
    return fields(
      sink,
      group.scope,
      (key, isArray) => (key === "spans" && isArray ? pieces(sink, hold) : undefined),
      () => {},
    );
  };
  return fields(
    sink,
    owner,
    (key, isArray) => (isArray && SCOPE_SPANS_KEYS.includes(key) ? each(sink, scopeSpans) : undefined),
    flush,
  );
}

/** The spans of one Jaeger trace, whose processes come after them. */
function jaegerSpans(sink: Sink, trace: Json): { list: Container; flush(whole: boolean): void } {
  const held: JsonPiece[] = [];
  const flush = (whole: boolean): void => {
    const origins = new Origins();
    // Without its processes, every span would be put down to the wrong service.
    if (!whole && !trace.processes && held[0])
      sink.problem(held[0].line, `${held.length} spans have lost their trace's processes`);
    else
      for (const piece of held)
        emit(sink, piece, (json) => readJaegerSpan(json, expectObject(trace.processes, "processes"), origins));
    held.length = 0;
  };
  return { flush, list: pieces(sink, (piece) => void (held.push(piece) >= MOST_HELD && flush(false))) };
}

/** Recognises each format by where its spans are, and by what they hold. */
export class JsonFormats implements Container {
  readonly #zipkin: JsonPiece[] = [];

  constructor(
    private readonly sink: Sink,
    /** The fields of a document that hold lists of other records. */
    private readonly lists: string[],
    /** The line that the walk has reached. */
    private readonly line: () => number,
  ) {}

  open(_: string, isArray: boolean): Container {
    return isArray ? this.#array() : this.#document();
  }

  take(): void {}

  close(): void {
    const origins = new Origins();
    for (const piece of joinPieces(this.#zipkin.splice(0)))
      emit(this.sink, piece, (json) => readZipkinSpan(json, origins));
  }

  /** Zipkin's list of spans, or its list of such lists; or a list of whole documents. */
  #array(): Container {
    return {
      ...pieces(this.sink, (piece) => this.#loose(piece)),
      open: (_, isArray) => (isArray ? this.#array() : undefined),
    };
  }

  #loose({ json, line }: JsonPiece): void {
    if (this.sink.other(json, line)) return;
    if ("id" in json || "traceId" in json) {
      if (this.#zipkin.length >= HELD && this.#zipkin.at(-1)?.json.traceId !== json.traceId) this.close();
      if (this.#zipkin.push({ json, line }) >= 10 * HELD) this.close();
    } else if ("resourceSpans" in json) {
      const rejections = new Rejections();
      for (const { resource, scopeSpans } of attempt(this.sink, line, undefined, () =>
        readJsonRequest(json, rejections),
      )?.resourceSpans ?? []) {
        for (const { scope, spans } of scopeSpans) {
          const origin = { resource, scope } as SpanWithOrigin["origin"];
          for (const span of spans) emit(this.sink, { json: { name: span.name }, line }, () => ({ origin, span }));
        }
      }
      if (rejections.count) this.sink.problem(line, rejections.message);
    } else if (Array.isArray(json.spans) && "processes" in json) {
      const origins = new Origins();
      for (const span of json.spans)
        emit(this.sink, { json: span ?? {}, line }, (each) =>
          readJaegerSpan(each, expectObject(json.processes, "processes"), origins),
        );
    } else
      this.sink.problem(
        line,
        "not a trace in a format that Goodput reads (OTLP, Jaeger, Zipkin v2 or Tempo), nor a dead letter",
      );
  }

  #document(): Container {
    const { sink } = this;
    const line = this.line();
    const json: Json = {};
    const jaeger = jaegerSpans(sink, json);
    let known = false;
    const listIn = (key: string): Container | false => {
      if (key === "spans") return jaeger.list;
      if (key === "data") return each(sink, () => this.#document());
      if (this.lists.includes(key)) return this.#array();
      return ["resourceSpans", "resource_spans", "batches"].includes(key) && each(sink, () => resourceSpans(sink));
    };
    const opens = (key: string, isArray: boolean): Container | undefined => {
      // A record of another kind, such as a job, may have fields of any name.
      if (key !== "spans" && ("name" in json || "id" in json)) return undefined;
      const opened = isArray ? listIn(key) : (key === "result" || key === "trace") && this.#document();
      known ||= Boolean(opened);
      return opened || undefined;
    };
    return fields(sink, json, opens, (whole) => {
      jaeger.flush(whole);
      // A Collector writes metrics and logs to the same file as its traces.
      const expected = known || "resourceMetrics" in json || "resourceLogs" in json || Object.keys(json).length === 0;
      if (whole && !expected) this.#loose({ json, line });
    });
  }
}
