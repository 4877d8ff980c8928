// Looks inside text that is escaped or encoded, and reports what it finds at its place in the original.
import { isUtf8 } from "node:buffer";
import { eachMatch, type MaskingRule, MIXED_CASE, type ReportSecret } from "./rule";
import { quotedAt, type ValueExtent } from "./values";

/** Runs every rule on text that was decoded. */
export type Search = (text: string, report: ReportSecret) => void;

const ESCAPE = /%([2-7][\dA-Fa-f]|0[AaDd9])|\\u00([2-7][\dA-Fa-f])|\\\/|&(amp|quot|apos|lt|gt);/g;
const ENTITIES: Record<string, string> = { amp: "&", quot: '"', apos: "'", lt: "<", gt: ">" };

/** Searches the text with each match of `pattern` replaced by the one character that it stands for. */
function searchDecoded(
  text: string,
  pattern: RegExp,
  characterOf: (match: RegExpExecArray) => string,
  search: Search,
  report: ReportSecret,
): void {
  const origins = new Uint32Array(text.length + 1);
  let decoded = "";
  let from = 0;
  const copyUpTo = (end: number): void => {
    for (let at = from; at <= end; at++) origins[decoded.length + at - from] = at;
    decoded += text.slice(from, end);
  };
  eachMatch(text, pattern, (match, end) => {
    copyUpTo(match.index);
    decoded += characterOf(match);
    from = end;
  });
  copyUpTo(text.length);
  search(decoded, (start, end, kind) => report(origins[start] as number, origins[end] as number, kind));
}

function unescaped({ 1: percent, 2: unicode, 3: entity = "" }: RegExpExecArray): string {
  const hex = percent ?? unicode;
  return hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ENTITIES[entity] ?? "/");
}

/** Percent-encoding, and the escapes that JSON and XML may use for any character. */
export const escapes = (search: Search): MaskingRule => ({
  clues: ["%0", "\\u00", "\\/", "&amp;", "&quot;", "&apos;", "&lt;", "&gt;"],
  find(text, report) {
    if (text.search(ESCAPE) >= 0) searchDecoded(text, ESCAPE, unescaped, search, report);
  },
});

const STRING_VALUE = /(?:":|[[,])\s{0,64}(?=")/g;
const STRING_ESCAPE = /\\(["\\nrt])/g;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** A string in JSON may be a whole statement, document or connection string, which some rules know by its start. */
export const jsonStrings = (search: Search): MaskingRule => ({
  clues: ['":', '["'],
  find(text, report) {
    eachMatch(text, STRING_VALUE, (_, at) => {
      const { start, end } = quotedAt(text, at) as ValueExtent;
      const content = text.slice(start, end);
      const inText: ReportSecret = (from, to, kind) => report(start + from, start + to, kind);
      if (content.includes("\\"))
        searchDecoded(content, STRING_ESCAPE, ({ 1: letter = "" }) => CONTROLS[letter] ?? letter, search, inText);
      // Without one of these, the rules have found all that there is from outside the string.
      else if (/[ @]/.test(content) && text[end + 1] !== ":") search(content, inText);
      return end;
    });
  },
});

const BASE64 = /[\w+/-]{20}[\w+/-]*={0,2}/g;
const PATH_SEGMENT = /[\w+-]{20}[\w+-]*={0,2}/g;
/** Base64 changes case more often than words, paths and hex ids do. */
const OFTEN_MIXED = /[a-z][A-Z]\w?\w?[A-Z]|[A-Z]\w?[A-Z][a-z\d]\w?[A-Z]/;

function hidesSomething(encoded: string, search: Search): boolean {
  // What is compressed cannot be looked into.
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

export const base64 = (search: Search): MaskingRule => ({
  clues: [MIXED_CASE, "h4si"],
  find(text, report) {
    eachMatch(text, BASE64, ({ 0: encoded, index }, end) => {
      if (hidesSomething(encoded, search)) report(index, end, "encoded");
      else if (encoded.includes("/"))
        eachMatch(encoded, PATH_SEGMENT, (segment, segmentEnd) => {
          if (hidesSomething(segment[0], search)) report(index + segment.index, index + segmentEnd, "encoded");
        });
    });
  },
});
