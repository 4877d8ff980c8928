// Finds a value that follows a secret name: in a query, a form, a connection string, JSON, YAML, XML, a header or a
// printed object.
import { classifyName, isCount, mayCount, NAME_STEMS, type Secrecy } from "../names";
import { forEachMatch, type MaskingRule, matchFrom, textBefore } from "../rule";
import { isPlaceholder, previewUnquoted, readBracketed, readQuoted, readUnquoted, type ValueExtent } from "../values";
import { findSqlStart } from "./sql";

/**
 * Matches from a stem such as "pass" to the end of the name, if a quote, "=", ":" or ">" shows that a value may follow.
 */
const NAME_END = new RegExp(
  String.raw`(?:${NAME_STEMS.join("|")})[\w.[\]-]{0,40}(?=["'\x60\\>]|[ \t]{0,16}[=:]| [\w:]{1,20}=")`,
  "gi",
);
/**
 * Looks back from the end of a name and captures the whole name. The word before "key" is included, as in "API key".
 */
const NAME_START = /(?<=((?:\w{1,20} (?=key\b))?[\w.[\]-]{0,80}))/iy;

/** Matches what joins a name to its value, such as `=`, `":` or `' =>`. It captures the closing quote and the sign. */
const ASSIGNMENT = /(?:(\\{0,15}["'`]\]?)\s{0,16}|[ \t]{0,16})(=>|:=|={1,3}(?= )|=|:(?!:))/y;
const SPACES = /[ \t]{0,64}/y;
const WHITESPACE = /\s{0,64}/y;
/**
 * Matches up to the value in `{"name": "password", "value": …}`, `<add key="password" value=…>` and Spring's validation
 * errors.
 */
const SEPARATE_VALUE = /\\{0,15}["'](?:,?\s{0,64}\\{0,15}["']?value\\{0,15}["']? ?[:=] ?|: rejected value )/iy;
/** Matches up to the value in `["password", "…"]`, as found in a list of headers or form fields. */
const SECOND_OF_PAIR = /\\{0,15}["'], ?(?=b?\\{0,15}(["'])(?:(?!\1).){1,4096}\1[\])])/y;
/** Captures the value that follows `name="password"` and an empty line in a multipart form. */
const FORM_PART = /"\r?\n\r?\n([^\r\n]*)/y;
/** Captures the content of an XML element such as `<Password Type="text">…</Password>`. */
const ELEMENT = /(?: [^<>]{0,256})?>(<!\[CDATA\[[^<]*|[^<]*)(?=<\/|$)/y;

const SCHEME = /(?:bearer|basic|token|bot|negotiate|ntlm|api-?key|key|splunk|ssws|dpop)[ +]/iy;
/** Matches an unknown scheme, such as "Custom" in `Authorization: Custom abc123`. */
const CUSTOM_SCHEME = /[A-Za-z][\w-]{1,30} (?=[\w.~+/:-]{0,64}[\d=]|\[secret\])/y;
/** Matches a value such as `theme=dark; sid=abc`. */
const LIST_OF_PAIRS = /[\w.-]{1,64}=(?![=\s]|$)(?:[^\r\n"'\\]|(?<==)\\?"[^"\r\n]{0,512}"){1,8192}/y;
/** Matches up to the ";" that ends a setting in `Password=a b;Encrypt=true`. */
const END_OF_SETTING = /[^\r\n]{0,256}?(?=;\s?(?:[\w .]{1,40}=|["'](?:[\s,)}\]]|$)|$))/y;
const REST_OF_LINE = /[^\r\n]*/y;

const WORD = /^(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})[.!]?$/;
const ERROR_CODE =
  /^(?:[1-5]\d\d|E[A-Z_]{2,14}|[A-Z]+_(?:EXCEEDED|EXHAUSTED|DENIED|FOUND|ARGUMENT)|[a-z]+_(?:grant|token|client|request)|[\w.$]*(?:Error|Exception)|i\/o|https?:\/\/[^@]*|[\w.-]+:)\.?$/;
const ERROR_WORDS =
  /(?:[\w']{1,20} ){0,3}(?:no|not|yes|is|was|are|has|must|should|may|can(?:not|'t)?|could|does|too|bad|wrong|weak|empty|blank|missing|invalid|incorrect|unknown|unable|unavailable|forbidden|error|failure|mismatch|timeout|reset|dial|deadlock|pipe|limit|hang|open|get|post|put|(?:requir|expir|fail|refus|deni|exceed|cancell?|tim|clos|reject|revok|malform|unauthori[sz]|unexpect|expect|lock|chang|updat)ed)\b(?![-_@#$%&*+=/])/iy;

/**
 * Whether the text at `start` is part of a sentence. Errors are written like "cannot get token: connection refused".
 * The words after the colon decide the class of the error, so they must not be masked.
 */
function isProse(text: string, start: number, secrecy: Secrecy): boolean {
  const { word, after } = previewUnquoted(text, start);
  if (ERROR_CODE.test(word)) return secrecy !== "password" || !/^\d+$/.test(word) || after === " ";
  if (!WORD.test(word)) return false;
  if (secrecy !== "password" && (word.length < 8 || after === " ")) return true;
  return matchFrom(text, ERROR_WORDS, start) !== null;
}

interface FoundName {
  text: string;
  secrecy: Secrecy;
  /** The few characters that come before the name. */
  preceding: string;
}

const toExtent = (start: number, end: number): ValueExtent => ({ start, end, next: end });

/** Returns the extent of a sticky pattern's first group, which must end the match, or else of the whole match. */
function matchExtent(text: string, pattern: RegExp, at: number): ValueExtent | undefined {
  const match = matchFrom(text, pattern, at);
  const end = at + (match?.[0].length ?? 0);
  return match ? toExtent(match[1] === undefined ? at : end - match[1].length, end) : undefined;
}

/**
 * The scheme of an Authorization header is kept. A cookie, or a signature in several parts, is masked to the end of the
 * line.
 */
function findHeaderValue(text: string, name: FoundName, at: number): ValueExtent | undefined {
  if (/cookies?$/i.test(name.text)) return matchExtent(text, LIST_OF_PAIRS, at);
  const isAuthorization = /authori[sz]ation$/i.test(name.text);
  const scheme = matchExtent(text, SCHEME, at) ?? (isAuthorization ? matchExtent(text, CUSTOM_SCHEME, at) : undefined);
  if (!scheme) return undefined;
  if (matchFrom(text, ERROR_WORDS, at) && isProse(text, scheme.end, "token")) return toExtent(at, at);
  return readQuoted(text, scheme.end) ?? matchExtent(text, LIST_OF_PAIRS, scheme.end) ?? readUnquoted(text, scheme.end);
}

function findValueAfterColon(text: string, name: FoundName, at: number, quotedName: boolean): ValueExtent | undefined {
  // The name is part of a path, of a host and port, or of a key such as `app:token:7`.
  if (!quotedName && /(?:\S\/|^\/|\w:)$/.test(name.preceding)) return undefined;
  if (quotedName && /\d/.test(text[at] ?? "")) return readUnquoted(text, at);
  if (text[at - 1] === ":" && !quotedName) {
    const { word } = previewUnquoted(text, at);
    // Go prints a struct as `{User:ann Password:secret}`, but `password:reset` names a queue or a task.
    if (/^[A-Z]/.test(name.text) && /[{ ]$/.test(name.preceding))
      return isProse(text, at, "password") ? undefined : readUnquoted(text, at);
    const isShort = name.secrecy !== "password" && (word.length < 12 || /^\d{1,5}\b/.test(word));
    return isShort || /^[a-z]{1,15}(?:[-_.:][a-z]{1,15}){0,4}$/.test(word) ? undefined : readUnquoted(text, at);
  }
  // "token" and "API key" may be words in a sentence. A name such as `x-api-key` is not, so it gets the stricter test.
  if (isProse(text, at, /[-_]|[a-z][A-Z]/.test(name.text) ? "password" : name.secrecy)) return undefined;
  // In YAML, a value with spaces needs no quotes.
  return name.secrecy === "password" && /\n *$/.test(name.preceding)
    ? matchExtent(text, REST_OF_LINE, at)
    : readUnquoted(text, at);
}

function findValueAfterEquals(text: string, name: FoundName, at: number, inSql: boolean): ValueExtent | undefined {
  // In a connection string, a password may contain spaces.
  const inSettings = /;[\w ]*$/.test(name.preceding);
  if (name.secrecy === "password" && (inSettings || name.preceding === "") && !inSql) {
    const isLast = inSettings && /^[\w ]{1,40}=[^;=]{0,256};/.test(text);
    const setting = matchExtent(text, END_OF_SETTING, at) ?? (isLast ? matchExtent(text, REST_OF_LINE, at) : undefined);
    if (setting) return setting;
  }
  const { word } = previewUnquoted(text, at);
  const spaced = /\s/.test(text[at - 1] as string);
  // In `password= host=db` the value is empty, and the word after the space is the next setting.
  if (spaced && text[at - 2] === "=" && !/\s/.test(text[at - 3] as string) && /^\w+=./.test(word)) return undefined;
  // These are not values: source code that a stack trace quotes, and the parameters and columns that SQL compares with.
  if (spaced && /^(?:await$|new$|self\.|this\.|[a-z_][\w.]*[([])/.test(word)) return undefined;
  return inSql && (spaced || /^(?:[:@]\w|\?|\$\d|\w+\(|\w+\.\W?[a-z_]+\W*$)/i.test(word))
    ? undefined
    : readUnquoted(text, at);
}

function findAssignedValue(
  text: string,
  name: FoundName,
  nameEnd: number,
  inSql: () => boolean,
): ValueExtent | undefined {
  const assignment = matchFrom(text, ASSIGNMENT, nameEnd);
  if (!assignment) return undefined;
  const [whole, quote, sign] = assignment;
  const at = (matchExtent(text, quote ? WHITESPACE : SPACES, nameEnd + whole.length) as ValueExtent).end;
  if (name.secrecy === "parameter") {
    if (whole !== "=") return undefined;
    const inQuery = /[?&;#]$/.test(name.preceding) || previewUnquoted(text, nameEnd + 1).after === "&";
    return inQuery || /session_?id$/i.test(name.text) ? readUnquoted(text, nameEnd + 1) : undefined;
  }
  if (name.secrecy === "likely" && sign === ":" && !quote) return undefined;
  // This quote closes a string that ends with the name, as in `"url": "/a?token=", …`.
  if (/^["'](?:, ?["']|\}|$)/.test(text.slice(at, at + 4))) return undefined;
  const enclosed = readQuoted(text, at) ?? readBracketed(text, at);
  if (!enclosed)
    return (
      findHeaderValue(text, name, at) ??
      (sign === ":"
        ? findValueAfterColon(text, name, at, quote !== undefined)
        : findValueAfterEquals(text, name, at, inSql()))
    );
  if (sign === ":") return enclosed;
  if (text[at] === '"' && text[enclosed.next] === "." && inSql()) return undefined;
  // If more text follows the brackets directly, they are part of the value, as in `{noop}secret`.
  const continues = "[{".includes(text[at] as string) && /[^\s,;&)\]"'\\]/.test(text[enclosed.next] ?? " ");
  const rest = continues ? readUnquoted(text, enclosed.next) : undefined;
  return rest && rest.end > rest.start ? toExtent(at, text[at] === "{" ? rest.next : rest.end) : enclosed;
}

function findValueAfterName(
  text: string,
  name: FoundName,
  nameEnd: number,
  inSql: () => boolean,
): ValueExtent | undefined {
  if (name.secrecy !== "parameter") {
    if (/<(?:\w+:)?$/.test(name.preceding)) return matchExtent(text, ELEMENT, nameEnd);
    const separate = matchExtent(text, SEPARATE_VALUE, nameEnd)?.end;
    if (separate) return readQuoted(text, separate) ?? readBracketed(text, separate) ?? readUnquoted(text, separate);
    const paired = /[[(]b?\\*["']$/.test(name.preceding) ? matchFrom(text, SECOND_OF_PAIR, nameEnd)?.[0] : undefined;
    if (paired) return readQuoted(text, nameEnd + paired.length);
    if (name.preceding.endsWith(' name="') && text[nameEnd + 1] !== ":") return matchExtent(text, FORM_PART, nameEnd);
  }
  return findAssignedValue(text, name, nameEnd, inSql);
}

export const namedValues: MaskingRule = {
  clues: NAME_STEMS,
  find(text, report) {
    let sqlFrom: number | undefined;
    forEachMatch(text, NAME_END, (_, end) => {
      const name = matchFrom(text, NAME_START, end)?.[1] as string;
      const secrecy = classifyName(name);
      if (secrecy === "none") return end;
      const inSql = (): boolean => {
        sqlFrom ??= findSqlStart(text) ?? text.length;
        return sqlFrom < end;
      };
      const value = findValueAfterName(
        text,
        { text: name, secrecy, preceding: textBefore(text, end - name.length, 24) },
        end,
        inSql,
      );
      if (!value) return end;
      const secret = text.slice(value.start, value.end);
      if (!isPlaceholder(secret) && !(isCount(secret) && mayCount(name))) report(value.start, value.end);
      return value.next;
    });
  },
};
