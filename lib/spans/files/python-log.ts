// Finds the spans that Python's console exporter printed among everything else that an application prints.
import { stripVTControlCharacters } from "node:util";
import { BadSpanError } from "../errors";
import type { Json } from "../json";
import { OriginCache } from "./foreign";
import { emitSpan, type Sink } from "./items";
import { MAX_VALUE_BYTES } from "./json-walk";
import { LiteralParser } from "./literal";
import { isPythonSpan, readPythonSpan } from "./python";

/** Every span has this text once. The quotes are escaped if a log shipper has put the line inside a JSON string. */
export const PYTHON_SPAN_KIND = /"kind\\?"\s*:\s*\\?"SpanKind\./;
/** Text with one of these parts is a span, unless it parses as something else. */
const PART_OF_SPAN = /"SpanKind\.|"context":\s*\{\s*"trace_id"|^\{\s*"name":|\n {4}"links": \[/;
/**
 * What `docker compose logs`, `kubectl logs --prefix` and `--timestamps` put before each line. The group names the
 * container, because the lines of several containers can alternate.
 */
const LINE_PREFIX = /^([\w.-]+ +\| |\[pod\/\S+\] )?(?:\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+) )?/;
/** A line of indented JSON, without its indent. The lines of a traceback are indented too, but do not match. */
const JSON_LINE = /^(?:"|(?:[{}[\]]+|-?\d[\d.e+-]*|true|false|null|NaN|-?Infinity),?$)/;
const BROKEN = "a span is cut short, or other text is mixed into it";

/** An object that is printed on several lines, and has not ended yet. */
interface OpenObject {
  text: string;
  line: number;
  indent: number;
}

export class PythonLog {
  /** True once the text has shown a span, even a broken one. */
  showsSpans = false;
  readonly #decoder = new TextDecoder();
  readonly #origins = new OriginCache();
  readonly #openByContainer = new Map<string, OpenObject>();
  #unfinishedLine = "";
  #line = 1;

  constructor(private readonly sink: Sink) {}

  feed(chunk: Buffer): void {
    const lines = this.#decoder.decode(chunk, { stream: true }).split("\n");
    for (const [at, text] of lines.entries()) {
      if (this.#unfinishedLine.length <= MAX_VALUE_BYTES) this.#unfinishedLine += text;
      if (at < lines.length - 1) this.#endLine();
    }
  }

  finish(): void {
    this.#endLine();
    for (const container of this.#openByContainer.keys()) this.#abandon(container);
  }

  #endLine(): void {
    const written = this.#unfinishedLine;
    if (written.length > MAX_VALUE_BYTES) this.sink.problem(this.#line, "a line is over 64 MiB");
    else {
      const text = written.includes("\x1b") ? stripVTControlCharacters(written) : written;
      const [prefix, container = ""] = LINE_PREFIX.exec(text) as RegExpExecArray;
      this.#readLine(container.replace(/ +\| $/, ""), text.slice(prefix.length).trimEnd());
    }
    this.#unfinishedLine = "";
    this.#line++;
  }

  #readLine(container: string, text: string): void {
    const open = this.#openByContainer.get(container);
    const content = text.trimStart();
    const indent = text.length - content.length;
    const line = this.#line;
    if (open && indent <= open.indent && content[0] === "}") {
      this.#openByContainer.delete(container);
      // An object that lost its first lines cannot be told from a span.
      if (open.text[0] !== "{") this.#reportBroken(open.text, open.line);
      else this.#readObjects(`${open.text}\n}`, open.line);
      // A formatter that adds no line break starts the next span on this line.
      this.#readLine(container, content.slice(1));
    } else if (open && (indent > open.indent || content[0] === '"') && JSON_LINE.test(content)) {
      open.text += `\n${text}`;
      if (open.text.length > MAX_VALUE_BYTES) this.#abandon(container);
    } else if (indent > 0 && content[0] === '"') {
      this.#openByContainer.set(container, { text: `\n${text}`, line, indent: 0 });
    } else {
      this.#readObjects(content, line);
      if (!content.endsWith("{")) return;
      this.#abandon(container);
      this.#openByContainer.set(container, { text: "{", line, indent: content === "{" ? indent : 0 });
    }
  }

  #abandon(container: string): void {
    const open = this.#openByContainer.get(container);
    this.#openByContainer.delete(container);
    if (open && PART_OF_SPAN.test(open.text)) this.#reportBroken(open.text, open.line);
  }

  /** Reads the spans in `text`, which may have other words before and after them. */
  #readObjects(text: string, line: number): void {
    if (text.includes('"resourceSpans"')) this.sink.problem(line, "OTLP JSON must be in a file of its own");
    if (!PART_OF_SPAN.test(text)) return;
    const parser = new LiteralParser(text, BROKEN);
    const starts = /\{\s*"/g;
    // If the text around the spans has a span's kind, a span was cut or is wrapped in something else.
    let around = "";
    let end = 0;
    try {
      for (let start = starts.exec(text); start; start = starts.exec(text)) {
        parser.at = start.index;
        const json = parser.readValue() as Json;
        starts.lastIndex = parser.at;
        if (!isPythonSpan(json)) continue;
        this.showsSpans = true;
        emitSpan(this.sink, { json, line }, () => readPythonSpan(json, this.#origins));
        around += text.slice(end, start.index);
        end = parser.at;
      }
      if (PYTHON_SPAN_KIND.test(around + text.slice(end))) this.#reportBroken(text, line);
    } catch (error) {
      if (!(error instanceof BadSpanError)) throw error;
      this.#reportBroken(text, line);
    }
  }

  #reportBroken(text: string, line: number): void {
    this.showsSpans ||= PYTHON_SPAN_KIND.test(text);
    this.sink.problem(line, BROKEN);
  }
}
