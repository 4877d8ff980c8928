// Finds where a value ends, in JSON, SQL, a shell command, a connection string or a language's own notation.
import { joinPatterns, matchFrom } from "./rule";

/** `start` and `end` leave out any quotes or brackets, and `next` is the position after them. */
export interface ValueExtent {
  start: number;
  end: number;
  next: number;
}

/** Matches a quote, with any string prefix (`b'`, `N'`) and any backslashes that escape it (`\"`). */
const OPENING_QUOTE = /[bruEN]?(\\{0,15})(["'`])/y;
const BRACKET_OR_QUOTE = /[[\]{}]|\\{0,15}["']/g;
/** In standard SQL a backslash is an ordinary character, so a string may end with one. */
const AFTER_SQL_STRING = /\s?,\s?'|\s(?:and|where)\s/iy;
const BARE_END = joinPatterns(
  [
    /\s|<\/[\w:]{1,64}>/,
    // The next parameter, setting, field or header.
    /[&;,](?=[\w.%[\]-]{1,64}=|\s|$)|,(?=\{?\\{0,15}["'][\w.-]{1,64}\\{0,15}["']\s?:)|(?:\\r)?\\n(?=[\w-]{1,64}[:=])/,
    // The end of the string that the value is in.
    /\\{0,15}["'`](?=[)}\]>]{0,16}(?:[.,;:]?(?:\s|$)|,[\\"'[{\d]|\\{0,15}"))/,
  ],
  "g",
);
const PREVIEW_LENGTH = 256;
const PLACEHOLDER =
  /^(?:\?|\$\d{1,3}|%s|%\(\w+\)s|\$?\{\{?\w+\}?\}|\*+|[[<]?(?:redacted|filtered|hidden)[\]>]?|null|nil|none|undefined|true|false)?$/i;

/** Whether the sender has already left the secret out. */
export const isPlaceholder = (value: string): boolean => value.length < 64 && PLACEHOLDER.test(value);

/**
 * Reads the quoted value at `at`, or returns undefined if no quote is there. A value that was cut short runs to the end
 * of the text.
 */
export function readQuoted(text: string, at: number): ValueExtent | undefined {
  const opening = matchFrom(text, OPENING_QUOTE, at);
  if (!opening) return undefined;
  const start = at + opening[0].length;
  const escapes = (opening[1] as string).length;
  const quote = opening[2] as string;
  for (let end = text.indexOf(quote, start); end >= 0; end = text.indexOf(quote, end + 1)) {
    let backslashes = 0;
    while (end - backslashes > start && text[end - backslashes - 1] === "\\") backslashes++;
    // Each time that JSON is put inside a string, every backslash doubles and every quote gains one.
    const closes = backslashes % (2 * escapes + 2) === escapes;
    if (closes && escapes === 0 && text[end + 1] === quote) end++;
    else if (closes || (quote === "'" && escapes === 0 && matchFrom(text, AFTER_SQL_STRING, end + 1)))
      return { start, end: end - escapes, next: end + 1 };
  }
  return { start, end: text.length, next: text.length };
}

/** Reads the array or object at `at`, with everything nested in it. Returns undefined if no bracket is there. */
export function readBracketed(text: string, at: number): ValueExtent | undefined {
  if (text[at] !== "[" && text[at] !== "{") return undefined;
  let depth = 0;
  for (let from = at; ; ) {
    const mark = matchFrom(text, BRACKET_OR_QUOTE, from);
    if (!mark) return { start: at + 1, end: text.length, next: text.length };
    from = readQuoted(text, mark.index)?.next ?? mark.index + 1;
    if (mark[0] === "[" || mark[0] === "{") depth++;
    else if ((mark[0] === "]" || mark[0] === "}") && --depth === 0)
      return { start: at + 1, end: mark.index, next: from };
  }
}

/**
 * Reads a value without quotes. A password may contain any punctuation, so `&`, `;` and `,` end the value only before
 * white space, the end of the text or another setting. For example, the first value in `pw=a&b&user=ann` is `a&b`.
 */
export function readUnquoted(text: string, start: number): ValueExtent {
  const next = matchFrom(text, BARE_END, start)?.index ?? text.length;
  let end = next;
  while (end > start && ")]}".includes(text[end - 1] as string)) end--;
  return { start, end, next };
}

/**
 * Returns the start of a value without quotes, and the character after it. The length is limited, because reading the
 * whole of every value that is then skipped would take quadratic time.
 */
export function previewUnquoted(text: string, start: number): { word: string; after: string } {
  const preview = text.slice(start, start + PREVIEW_LENGTH);
  const { end, next } = readUnquoted(preview, 0);
  return { word: preview.slice(0, end), after: preview.charAt(next) };
}
