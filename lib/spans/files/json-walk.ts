/** An object or array that is being read piece by piece, so that it never has to be held whole. */
export interface Container {
  /**
   * Called where a nested object or array begins. Returns the container that reads it, or undefined to receive it whole
   * in `take`.
   */
  open(key: string, isArray: boolean): Container | undefined;
  take(key: string, bytes: Buffer, line: number): void;
  /** `whole` is false if the object or array was cut short. */
  close(whole: boolean): void;
}

interface Frame {
  container: Container;
  isArray: boolean;
  line: number;
  /** In an object, the key whose value comes next. */
  key: string | undefined;
}

export const MAX_VALUE_BYTES = 64 * 1024 * 1024;
const MAX_DEPTH = 32;
/** This many bytes are enough to tell whether a line begins a new document. */
const LOOK_AHEAD = 64;
const DOCUMENT_START = /^\{\s*"(?:resourceSpans|resource_spans|batches|data|result)"/;

const [NEWLINE, QUOTE, COMMA, COLON, OPEN_ARRAY, BACKSLASH, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('\n",:[\\]{}');
const INCOMPLETE = -1;
const BROKEN = -2;

/**
 * Splits a stream of JSON documents into pieces, which the containers parse with JSON.parse. A general streaming parser
 * would be several times slower, and would stop at the first syntax error. This class reports the error and continues
 * at the next document.
 */
export class JsonWalk {
  #bytes: Buffer = Buffer.alloc(0);
  #at = 0;
  line = 1;
  /** True from a syntax error until the next line that starts with a bracket. */
  #recovering = false;
  /**
   * The start of the current document, up to the end of its first key. The next document of the same kind starts the
   * same way.
   */
  #opening: string | undefined;
  #waiting: Buffer[] = [];
  #waitingBytes = 0;
  readonly #stack: Frame[] = [];
  /**
   * `#findValueEnd` sets these two: the number of newlines in the value, and where the search stopped if the value is
   * broken.
   */
  #newlines = 0;
  #stopped = 0;

  constructor(
    private readonly root: Container,
    private readonly problem: (line: number, cause: string) => void,
  ) {}

  feed(chunk: Buffer): void {
    this.#waiting.push(chunk);
    this.#waitingBytes += chunk.length;
    // An incomplete value is scanned again from its start. To keep the time linear, wait until the buffered bytes have
    // doubled.
    if (this.#waitingBytes >= this.#bytes.length - this.#at) this.#walk(false);
  }

  finish(): void {
    this.#walk(true);
    if (this.#stack.length) this.#fail(this.#stack[0]?.line ?? this.line, "not valid JSON: it is cut short");
  }

  #walk(isLast: boolean): void {
    // Keep one earlier byte, which shows whether a line begins here.
    const kept = Math.min(1, this.#at);
    const bytes = Buffer.concat([this.#bytes.subarray(this.#at - kept), ...this.#waiting]);
    this.#bytes = bytes;
    this.#at = kept;
    this.#waiting = [];
    this.#waitingBytes = 0;

    for (const end = isLast ? bytes.length : bytes.length - LOOK_AHEAD; this.#at < end; ) {
      const byte = bytes[this.#at] as number;
      if (byte === NEWLINE) this.line++;
      // After a syntax error, only the start of a line can be trusted. A byte order mark is skipped like a space.
      const blank = byte <= 0x20 || byte === COMMA || byte === COLON || (byte >= 0xbb && this.#stack.length === 0);
      if (
        blank ||
        (this.#recovering && !(bytes[this.#at - 1] === NEWLINE && (byte === OPEN_OBJECT || byte === OPEN_ARRAY)))
      )
        this.#at++;
      else if (!this.#readToken(byte, isLast)) return;
    }
  }

  /** Returns false if the token needs more bytes. */
  #readToken(byte: number, isLast: boolean): boolean {
    this.#recovering = false;
    const frame = this.#stack.at(-1);
    const nests = byte === OPEN_OBJECT || byte === OPEN_ARRAY;
    if (frame && this.#beginsDocument(this.#at))
      return this.#fail(this.#stack[0]?.line ?? this.line, "not valid JSON: it is cut short");
    if (frame && (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY)) {
      if (frame.isArray !== (byte === CLOSE_ARRAY)) return this.#skip("not valid JSON: its brackets do not match");
      this.#stack.pop();
      frame.container.close(true);
      this.#at++;
      return true;
    }
    const wantsKey = frame !== undefined && !frame.isArray && frame.key === undefined;
    if (frame ? wantsKey && byte !== QUOTE : !nests) return this.#skip("not valid JSON");

    if (!frame) this.#opening = /^\{ ?"[^"]*"/.exec(this.#peekText(this.#at))?.[0];
    const parent = frame?.container ?? this.root;
    const key = frame?.key ?? "";
    const container = nests && this.#stack.length < MAX_DEPTH ? parent.open(key, byte === OPEN_ARRAY) : undefined;
    if (container) {
      if (frame) frame.key = undefined;
      this.#stack.push({ container, isArray: byte === OPEN_ARRAY, line: this.line, key: undefined });
      this.#at++;
      return true;
    }

    const start = this.#at;
    const end = this.#findValueEnd(start);
    if (end === INCOMPLETE && !isLast && this.#bytes.length - start <= MAX_VALUE_BYTES) return false;
    if (end < 0) {
      const cause =
        end === INCOMPLETE && !isLast
          ? "a single span or value is over 64 MiB"
          : "not valid JSON: it is cut short, or a quote is missing";
      this.#fail(this.line, cause);
      this.#at = this.#stopped;
      this.line += this.#newlines;
      return true;
    }
    if (wantsKey) frame.key = this.#bytes.toString("utf8", start + 1, end - 1);
    else {
      parent.take(key, this.#bytes.subarray(start, end), this.line);
      if (frame) frame.key = undefined;
    }
    this.#at = end;
    this.line += this.#newlines;
    return true;
  }

  #beginsDocument(at: number): boolean {
    if (this.#bytes[at - 1] !== NEWLINE || this.#bytes[at] !== OPEN_OBJECT) return false;
    const text = this.#peekText(at);
    return DOCUMENT_START.test(text) || (this.#opening !== undefined && text.startsWith(this.#opening));
  }

  #peekText(at: number): string {
    return this.#bytes.toString("latin1", at, at + LOOK_AHEAD);
  }

  /** Returns the position after the value that begins at `start`, or INCOMPLETE, or BROKEN. */
  #findValueEnd(start: number): number {
    const bytes = this.#bytes;
    const { length } = bytes;
    let depth = 0;
    this.#newlines = 0;
    this.#stopped = length;
    for (let at = start; at < length; at++) {
      let byte = bytes[at] as number;
      if (byte === QUOTE) {
        for (byte = bytes[++at] as number; at < length && byte !== QUOTE; byte = bytes[++at] as number) {
          if (byte === BACKSLASH && bytes[at + 1] !== NEWLINE) at++;
          else if (byte === NEWLINE) return this.#markBroken(at);
        }
        if (depth === 0 && at < length) return at + 1;
      } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
      else if (depth === 0 && (byte <= 0x20 || byte === COMMA || byte === CLOSE_OBJECT || byte === CLOSE_ARRAY))
        return at;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
        if (--depth === 0) return at + 1;
      } else if (byte === NEWLINE) {
        if (this.#beginsDocument(at + 1)) return this.#markBroken(at);
        this.#newlines++;
      }
    }
    return INCOMPLETE;
  }

  #markBroken(at: number): number {
    this.#stopped = at;
    return BROKEN;
  }

  #skip(cause: string): true {
    this.#at++;
    return this.#fail(this.line, cause);
  }

  #fail(line: number, cause: string): true {
    this.problem(line, cause);
    for (let frame = this.#stack.pop(); frame; frame = this.#stack.pop()) frame.container.close(false);
    this.#recovering = true;
    return true;
  }
}
