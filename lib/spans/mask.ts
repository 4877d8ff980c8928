import { isUtf8 } from "node:buffer";
import { createHmac } from "node:crypto";
import type { Search } from "../masking/encodings";
import { isCount, isIdOrTimeName, isSecretName, mayCount } from "../masking/names";
import { isReplacement } from "../masking/replacements";
import { isCard } from "../masking/rules/cards";
import { findSecretStarts } from "../masking/rules/commands";
import { findRedisValues, isRedis, startsWithCommand } from "../masking/rules/redis";
import { bindsSecret } from "../masking/rules/sql";
import { findSecrets, holdsSecret, maskText } from "../masking/text";
import { isPlaceholder } from "../masking/values";
import {
  type OtlpAttribute,
  type OtlpResourceSpans,
  type OtlpScopeSpans,
  type OtlpSpan,
  type OtlpValue,
  toUnsigned,
} from "./protobuf";

/**
 * How an attribute's values are masked. The attribute's key decides this.
 * - `id`: never masked.
 * - `secret`: masked whole. `secretOrCount` is the same, but a small number is kept.
 * - `parameter`: a value that is bound to a statement. It is masked whole if that statement binds a secret.
 * - `number`: like `text`, but a value that is all digits is not treated as a card number.
 * - `query`, `statement`, `system`, `text`: searched for secrets.
 */
export type Treatment =
  "id" | "secret" | "secretOrCount" | "parameter" | "number" | "query" | "statement" | "system" | "text";

/** Captures the header's name in a key such as `http.request.header.authorization`. */
const CAPTURED_HEADER = /(?:^|\.)(?:headers?|metadata)\.(.{1,256})$/i;
const CREDENTIAL_HEADER =
  /auth(?!or(?:ity)?$)|cookie|token(?!s)|secret|passw|credential|signature|session|jwt|assertion|csrf|xsrf|(?:^|[-_.]|api|access|app)key$/i;
const ID_HEADER =
  /idempoten|(?:request|correlation|trace|message|operation)[-_]?id$|(?:routing|partition|message)[-_]?key$/i;
/** Matches keys such as `db.query.parameter.0` and `db.postgresql.values`. */
const BOUND_PARAMETER = /^db\.(?:\w+\.)?(?:parameters?|params|values|args|bindings)(?:\.|$)/;
/**
 * Smaller numbers have at most 13 digits. Times in milliseconds do too, so such numbers are not treated as card
 * numbers.
 */
const SMALLEST_CARD = 1e13;
const MAX_CACHED_KEYS = 4096;
const MAX_CACHED_KEY_LENGTH = 256;

interface ClassifiedKey {
  treatment: Treatment;
  masked: string;
}

export const isCardNumber = (number: string): boolean => Number(number) >= SMALLEST_CARD && isCard(number);

export const isGzip = (bytes: Buffer, at: number): boolean => bytes[at] === 0x1f && bytes[at + 1] === 0x8b;

const findInRedis: Search = (text, report) => {
  findRedisValues(text, report);
  findSecrets(text, report);
};

function readNumberAsText(value: OtlpValue): string | undefined {
  if (Object.hasOwn(value, "doubleValue")) return String(value.doubleValue);
  return Object.hasOwn(value, "intValue") && value.intValue
    ? String(BigInt.asIntN(64, toUnsigned(value.intValue)))
    : undefined;
}

/** Replaces secrets with a keyed hash: equal requests still match, and a guess cannot be checked without the key. */
export class Masker {
  readonly #keys = new Map<string, ClassifiedKey>();

  /** `ids` are the attribute keys whose values identify something, and so must not be masked. */
  constructor(
    private readonly key: Uint8Array,
    private readonly ids: ReadonlySet<string>,
  ) {}

  classifyKey(key: string): Treatment {
    if (this.ids.has(key)) return "id";
    if (key === "url.query") return "query";
    if (key === "db.statement" || key === "db.query.text") return "statement";
    if (key === "db.system" || key === "db.system.name") return "system";
    const header = CAPTURED_HEADER.exec(key)?.[1];
    if (header && ID_HEADER.test(header)) return "number";
    if (header && CREDENTIAL_HEADER.test(header)) return "secret";
    if (isSecretName(key)) return mayCount(key) ? "secretOrCount" : "secret";
    if (BOUND_PARAMETER.test(key)) return "parameter";
    return isIdOrTimeName(key) ? "number" : "text";
  }

