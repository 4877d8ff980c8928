import { createHmac } from "node:crypto";
import type { OtlpAttribute, OtlpSpan, OtlpValue } from "./protobuf";

/** How an attribute's values are treated, going by its key. */
export type Treatment = "id" | "credential" | "query" | "statement" | "system" | "text";

const CAPTURED_HEADER = /(?:^|\.)(?:headers?|metadata)\.(.+)$/i;
const CREDENTIAL_HEADER =
  /auth(?!or(?:ity)?$)|cookie|token|secret|passw|credential|signature|session|jwt|assertion|csrf|xsrf|(?:^|[-_.]|api|access|app)key$/i;
const ID_HEADER = /idempoten|(?:request|correlation|trace|message|operation)[-_]?id$/i;
const CREDENTIAL_KEY =
  /(?:^|[._-])(?:password|passwd|secret|authorization|api[_-]?key|(?:access|auth|refresh)[_-]?token)$/i;

// Every quantifier is bounded or follows a literal, so that matching stays linear in the text.
const USER_INFO = /(:\/\/)([^\s/?#"<>]{1,2048})(?=@)/g;
const SECRET_ENDINGS =
  "token|secret|password|passwd|credentials?|signature|assertion|session_?id|" +
  "(?:api|access|app|auth|private|secret|subscription|account)[_-]?key(?:_?id)?";
// Too common in ordinary text to be masked unless they stand in a query or a connection string.
const SECRET_WORDS = "key|sig|code|auth|authorization|jwt|pwd|pass|session|sid|ticket";
const CREDENTIAL_PARAMETER = new RegExp(
  `((?:(?:^|[?&;# ])(?!idempoten)[\\w.%[\\]-]{0,40}(?:${SECRET_ENDINGS})(?:\\]|%5D)?|[?&;#](?:${SECRET_WORDS}))=)([^\\s&;#"<>]+)`,
  "gi",
);

const REDIS = /^(?:redis|valkey)$/i;
// The first argument of most commands is a key, which is an id. For these it is a value.
const REDIS_STATEMENT = /^(\s*(?:(?:auth|echo|ping|hello)\s+|\S+\s+\S+\s+))(\S.*)$/is;

/** Replaces the passwords in URLs, and the values of parameters that are named like credentials. */
export function withoutCredentials(text: string, replace: (secret: string) => string): string {
  const mask = (_: string, kept: string, secret: string): string => kept + replace(secret);
  return /[=@]/.test(text) ? text.replace(USER_INFO, mask).replace(CREDENTIAL_PARAMETER, mask) : text;
}

export const isRedis = (system: string): boolean => REDIS.test(system);

/** Replaces credentials with a keyed hash: equal requests still match, and a guess cannot be checked without the key. */
export class Masker {
  /** `ids` are the attribute keys that identify something, and so must be kept as they are. */
  constructor(
    private readonly key: Uint8Array,
    private readonly ids: ReadonlySet<string>,
  ) {}

  treatmentOf(key: string): Treatment {
    if (this.ids.has(key)) return "id";
    if (key === "url.query") return "query";
    if (key === "db.statement" || key === "db.query.text") return "statement";
    if (key === "db.system" || key === "db.system.name") return "system";
    const header = CAPTURED_HEADER.exec(key)?.[1];
    const secret = header ? CREDENTIAL_HEADER.test(header) && !ID_HEADER.test(header) : CREDENTIAL_KEY.test(key);
    return secret ? "credential" : "text";
  }

  holdsCredential(text: string): boolean {
    return text.search(USER_INFO) >= 0 || text.search(CREDENTIAL_PARAMETER) >= 0;
  }

  /** URLs turn up in names and error messages too, so all text goes through this. */
  text(text: string): string {
    return withoutCredentials(text, (secret) => this.#token(secret));
  }

  span(span: OtlpSpan): void {
    span.name = this.text(span.name);
    if (span.status?.message) span.status.message = this.text(span.status.message);
    for (const event of span.events) event.name = this.text(event.name);
    for (const { attributes } of [span, ...span.events, ...span.links]) this.attributes(attributes);
  }

  attributes(attributes: OtlpAttribute[]): void {
    const treatments = attributes.map(({ key }) => this.treatmentOf(key));
    const redis = attributes.some(({ value }, at) => treatments[at] === "system" && isRedis(value?.stringValue ?? ""));
    attributes.forEach(({ value }, at) => {
      const treatment = treatments[at];
      if (!value || treatment === "id") return;
      if (treatment === "credential") this.#value(value, (text) => this.#token(text), true);
      else if (treatment === "query") this.#value(value, (text) => this.text(`?${text}`).slice(1), false);
      else if (treatment === "statement" && redis) this.#value(value, (text) => this.#redisStatement(text), true);
      else this.#value(value, (text) => this.text(text), false);
    });
  }

  #value(value: OtlpValue, mask: (text: string) => string, bytesToo: boolean): void {
    if (value.stringValue) value.stringValue = mask(value.stringValue);
    if (bytesToo && value.bytesValue?.length) {
      value.bytesValue = Buffer.from(mask(Buffer.from(value.bytesValue).toString("latin1")), "latin1");
    }
    for (const item of value.arrayValue?.values ?? []) this.#value(item, mask, bytesToo);
    if (!value.kvlistValue) return;
    if (!bytesToo) this.attributes(value.kvlistValue.values);
    else for (const item of value.kvlistValue.values) this.#value(item.value ?? {}, mask, true);
  }

  #redisStatement(statement: string): string {
    const [, kept, values] = REDIS_STATEMENT.exec(statement) ?? [];
    return kept && values ? this.text(kept) + this.#token(values) : this.text(statement);
  }

  #token(secret: string): string {
    return `masked-${createHmac("sha256", this.key).update(secret).digest("hex").slice(0, 16)}`;
  }
}
