// Searches text that is escaped or encoded, and reports each secret at its position in the original text.
import { isUtf8 } from "node:buffer";
import { forEachMatch, type MaskingRule, MIXED_CASE, type ReportSecret } from "./rule";
import { readQuoted, type ValueExtent } from "./values";

/** Runs every rule on text that was decoded. */
export type Search = (text: string, report: ReportSecret) => void;

/** Matches escapes such as `%3D`, `\u003d`, `\/` and `&quot;`. */
const ESCAPE = /%([2-7][\dA-Fa-f]|0[AaDd9])|\\u00([2-7][\dA-Fa-f])|\\\/|&(amp|quot|apos|lt|gt);/g;
const ENTITIES: Record<string, string> = { amp: "&", quot: '"', apos: "'", lt: "<", gt: ">" };

/** Searches the text with each match of `pattern` replaced by the one character that it stands for. */
function searchDecoded(
  text: string,
  pattern: RegExp,
  decodeMatch: (match: RegExpExecArray) => string,
  search: Search,
  report: ReportSecret,
): void {
  const originalPositions = new Uint32Array(text.length + 1);
  let decoded = "";
  let from = 0;
  const copyUpTo = (end: number): void => {
    for (let at = from; at <= end; at++) originalPositions[decoded.length + at - from] = at;
    decoded += text.slice(from, end);
  };
  forEachMatch(text, pattern, (match, end) => {
    copyUpTo(match.index);
    decoded += decodeMatch(match);
    from = end;
  });
  copyUpTo(text.length);
  search(decoded, (start, end, kind) =>
    report(originalPositions[start] as number, originalPositions[end] as number, kind),
  );
}

function decodeEscape({ 1: percent, 2: unicode, 3: entity = "" }: RegExpExecArray): string {
  const hex = percent ?? unicode;
  return hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ENTITIES[entity] ?? "/");
}

/** The rule for percent-encoding, and for the escapes that JSON and XML may use for any character. */
export const createEscapesRule = (search: Search): MaskingRule => ({
  clues: ["%0", "\\u00", "\\/", "&amp;", "&quot;", "&apos;", "&lt;", "&gt;"],
  find(text, report) {
    if (text.search(ESCAPE) >= 0) searchDecoded(text, ESCAPE, decodeEscape, search, report);
  },
});

const STRING_VALUE = /(?:":|[[,])\s{0,64}(?=")/g;
const STRING_ESCAPE = /\\(["\\nrt])/g;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/**
 * The rule for strings in JSON. A string may be a whole statement, document or connection string, and some rules
 * recognise those only at the start of a text.
 */
export const createJsonStringsRule = (search: Search): MaskingRule => ({
  clues: ['":', '["'],
  find(text, report) {
    forEachMatch(text, STRING_VALUE, (_, at) => {
      const { start, end } = readQuoted(text, at) as ValueExtent;
      const content = text.slice(start, end);
      const inText: ReportSecret = (from, to, kind) => report(start + from, start + to, kind);
      if (content.includes("\\"))
        searchDecoded(content, STRING_ESCAPE, ({ 1: letter = "" }) => CONTROLS[letter] ?? letter, search, inText);
      // If the string has no space and no "@", the search of the surrounding text has already found its secrets.
      else if (/[ @]/.test(content) && text[end + 1] !== ":") search(content, inText);
      return end;
    });
  },
});

const BASE64 = /[\w+/-]{20}[\w+/-]*={0,2}/g;
const PATH_SEGMENT = /[\w+-]{20}[\w+-]*={0,2}/g;
/** Base64 changes case more often than words, paths and hex ids do. */
const OFTEN_MIXED = /[a-z][A-Z]\w?\w?[A-Z]|[A-Z]\w?[A-Z][a-z\d]\w?[A-Z]/;

function mayEncodeSecret(encoded: string, search: Search): boolean {
  // These prefixes are gzip and zlib in base64. Compressed data cannot be searched, so a long value is masked whole.
  if (encoded.startsWith("H4sI") || encoded.startsWith("eJ")) return encoded.length > 40;
  if (!OFTEN_MIXED.test(encoded)) return false;
  const bytes = Buffer.from(encoded, "base64");
  let found = false;
  if (bytes.length >= 64 || isUtf8(bytes))
    search(bytes.toString("latin1"), () => {
      found = true;
    });
  return found;
}

export const createBase64Rule = (search: Search): MaskingRule => ({
  clues: [MIXED_CASE, "h4si"],
  find(text, report) {
    forEachMatch(text, BASE64, ({ 0: encoded, index }, end) => {
      if (mayEncodeSecret(encoded, search)) report(index, end, "encoded");
      else if (encoded.includes("/"))
        forEachMatch(encoded, PATH_SEGMENT, (segment, segmentEnd) => {
          if (mayEncodeSecret(segment[0], search)) report(index + segment.index, index + segmentEnd, "encoded");
        });
    });
  },
});
