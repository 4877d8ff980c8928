/** An object or array that is being read piece by piece, so that it never has to be held whole. */
export interface Container {
  /** For a value that begins here: the container to read it with, or undefined to be given it whole. */
  open(key: string, isArray: boolean): Container | undefined;
  take(key: string, bytes: Buffer, line: number): void;
  /** `whole` is false if it was cut short. */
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
/** Enough to tell what a line begins with. */
const LOOK_AHEAD = 64;
const DOCUMENT = /^\{\s*"(?:resourceSpans|resource_spans|batches|data|result)"/;

const [NEWLINE, QUOTE, COMMA, COLON, OPEN_ARRAY, BACKSLASH, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('\n",:[\\]{}');
const INCOMPLETE = -1;
const BROKEN = -2;

/**
 * Finds the pieces of a stream of JSON documents, and leaves parsing them to JSON.parse. A general streaming parser
 * would be several times slower, and would stop at the first fault: this one reports it and goes on at the next document.
 */
export class JsonWalk {
  #bytes: Buffer = Buffer.alloc(0);
  #at = 0;
  line = 1;
  #lost = false;
  /** How the document that is being read begins, up to the end of its first key. The next of its kind begins so too. */
  #opening: string | undefined;
  #waiting: Buffer[] = [];
  #waitingBytes = 0;
  readonly #stack: Frame[] = [];
  /** Set by `#endOf`: the lines in the value, and where it stopped if that is broken. */
  #newlines = 0;
  #stopped = 0;

  constructor(
    private readonly root: Container,
    private readonly problem: (line: number, cause: string) => void,
  ) {}

  feed(chunk: Buffer): void {
    this.#waiting.push(chunk);
    this.#waitingBytes += chunk.length;
    // A value that is incomplete is looked through again, so wait until there is as much again of it.
    if (this.#waitingBytes >= this.#bytes.length - this.#at) this.#walk(false);
  }

  finish(): void {
    this.#walk(true);
    if (this.#stack.length) this.#fail(this.#stack[0]?.line ?? this.line, "not valid JSON: it is cut short");
  }

  #walk(last: boolean): void {
    // One byte is kept from before, to show whether a line begins here.
    const kept = Math.min(1, this.#at);
    const bytes = Buffer.concat([this.#bytes.subarray(this.#at - kept), ...this.#waiting]);
    this.#bytes = bytes;
    this.#at = kept;
    this.#waiting = [];
    this.#waitingBytes = 0;

    for (const end = last ? bytes.length : bytes.length - LOOK_AHEAD; this.#at < end; ) {
      const byte = bytes[this.#at] as number;
      if (byte === NEWLINE) this.line++;
      // Past a fault, only the start of a line can be trusted. A byte order mark is passed over like a space.
      const blank = byte <= 0x20 || byte === COMMA || byte === COLON || (byte >= 0xbb && this.#stack.length === 0);
      if (blank || (this.#lost && !(bytes[this.#at - 1] === NEWLINE && (byte === OPEN_OBJECT || byte === OPEN_ARRAY))))
        this.#at++;
      else if (!this.#token(byte, last)) return;
    }
  }

  /** False if it needs more bytes. */
  #token(byte: number, last: boolean): boolean {
    this.#lost = false;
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

    if (!frame) this.#opening = /^\{ ?"[^"]*"/.exec(this.#textAt(this.#at))?.[0];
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
    const end = this.#endOf(start);
    if (end === INCOMPLETE && !last && this.#bytes.length - start <= MAX_VALUE_BYTES) return false;
    if (end < 0) {
      const cause =
        end === INCOMPLETE && !last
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
    const text = this.#textAt(at);
    return DOCUMENT.test(text) || (this.#opening !== undefined && text.startsWith(this.#opening));
  }

  #textAt(at: number): string {
    return this.#bytes.toString("latin1", at, at + LOOK_AHEAD);
  }

  #endOf(start: number): number {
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
          else if (byte === NEWLINE) return this.#stop(at);
        }
        if (depth === 0 && at < length) return at + 1;
      } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
      else if (depth === 0 && (byte <= 0x20 || byte === COMMA || byte === CLOSE_OBJECT || byte === CLOSE_ARRAY))
        return at;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
        if (--depth === 0) return at + 1;
      } else if (byte === NEWLINE) {
        if (this.#beginsDocument(at + 1)) return this.#stop(at);
        this.#newlines++;
      }
    }
    return INCOMPLETE;
  }

  #stop(at: number): number {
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
    this.#lost = true;
    return true;
  }
}
