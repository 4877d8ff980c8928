// Finds secrets in SQL. Only the values of secret columns are masked, because the other values are the ids that people
// search for.
import { isSecretName, NAME_STEMS } from "../names";
import { REPLACEMENT } from "../replacements";
import { forEachMatch, joinPatterns, type MaskingRule, matchFrom, type ReportSecret } from "../rule";
import { isPlaceholder, readQuoted, type ValueExtent } from "../values";

/** Matches the start of a statement, such as `SELECT … FROM`, `INSERT INTO` or `UPDATE users SET`. */
const STATEMENT =
  /\b(?:select\s[^;]{0,200}?(?:\bfrom\s|[(,])|(?:insert|replace|merge|upsert)\s{1,16}(?:\w{1,10}\s{1,16}){0,2}into\s|insert \S{1,128} ?(?:\(|values)|update\s{1,16}(?:\S{1,128}\s{1,16}){1,3}set\s|delete\s{1,16}from\s|(?:create|alter)\s{1,16}(?:or replace )?(?:user|role|login|table|system|database|server|credential|master|subscription|public)\b|set password (?:for |=)|grant\s[^;]{0,200}?\sto\s|call\s[\w."]{1,128} ?\(|^exec(?:ute)?\s)/i;
/** Matches one token: a masked secret, a comment, an opening quote, a parameter, a word, an operator or punctuation. */
const TOKEN = joinPatterns(
  [
    REPLACEMENT,
    /--[^\n]*|\/\*[^']{0,512}?\*\//,
    /[EN]?\\?'|\\?"|\$\w{0,32}\$/,
    /%(?:\(\w{1,64}\))?s|[:@$]?\w[\w$]*|[=<>!]+|[(),;?]/,
  ],
  "gi",
);
const QUOTED_NAME = /\\?"([^"\n]{0,256})"/y;
const COMPARISON = /^(?:[=<>!]+|i?like|in|as|to|for|default)$/;
const CLAUSE = /^(?:and|or|from|where|on|set|returning|order|group|having|limit|valid|union|join|;)$/;
const SECRET_FUNCTION = /crypt(?:bypassphrase)?$|(?:^|_|add|create)(?:log_?in|sign_?in|authenticate)(?:_user)?$|passw/;
/** An INSERT may leave out its column names. If the table matches this, any string in the row may be a password. */
const SECRET_TABLE = /user|account|login|member|customer|admin|employee|auth|cred|session|token|secret|passw|key/;
const PLAIN_ID = /^[\d\s:.TZ+-]*$|^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** SQLAlchemy and Laravel add the bound values to an error. */
const BOUND_VALUES = /\b(?:parameters|params|bindings): ?([[({][^\n]*)/gi;
const MAX_NESTING = 200;

export const findSqlStart = (text: string): number | undefined => STATEMENT.exec(text)?.index;

/** The positions of the secret columns in a column list, or "any" if the statement has no column list. */
type SqlColumns = Set<number> | "any";

/** One level of nesting: the whole statement, or the text between one pair of parentheses. */
interface SqlNesting {
  /** The index of the current item in this level's comma-separated list. */
  position: number;
  /** The positions at which this level has a secret name. */
  secretPositions: Set<number>;
  /** The whole level is part of a secret value. */
  withinSecret: boolean;
  /** A secret value has begun, and lasts until the next comma or clause. */
  inSecret: boolean;
  /** If this level is a row of values, the positions in it that are secret. */
  columns?: SqlColumns;
  /** The secret positions of the last nested list that had a secret name, as in `(id, password)`. */
  list?: Set<number>;
  /** After VALUES, the secret positions of the rows that follow. */
  rows?: SqlColumns;
}

const newLevel = (withinSecret: boolean, columns?: SqlColumns): SqlNesting => ({
  position: 0,
  secretPositions: new Set(),
  withinSecret,
  inSecret: false,
  columns,
});

/** Reads a statement token by token, and tracks whether a value at the current point is a secret. */
class SqlReader {
  bindsSecret = false;
  #level = newLevel(false);
  readonly #outer: SqlNesting[] = [];
  #previousToken = "";
  #afterSecretName = false;
  /** The table of an INSERT, from the word INTO until its columns or its values begin. */
  #table: string | undefined;
  /** The last string. It turns out to be a secret if it is compared with a secret name, as in `'x' = password`. */
  #previousString: ValueExtent | undefined;

  constructor(
    private readonly text: string,
    private readonly report: ReportSecret,
  ) {}

  /** Reads one token, and returns the position from which to search for the next. */
  take(token: string, start: number): number {
    const { text } = this;
    const end = start + token.length;
    if (/^(?:--|\/\*)/.test(token) || (token[0] === ":" && text[start - 1] === ":")) return end;
    if (this.#afterSecretName && (COMPARISON.test(token) || /['($]$/.test(token))) this.#level.inSecret = true;
    if (token.endsWith("'"))
      return this.#readString(readQuoted(text, end - token.replace(/^[en]/, "").length) as ValueExtent);
    if (token.endsWith('"')) return this.#readDoubleQuoted(start) ?? end;
    if (/^\$\w*\$$/.test(token) && this.#isSecret) {
      const close = text.indexOf(text.slice(start, end), end);
      const last = close < 0 ? text.length : close;
      return this.#readString({ start: end, end: last, next: last + token.length });
    }
    if (this.#outer.length > MAX_NESTING) return this.#reportValue({ start, end: text.length, next: text.length });
    if (this.#isSecret && /^[:@$?%]/.test(token)) this.bindsSecret = true;
    // Oracle takes a password without quotes.
    const isBare = this.#previousToken === "by" && /^\w/.test(token) && !/^(?:password|values|random)$/.test(token);
    const isNumber = /^\d/.test(token) && this.#level.columns !== "any";
    if (this.#isSecret && (isBare || isNumber)) this.#reportValue({ start, end, next: end });
    this.#readWord(REPLACEMENT.test(token) ? "?" : token);
    return end;
  }

  get #isSecret(): boolean {
    const { withinSecret, inSecret, columns, position } = this.#level;
    return withinSecret || inSecret || columns === "any" || columns?.has(position) === true;
  }

  #reportValue({ start, end, next }: ValueExtent): number {
    if (!isPlaceholder(this.text.slice(start, end))) this.report(start, end);
    return next;
  }

  #readString(value: ValueExtent): number {
    const content = this.text.slice(value.start, value.end);
    const isSecret = this.#isSecret && !(this.#level.columns === "any" && PLAIN_ID.test(content));
    // A string may be a name too, as in `data->>'password' = …` or `('api_key', …)`.
    this.#afterSecretName = !isSecret && /^[\w.-]{1,64}$/.test(content) && isSecretName(content);
    this.#previousString = value;
    this.#previousToken = "'";
    return isSecret ? this.#reportValue(value) : value.next;
  }

  /** Text in double quotes is a name in standard SQL, and a string in MySQL. */
  #readDoubleQuoted(start: number): number | undefined {
    const quoted = matchFrom(this.text, QUOTED_NAME, start);
    if (!quoted) return undefined;
    const end = start + quoted[0].length;
    if (this.#isSecret && this.text[start - 1] !== "." && this.text[end] !== ".")
      return this.#readString(readQuoted(this.text, start) as ValueExtent);
    this.#readWord(`"${quoted[1]?.toLowerCase()}`);
    return end;
  }

  #readWord(token: string): void {
    const level = this.#level;
    const afterSecretName = this.#afterSecretName;
    this.#afterSecretName = false;
    const table = this.#table;
    this.#table = token === "into" ? "" : undefined;
    if (table !== undefined && /^["\w]/.test(token) && !/^(?:values?|select|set)$/.test(token)) this.#table = token;
    else if (token === "(") {
      this.#outer.push(level);
      this.#level = newLevel(
        this.#isSecret || (table === undefined && SECRET_FUNCTION.test(this.#previousToken)),
        level.rows,
      );
    } else if (token === ")") {
      this.#level = this.#outer.pop() ?? level;
      if (level.secretPositions.size > 0) this.#level.list = level.secretPositions;
      this.#afterSecretName = level.secretPositions.size > 0;
    } else if (token === ",") {
      level.position++;
      level.inSecret = afterSecretName && this.#previousToken === "'";
    } else if (/^values?$/.test(token) && !level.inSecret) {
      level.rows = level.list ?? (SECRET_TABLE.test(table ?? "") ? "any" : undefined);
    } else if (token === "select") Object.assign(level, { columns: level.list, position: 0 });
    else if (CLAUSE.test(token)) {
      Object.assign(level, { inSecret: false, rows: undefined, list: undefined });
      if (token !== "and" && token !== "or") level.columns = undefined;
    } else if (token === "identified") level.inSecret = true;
    else if (/^exec(?:ute)?$/.test(this.#previousToken) && SECRET_FUNCTION.test(token)) level.withinSecret = true;
    else if (isSecretName(token)) this.#noteSecretName();
    if (!COMPARISON.test(token)) this.#previousString = undefined;
    this.#previousToken = token;
  }

  #noteSecretName(): void {
    this.#level.secretPositions.add(this.#level.position);
    this.#afterSecretName = true;
    if (this.#previousString && COMPARISON.test(this.#previousToken)) this.#reportValue(this.#previousString);
  }
}

const SECRET_CLUE = new RegExp(String.raw`(?:${NAME_STEMS.join("|")})[\w$]{0,64}`, "gi");
const WORD_BEFORE = /(?<=([\w$]{0,128}))/y;
const UNNAMED_SECRET = /identified|crypt|(?:log|sign)_?in|authenticate|passw|into\s{1,16}\S{1,128}\s{1,16}values/i;

/** Most statements name nothing secret, and need not be read token by token. */
function mayHoldSecret(text: string): boolean {
  let hasSecretName = false;
  forEachMatch(text, SECRET_CLUE, (_, end) => {
    hasSecretName = isSecretName(matchFrom(text, WORD_BEFORE, end)?.[1] as string);
    return hasSecretName ? text.length : end;
  });
  return hasSecretName || UNNAMED_SECRET.test(text);
}

function readStatement(text: string, report: ReportSecret): SqlReader | undefined {
  const from = mayHoldSecret(text) ? findSqlStart(text) : undefined;
  if (from === undefined) return undefined;
  const reader = new SqlReader(text, report);
  forEachMatch(text, TOKEN, ({ 0: token, index }) => (index < from ? from : reader.take(token.toLowerCase(), index)));
  return reader;
}

/** Whether one of the statement's parameters is a secret. */
export const bindsSecret = (statement: string): boolean => readStatement(statement, () => {})?.bindsSecret === true;

export const sql: MaskingRule = {
  clues: [...NAME_STEMS, "identified", "crypt", "login", "log_in", "signin", "into "],
  find(text, report) {
    if (readStatement(text, report)?.bindsSecret)
      forEachMatch(text, BOUND_VALUES, ({ 1: values = "" }, end) => report(end - values.length, end));
  },
};