  text(text: string, search?: Search): string {
    return maskText(text, this.#hash, search);
  }

  /** Masks a span in place. */
  span(span: OtlpSpan): void {
    const { redis, statement } = this.#findDatabaseCall(span.attributes);
    const isStatement = redis && (span.name === statement || startsWithCommand(span.name));
    // Secrets in a name are hashed in lower case, because Zipkin sends names in lower case and the two copies must
    // match.
    span.name = maskText(
      span.name,
      (secret) => this.#hash(secret.toLowerCase()),
      isStatement ? findInRedis : undefined,
    );
    if (span.status?.message) span.status.message = this.text(span.status.message);
    for (const event of span.events) event.name = this.text(event.name);
    for (const holder of [span, ...span.links]) {
      // Each vendor's entry is masked separately, so that the sampler's entry is never masked together with a secret.
      if (holder.traceState && holdsSecret(holder.traceState))
        holder.traceState = holder.traceState.replace(/[^,]+/g, (entry) => this.text(entry));
    }
    for (const { attributes } of [span, ...span.events, ...span.links]) this.#maskAttributes(attributes);
  }

  /** Masks a resource or a scope in place. */
  origin(origin: Partial<OtlpResourceSpans & OtlpScopeSpans>): void {
    const { resource, scope, schemaUrl } = origin;
    if (schemaUrl) origin.schemaUrl = this.text(schemaUrl);
    if (scope?.name) scope.name = this.text(scope.name);
    if (scope?.version) scope.version = this.text(scope.version);
    this.#maskAttributes((resource ?? scope)?.attributes ?? []);
  }

  #findDatabaseCall(attributes: OtlpAttribute[]): { redis: boolean; statement: string } {
    const findText = (treatment: Treatment): string =>
      attributes.find(({ key }) => this.#lookUpKey(key).treatment === treatment)?.value?.stringValue ?? "";
    return { redis: isRedis(findText("system")), statement: findText("statement") };
  }

  #maskAttributes(attributes: OtlpAttribute[]): void {
    const { redis, statement } = this.#findDatabaseCall(attributes);
    let secretIsBound: boolean | undefined;
    for (const attribute of attributes) {
      const { value } = attribute;
      const key = this.#lookUpKey(attribute.key);
      if (key.masked !== attribute.key) attribute.key = key.masked;
      let { treatment } = key;
      if (treatment === "parameter") {
        secretIsBound ??= redis || bindsSecret(statement);
        if (secretIsBound) treatment = "secret";
      }
      if (value && treatment !== "id") this.#maskValue(value, treatment, redis && treatment === "statement");
    }
  }

  #maskValue(value: OtlpValue, treatment: Treatment, redis: boolean): void {
    const whole = treatment === "secret" || treatment === "secretOrCount";
    const isHarmlessCount = (text: string): boolean => treatment === "secretOrCount" && isCount(text);
    const mask = (text: string): string => {
      if (whole) return isPlaceholder(text) || isReplacement(text) || isHarmlessCount(text) ? text : this.#hash(text);
      if (treatment === "query") return this.text(`?${text}`).replace(/^\?/, "");
      return treatment === "number" && /^\d+$/.test(text) ? text : this.text(text, redis ? findInRedis : undefined);
    };
    if (value.stringValue) value.stringValue = mask(value.stringValue);
    if (value.bytesValue?.length) value.bytesValue = this.#maskBytes(Buffer.from(value.bytesValue), mask);

    const number = readNumberAsText(value);
    if (number && (whole ? !isHarmlessCount(number) : treatment !== "number" && isCardNumber(number))) {
      delete value.intValue;
      delete value.doubleValue;
      value.stringValue = this.#hash(number);
    }

    const items = value.arrayValue?.values ?? [];
    if (items.length > 0 && !whole) this.#maskArguments(items);
    for (const item of items) this.#maskValue(item, treatment, redis);
    const entries = value.kvlistValue?.values ?? [];
    if (!whole) {
      if (entries.length > 0) this.#maskAttributes(entries);
      return;
    }
    for (const entry of entries) {
      entry.key = this.text(entry.key);
      if (entry.value) this.#maskValue(entry.value, treatment, false);
    }
  }

  #maskBytes(bytes: Buffer, mask: (text: string) => string): Buffer {
    // Compressed bytes cannot be searched, so they are masked whole.
    if (isGzip(bytes, 0)) return Buffer.from(this.#hash(bytes.toString("latin1")));
    const encoding = isUtf8(bytes) ? "utf8" : "latin1";
    return Buffer.from(mask(bytes.toString(encoding)), encoding);
  }

  #maskArguments(items: OtlpValue[]): void {
    const args = items.map((item) => readNumberAsText(item) ?? item.stringValue ?? "");
    findSecretStarts(args).forEach((start, at) => {
      const argument = args[at] as string;
      if (start !== undefined && !isReplacement(argument.slice(start)))
        items[at] = { stringValue: argument.slice(0, start) + this.#hash(argument.slice(start)) };
    });
  }

  #lookUpKey(key: string): ClassifiedKey {
    let known = this.#keys.get(key);
    if (!known) {
      const treatment = this.classifyKey(key);
      known = { treatment, masked: treatment === "id" ? key : this.text(key) };
      if (this.#keys.size >= MAX_CACHED_KEYS) this.#keys.clear();
      if (key.length <= MAX_CACHED_KEY_LENGTH) this.#keys.set(key, known);
    }
    return known;
  }

  readonly #hash = (secret: string): string =>
    `masked-${createHmac("sha256", this.key).update(secret).digest("hex").slice(0, 16)}`;
}
