// Parses JSON and the two dialects of it that trace files hold. JSON.parse cannot do this work:
//
// - ClickHouse writes maps, arrays and tuples in SQL syntax: `{'a':'it\'s'}`, `['a']` and `('a',1)`.
// - Python writes `NaN` and `Infinity`.
// - Both write 64-bit integers without quotes. JSON.parse would round them, and so give two operations one id.
// - ClickHouse's JSON type repeats a key when one attribute's name begins with the name of another.
import { BadSpanError } from "../errors";
import type { Json } from "../json";

const MAX_DEPTH = 32;
const BARE = /-?\d+(\.\d+)?(e[+-]?\d+)?|true|false|null|NaN|-?Infinity/iy;
const WORDS: Json = { true: true, false: false, null: null };
const ESCAPE = /\\(u[0-9a-fA-F]{4}|.)/gs;
const ESCAPED: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", 0: "\0" };

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const removeEscapes = (text: string): string =>
  text.includes("\\")
    ? text.replace(ESCAPE, (_, code: string) =>
        code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPED[code] ?? code),
      )
    : text;

/** Keeps both values of a repeated key: `{"db":"a","db":{"name":"b"}}` becomes `{"db":"a","db.name":"b"}`. */
function addField(object: Json, key: string, value: unknown): void {
  if (Object.hasOwn(object, key) && isObject(value))
    for (const [inner, each] of Object.entries(value)) addField(object, `${key}.${inner}`, each);
  else if (key !== "__proto__") object[key] = value;
}

export class LiteralParser {
  /** The position of the next character to read. */
  at = 0;

  constructor(
    private readonly text: string,
    /** The message of the BadSpanError that bad syntax causes. */
    private readonly cause: string,
  ) {}

  /** Reads the value that begins at `at`. A tuple becomes an array, and an integer above 2^53 becomes text. */
  readValue(depth = 0): unknown {
    const first = this.#peek();
    if (depth > MAX_DEPTH) throw new BadSpanError(`a value is nested more than ${MAX_DEPTH} deep`);
    if (first === '"' || first === "'") return this.#readString(first);
    if (first === "{") {
      const object: Json = {};
      this.#readItems("}", () => {
        const key = this.readValue(depth + 1);
        if (typeof key !== "string" || !this.#accept(":")) this.#fail();
        addField(object, key, this.readValue(depth + 1));
      });
      return object;
    }
    if (first === "[" || first === "(") {
      const items: unknown[] = [];
      this.#readItems(first === "[" ? "]" : ")", () => items.push(this.readValue(depth + 1)));
      return items;
    }
    return this.#readBare();
  }

  /** Reads a text that must hold exactly one value. */
  readAll(): unknown {
    const value = this.readValue();
    return this.#peek() === undefined ? value : this.#fail();
  }

  #readItems(close: string, readItem: () => void): void {
    this.at++;
    if (this.#accept(close)) return;
    do readItem();
    while (this.#accept(","));
    if (!this.#accept(close)) this.#fail();
  }

  #readString(quote: string): string {
    const { text } = this;
    const start = this.at + 1;
    for (let end = text.indexOf(quote, start); end >= 0; end = text.indexOf(quote, end + 1)) {
      let backslashes = 0;
      while (text[end - backslashes - 1] === "\\") backslashes++;
      if (backslashes % 2) continue;
      const written = text.slice(start, end);
      // A line break is always escaped, so a raw one shows that a line was cut short.
      if (written.includes("\n")) break;
      this.at = end + 1;
      return removeEscapes(written);
    }
    return this.#fail();
  }

  #readBare(): unknown {
    BARE.lastIndex = this.at;
    const [word, fraction, exponent] = BARE.exec(this.text) ?? this.#fail();
    this.at = BARE.lastIndex;
    const number = Number(word);
    if (Number.isInteger(number) && !Number.isSafeInteger(number) && !fraction && !exponent) return word;
    const constant = Number.isNaN(number) ? WORDS[word.toLowerCase()] : undefined;
    return constant === undefined ? number : constant;
  }

  #peek(): string | undefined {
    while (this.text.charCodeAt(this.at) <= 0x20) this.at++;
    return this.text[this.at];
  }

  #accept(character: string): boolean {
    if (this.#peek() !== character) return false;
    this.at++;
    return true;
  }

  #fail(): never {
    throw new BadSpanError(this.cause);
  }
}
