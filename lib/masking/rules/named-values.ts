// A value after its name: in a query, a form, a connection string, JSON, YAML, XML, a header or a printed object.
import { classifyName, isCount, mayCount, NAME_STEMS, type Secrecy } from "../names";
import { before, eachMatch, type MaskingRule, matchFrom } from "../rule";
import { bareAt, bracketedAt, isPlaceholder, previewAt, quotedAt, type ValueExtent } from "../values";
import { sqlStart } from "./sql";

const NAME_END = new RegExp(
  String.raw`(?:${NAME_STEMS.join("|")})[\w.[\]-]{0,40}(?=["'\x60\\>]|[ \t]{0,16}[=:]| [\w:]{1,20}=")`,
  "gi",
);
/** The word before "key" is part of the name, as in "API key". */
const NAME_START = /(?<=((?:\w{1,20} (?=key\b))?[\w.[\]-]{0,80}))/iy;

const ASSIGNMENT = /(?:(\\{0,15}["'`]\]?)\s{0,16}|[ \t]{0,16})(=>|:=|={1,3}(?= )|=|:(?!:))/y;
const SPACES = /[ \t]{0,64}/y;
const WHITESPACE = /\s{0,64}/y;
/** `{"name": "password", "value": …}`, `<add key="password" value=…>`, and Spring's validation errors. */
const SEPARATE_VALUE = /\\{0,15}["'](?:,?\s{0,64}\\{0,15}["']?value\\{0,15}["']? ?[:=] ?|: rejected value )/iy;
/** `["password", …]`, as a list of headers or of form fields has. */
const SECOND_OF_PAIR = /\\{0,15}["'], ?(?=b?\\{0,15}(["'])(?:(?!\1).){1,4096}\1[\])])/y;
const FORM_PART = /"\r?\n\r?\n([^\r\n]*)/y;
const ELEMENT = /(?: [^<>]{0,256})?>(<!\[CDATA\[[^<]*|[^<]*)(?=<\/|$)/y;

const SCHEME = /(?:bearer|basic|token|bot|negotiate|ntlm|api-?key|key|splunk|ssws|dpop)[ +]/iy;
const OWN_SCHEME = /[A-Za-z][\w-]{1,30} (?=[\w.~+/:-]{0,64}[\d=]|\[secret\])/y;
const LIST_OF_PAIRS = /[\w.-]{1,64}=(?![=\s]|$)(?:[^\r\n"'\\]|(?<==)\\?"[^"\r\n]{0,512}"){1,8192}/y;
const END_OF_SETTING = /[^\r\n]{0,256}?(?=;\s?(?:[\w .]{1,40}=|["'](?:[\s,)}\]]|$)|$))/y;
const REST_OF_LINE = /[^\r\n]*/y;

const WORD = /^(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})[.!]?$/;
const ERROR_CODE =
  /^(?:[1-5]\d\d|E[A-Z_]{2,14}|[A-Z]+_(?:EXCEEDED|EXHAUSTED|DENIED|FOUND|ARGUMENT)|[a-z]+_(?:grant|token|client|request)|[\w.$]*(?:Error|Exception)|i\/o|https?:\/\/[^@]*|[\w.-]+:)\.?$/;
const ERROR_WORDS =
  /(?:[\w']{1,20} ){0,3}(?:no|not|yes|is|was|are|has|must|should|may|can(?:not|'t)?|could|does|too|bad|wrong|weak|empty|blank|missing|invalid|incorrect|unknown|unable|unavailable|forbidden|error|failure|mismatch|timeout|reset|dial|deadlock|pipe|limit|hang|open|get|post|put|(?:requir|expir|fail|refus|deni|exceed|cancell?|tim|clos|reject|revok|malform|unauthori[sz]|unexpect|expect|lock|chang|updat)ed)\b(?![-_@#$%&*+=/])/iy;

/** Errors are written as "cannot get token: connection refused", and what follows the colon decides their class. */
function isProse(text: string, start: number, secrecy: Secrecy): boolean {
  const { word, after } = previewAt(text, start);
  if (ERROR_CODE.test(word)) return secrecy !== "password" || !/^\d+$/.test(word) || after === " ";
  if (!WORD.test(word)) return false;
  if (secrecy !== "password" && (word.length < 8 || after === " ")) return true;
  return matchFrom(text, ERROR_WORDS, start) !== null;
}

interface FoundName {
  text: string;
  secrecy: Secrecy;
  /** The few characters that come before it. */
  lead: string;
}

const runTo = (start: number, end: number): ValueExtent => ({ start, end, next: end });

function matchedAt(text: string, pattern: RegExp, at: number): ValueExtent | undefined {
  const match = matchFrom(text, pattern, at);
  const end = at + (match?.[0].length ?? 0);
  return match ? runTo(match[1] === undefined ? at : end - match[1].length, end) : undefined;
}

/** The scheme of an Authorization header is kept. A cookie, or a signature in several parts, takes the whole line. */
function headerValue(text: string, name: FoundName, at: number): ValueExtent | undefined {
  if (/cookies?$/i.test(name.text)) return matchedAt(text, LIST_OF_PAIRS, at);
  const isAuthorization = /authori[sz]ation$/i.test(name.text);
  const scheme = matchedAt(text, SCHEME, at) ?? (isAuthorization ? matchedAt(text, OWN_SCHEME, at) : undefined);
  if (!scheme) return undefined;
  if (matchFrom(text, ERROR_WORDS, at) && isProse(text, scheme.end, "token")) return runTo(at, at);
  return quotedAt(text, scheme.end) ?? matchedAt(text, LIST_OF_PAIRS, scheme.end) ?? bareAt(text, scheme.end);
}

function afterColon(text: string, name: FoundName, at: number, quotedName: boolean): ValueExtent | undefined {
  // These are parts of a path, of a host and port, or of a key such as `app:token:7`.
  if (!quotedName && /(?:\S\/|^\/|\w:)$/.test(name.lead)) return undefined;
  if (quotedName && /\d/.test(text[at] ?? "")) return bareAt(text, at);
  if (text[at - 1] === ":" && !quotedName) {
    const { word } = previewAt(text, at);
    // Go prints a struct as `{User:ann Password:secret}`, but `password:reset` names a queue or a task.
    if (/^[A-Z]/.test(name.text) && /[{ ]$/.test(name.lead))
      return isProse(text, at, "password") ? undefined : bareAt(text, at);
    const isShort = name.secrecy !== "password" && (word.length < 12 || /^\d{1,5}\b/.test(word));
    return isShort || /^[a-z]{1,15}(?:[-_.:][a-z]{1,15}){0,4}$/.test(word) ? undefined : bareAt(text, at);
  }
  // A sentence has "token" or "API key", but not `x-api-key`.
  if (isProse(text, at, /[-_]|[a-z][A-Z]/.test(name.text) ? "password" : name.secrecy)) return undefined;
  // In YAML, a value with spaces needs no quotes.
  return name.secrecy === "password" && /\n *$/.test(name.lead) ? matchedAt(text, REST_OF_LINE, at) : bareAt(text, at);
}

function afterEquals(text: string, name: FoundName, at: number, inSql: boolean): ValueExtent | undefined {
  // The spaces in a connection string's password are part of it.
  const inSettings = /;[\w ]*$/.test(name.lead);
  if (name.secrecy === "password" && (inSettings || name.lead === "") && !inSql) {
    const isLast = inSettings && /^[\w ]{1,40}=[^;=]{0,256};/.test(text);
    const setting = matchedAt(text, END_OF_SETTING, at) ?? (isLast ? matchedAt(text, REST_OF_LINE, at) : undefined);
    if (setting) return setting;
  }
  const { word } = previewAt(text, at);
  const spaced = /\s/.test(text[at - 1] as string);
  // With nothing after the "=", the next setting follows.
  if (spaced && text[at - 2] === "=" && !/\s/.test(text[at - 3] as string) && /^\w+=./.test(word)) return undefined;
  // A stack trace quotes source code, and SQL compares a column with parameters and other columns.
  if (spaced && /^(?:await$|new$|self\.|this\.|[a-z_][\w.]*[([])/.test(word)) return undefined;
  return inSql && (spaced || /^(?:[:@]\w|\?|\$\d|\w+\(|\w+\.\W?[a-z_]+\W*$)/i.test(word))
    ? undefined
    : bareAt(text, at);
}

function assignedValue(text: string, name: FoundName, nameEnd: number, inSql: () => boolean): ValueExtent | undefined {
  const assignment = matchFrom(text, ASSIGNMENT, nameEnd);
  if (!assignment) return undefined;
  const [whole, quote, sign] = assignment;
  const at = (matchedAt(text, quote ? WHITESPACE : SPACES, nameEnd + whole.length) as ValueExtent).end;
  if (name.secrecy === "parameter") {
    if (whole !== "=") return undefined;
    const inQuery = /[?&;#]$/.test(name.lead) || previewAt(text, nameEnd + 1).after === "&";
    return inQuery || /session_?id$/i.test(name.text) ? bareAt(text, nameEnd + 1) : undefined;
  }
  if (name.secrecy === "likely" && sign === ":" && !quote) return undefined;
  // This quote closes a string that ends with the name, as in `"url": "/a?token=", …`.
  if (/^["'](?:, ?["']|\}|$)/.test(text.slice(at, at + 4))) return undefined;
  const enclosed = quotedAt(text, at) ?? bracketedAt(text, at);
  if (!enclosed)
    return (
      headerValue(text, name, at) ??
      (sign === ":" ? afterColon(text, name, at, quote !== undefined) : afterEquals(text, name, at, inSql()))
    );
  if (sign === ":") return enclosed;
  if (text[at] === '"' && text[enclosed.next] === "." && inSql()) return undefined;
  // The brackets were part of the value, as in `{noop}secret`.
  const goesOn = "[{".includes(text[at] as string) && /[^\s,;&)\]"'\\]/.test(text[enclosed.next] ?? " ");
  const rest = goesOn ? bareAt(text, enclosed.next) : undefined;
  return rest && rest.end > rest.start ? runTo(at, text[at] === "{" ? rest.next : rest.end) : enclosed;
}

function valueAfter(text: string, name: FoundName, nameEnd: number, inSql: () => boolean): ValueExtent | undefined {
  if (name.secrecy !== "parameter") {
    if (/<(?:\w+:)?$/.test(name.lead)) return matchedAt(text, ELEMENT, nameEnd);
    const separate = matchedAt(text, SEPARATE_VALUE, nameEnd)?.end;
    if (separate) return quotedAt(text, separate) ?? bracketedAt(text, separate) ?? bareAt(text, separate);
    const paired = /[[(]b?\\*["']$/.test(name.lead) ? matchFrom(text, SECOND_OF_PAIR, nameEnd)?.[0] : undefined;
    if (paired) return quotedAt(text, nameEnd + paired.length);
    if (name.lead.endsWith(' name="') && text[nameEnd + 1] !== ":") return matchedAt(text, FORM_PART, nameEnd);
  }
  return assignedValue(text, name, nameEnd, inSql);
}

export const namedValues: MaskingRule = {
  clues: NAME_STEMS,
  find(text, report) {
    let sqlFrom: number | undefined;
    eachMatch(text, NAME_END, (_, end) => {
      const name = matchFrom(text, NAME_START, end)?.[1] as string;
      const secrecy = classifyName(name);
      if (secrecy === "none") return end;
      const inSql = (): boolean => {
        sqlFrom ??= sqlStart(text) ?? text.length;
        return sqlFrom < end;
      };
      const value = valueAfter(text, { text: name, secrecy, lead: before(text, end - name.length, 24) }, end, inSql);
      if (!value) return end;
      const secret = text.slice(value.start, value.end);
      if (!isPlaceholder(secret) && !(isCount(secret) && mayCount(name))) report(value.start, value.end);
      return value.next;
    });
  },
};
