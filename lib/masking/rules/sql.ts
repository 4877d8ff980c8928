// Only the values of secret columns are masked in SQL, as the other values are the ids that people search for.
import { isSecretName, NAME_STEMS } from "../names";
import { REPLACEMENT } from "../replacements";
import { eachMatch, joinPatterns, type MaskingRule, matchFrom, type ReportSecret } from "../rule";
import { isPlaceholder, quotedAt, type ValueExtent } from "../values";

const STATEMENT =
  /\b(?:select\s[^;]{0,200}?(?:\bfrom\s|[(,])|(?:insert|replace|merge|upsert)\s{1,16}(?:\w{1,10}\s{1,16}){0,2}into\s|insert \S{1,128} ?(?:\(|values)|update\s{1,16}(?:\S{1,128}\s{1,16}){1,3}set\s|delete\s{1,16}from\s|(?:create|alter)\s{1,16}(?:or replace )?(?:user|role|login|table|system|database|server|credential|master|subscription|public)\b|set password (?:for |=)|grant\s[^;]{0,200}?\sto\s|call\s[\w."]{1,128} ?\(|^exec(?:ute)?\s)/i;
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
/** An INSERT may leave out its columns. Into these tables, any of its strings may then be a password. */
const SECRET_TABLE = /user|account|login|member|customer|admin|employee|auth|cred|session|token|secret|passw|key/;
const PLAIN_ID = /^[\d\s:.TZ+-]*$|^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** SQLAlchemy and Laravel add the bound values to an error. */
const BOUND_VALUES = /\b(?:parameters|params|bindings): ?([[({][^\n]*)/gi;
const MOST_NESTED = 200;

export const sqlStart = (text: string): number | undefined => STATEMENT.exec(text)?.index;

/** The positions of the secret columns in a list, or "any" if there is no list. */
type SqlColumns = Set<number> | "any";

/** The statement, or what is between one pair of parentheses in it. */
interface SqlNesting {
  position: number;
  /** The positions at which it names a secret. */
  named: Set<number>;
  /** The whole level is part of a secret value. */
  withinSecret: boolean;
  /** A secret value has begun, and lasts until the next comma or clause. */
  inSecret: boolean;
  /** What its own positions mean, if it is a row. */
  columns?: SqlColumns;
  /** The last list in it that named a secret, and the columns of the rows that are now being listed in it. */
  list?: Set<number>;
  rows?: SqlColumns;
}

const newLevel = (withinSecret: boolean, columns?: SqlColumns): SqlNesting => ({
  position: 0,
  named: new Set(),
  withinSecret,
  inSecret: false,
  columns,
});

/** Follows a statement token by token, and knows whether a value at this point is a secret. */
class SqlReader {
  bindsSecret = false;
  #level = newLevel(false);
  readonly #outer: SqlNesting[] = [];
  #last = "";
  #afterSecretName = false;
  /** The table of an INSERT, from the word INTO until its columns or its values begin. */
  #table: string | undefined;
  /** A string that is a secret if a secret's name follows, as in `'x' = password`. */
  #pending: ValueExtent | undefined;

  constructor(
    private readonly text: string,
    private readonly report: ReportSecret,
  ) {}

  /** Gives the position of the next token. */
  take(token: string, start: number): number {
    const { text } = this;
    const end = start + token.length;
    if (/^(?:--|\/\*)/.test(token) || (token[0] === ":" && text[start - 1] === ":")) return end;
    if (this.#afterSecretName && (COMPARISON.test(token) || /['($]$/.test(token))) this.#level.inSecret = true;
    if (token.endsWith("'"))
      return this.#string(quotedAt(text, end - token.replace(/^[en]/, "").length) as ValueExtent);
    if (token.endsWith('"')) return this.#doubleQuoted(start) ?? end;
    if (/^\$\w*\$$/.test(token) && this.#isSecret) {
      const close = text.indexOf(text.slice(start, end), end);
      const last = close < 0 ? text.length : close;
      return this.#string({ start: end, end: last, next: last + token.length });
    }
    if (this.#outer.length > MOST_NESTED) return this.#hide({ start, end: text.length, next: text.length });
    if (this.#isSecret && /^[:@$?%]/.test(token)) this.bindsSecret = true;
    // Oracle takes a password without quotes.
    const isBare = this.#last === "by" && /^\w/.test(token) && !/^(?:password|values|random)$/.test(token);
    const isNumber = /^\d/.test(token) && this.#level.columns !== "any";
    if (this.#isSecret && (isBare || isNumber)) this.#hide({ start, end, next: end });
    this.#word(REPLACEMENT.test(token) ? "?" : token);
    return end;
  }

  get #isSecret(): boolean {
    const { withinSecret, inSecret, columns, position } = this.#level;
    return withinSecret || inSecret || columns === "any" || columns?.has(position) === true;
  }

  #hide({ start, end, next }: ValueExtent): number {
    if (!isPlaceholder(this.text.slice(start, end))) this.report(start, end);
    return next;
  }

  #string(value: ValueExtent): number {
    const content = this.text.slice(value.start, value.end);
    const isSecret = this.#isSecret && !(this.#level.columns === "any" && PLAIN_ID.test(content));
    // A string may be a name too, as in `data->>'password' = …` or `('api_key', …)`.
    this.#afterSecretName = !isSecret && /^[\w.-]{1,64}$/.test(content) && isSecretName(content);
    this.#pending = value;
    this.#last = "'";
    return isSecret ? this.#hide(value) : value.next;
  }

  /** It is a name in standard SQL, and a string in MySQL. */
  #doubleQuoted(start: number): number | undefined {
    const quoted = matchFrom(this.text, QUOTED_NAME, start);
    if (!quoted) return undefined;
    const end = start + quoted[0].length;
    if (this.#isSecret && this.text[start - 1] !== "." && this.text[end] !== ".")
      return this.#string(quotedAt(this.text, start) as ValueExtent);
    this.#word(`"${quoted[1]?.toLowerCase()}`);
    return end;
  }

  #word(token: string): void {
    const level = this.#level;
    const afterSecretName = this.#afterSecretName;
    this.#afterSecretName = false;
    const table = this.#table;
    this.#table = token === "into" ? "" : undefined;
    if (table !== undefined && /^["\w]/.test(token) && !/^(?:values?|select|set)$/.test(token)) this.#table = token;
    else if (token === "(") {
      this.#outer.push(level);
      this.#level = newLevel(this.#isSecret || (table === undefined && SECRET_FUNCTION.test(this.#last)), level.rows);
    } else if (token === ")") {
      this.#level = this.#outer.pop() ?? level;
      if (level.named.size > 0) this.#level.list = level.named;
      this.#afterSecretName = level.named.size > 0;
    } else if (token === ",") {
      level.position++;
      level.inSecret = afterSecretName && this.#last === "'";
    } else if (/^values?$/.test(token) && !level.inSecret) {
      level.rows = level.list ?? (SECRET_TABLE.test(table ?? "") ? "any" : undefined);
    } else if (token === "select") Object.assign(level, { columns: level.list, position: 0 });
    else if (CLAUSE.test(token)) {
      Object.assign(level, { inSecret: false, rows: undefined, list: undefined });
      if (token !== "and" && token !== "or") level.columns = undefined;
    } else if (token === "identified") level.inSecret = true;
    else if (/^exec(?:ute)?$/.test(this.#last) && SECRET_FUNCTION.test(token)) level.withinSecret = true;
    else if (isSecretName(token)) this.#secretName();
    if (!COMPARISON.test(token)) this.#pending = undefined;
    this.#last = token;
  }

  #secretName(): void {
    this.#level.named.add(this.#level.position);
    this.#afterSecretName = true;
    if (this.#pending && COMPARISON.test(this.#last)) this.#hide(this.#pending);
  }
}

const SECRET_CLUE = new RegExp(String.raw`(?:${NAME_STEMS.join("|")})[\w$]{0,64}`, "gi");
const WORD_BEFORE = /(?<=([\w$]{0,128}))/y;
const UNNAMED_SECRET = /identified|crypt|(?:log|sign)_?in|authenticate|passw|into\s{1,16}\S{1,128}\s{1,16}values/i;

/** Most statements name nothing secret, and need not be read token by token. */
function mayHoldSecret(text: string): boolean {
  let named = false;
  eachMatch(text, SECRET_CLUE, (_, end) => {
    named = isSecretName(matchFrom(text, WORD_BEFORE, end)?.[1] as string);
    return named ? text.length : end;
  });
  return named || UNNAMED_SECRET.test(text);
}

function read(text: string, report: ReportSecret): SqlReader | undefined {
  const from = mayHoldSecret(text) ? sqlStart(text) : undefined;
  if (from === undefined) return undefined;
  const reader = new SqlReader(text, report);
  eachMatch(text, TOKEN, ({ 0: token, index }) => (index < from ? from : reader.take(token.toLowerCase(), index)));
  return reader;
}

/** Whether one of the statement's parameters is a secret. */
export const bindsSecret = (statement: string): boolean => read(statement, () => {})?.bindsSecret === true;

export const sql: MaskingRule = {
  clues: [...NAME_STEMS, "identified", "crypt", "login", "log_in", "signin", "into "],
  find(text, report) {
    if (read(text, report)?.bindsSecret)
      eachMatch(text, BOUND_VALUES, ({ 1: values = "" }, end) => report(end - values.length, end));
  },
};
