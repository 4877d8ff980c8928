import { isUtf8 } from "node:buffer";
import { createHmac } from "node:crypto";
import type { Search } from "../masking/encodings";
import { isCount, isSecretName, mayCount, namesNumber } from "../masking/names";
import { isReplacement } from "../masking/replacements";
import { isCard } from "../masking/rules/cards";
import { secretStarts } from "../masking/rules/commands";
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
 * How an attribute's values are treated, going by its key.
 * - `id`: never masked.
 * - `secret`: masked whole. `secretOrCount` is the same, but a small number is kept.
 * - `parameter`: bound to a statement, and masked whole if that statement binds a secret.
 * - `number`: like `text`, but a value that is all digits is not taken for a card.
 * - `query`, `statement`, `system`, `text`: searched for secrets.
 */
export type Treatment =
  "id" | "secret" | "secretOrCount" | "parameter" | "number" | "query" | "statement" | "system" | "text";

const CAPTURED_HEADER = /(?:^|\.)(?:headers?|metadata)\.(.{1,256})$/i;
const CREDENTIAL_HEADER =
  /auth(?!or(?:ity)?$)|cookie|token(?!s)|secret|passw|credential|signature|session|jwt|assertion|csrf|xsrf|(?:^|[-_.]|api|access|app)key$/i;
const ID_HEADER =
  /idempoten|(?:request|correlation|trace|message|operation)[-_]?id$|(?:routing|partition|message)[-_]?key$/i;
const BOUND_PARAMETER = /^db\.(?:\w+\.)?(?:parameters?|params|values|args|bindings)(?:\.|$)/;
/** Smaller numbers have at most 13 digits, as times in milliseconds do. */
const SMALLEST_CARD = 1e13;
const MOST_KEYS = 4096;
const LONGEST_KEY = 256;

interface Key {
  treatment: Treatment;
  masked: string;
}

export const isCardNumber = (number: string): boolean => Number(number) >= SMALLEST_CARD && isCard(number);

export const isGzip = (bytes: Buffer, at: number): boolean => bytes[at] === 0x1f && bytes[at + 1] === 0x8b;

const findInRedis: Search = (text, report) => {
  findRedisValues(text, report);
  findSecrets(text, report);
};

function numberIn(value: OtlpValue): string | undefined {
  if (Object.hasOwn(value, "doubleValue")) return String(value.doubleValue);
  return Object.hasOwn(value, "intValue") && value.intValue
    ? String(BigInt.asIntN(64, toUnsigned(value.intValue)))
    : undefined;
}

/** Replaces secrets with a keyed hash: equal requests still match, and a guess cannot be checked without the key. */
export class Masker {
  readonly #keys = new Map<string, Key>();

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
    if (header && ID_HEADER.test(header)) return "number";
    if (header && CREDENTIAL_HEADER.test(header)) return "secret";
    if (isSecretName(key)) return mayCount(key) ? "secretOrCount" : "secret";
    if (BOUND_PARAMETER.test(key)) return "parameter";
    return namesNumber(key) ? "number" : "text";
  }

  text(text: string, search?: Search): string {
    return maskText(text, this.#hash, search);
  }

  span(span: OtlpSpan): void {
    const { redis, statement } = this.#databaseOf(span.attributes);
    const isStatement = redis && (span.name === statement || startsWithCommand(span.name));
    // Names are compared in lower case, because Zipkin sends them so.
    span.name = maskText(
      span.name,
      (secret) => this.#hash(secret.toLowerCase()),
      isStatement ? findInRedis : undefined,
    );
    if (span.status?.message) span.status.message = this.text(span.status.message);
    for (const event of span.events) event.name = this.text(event.name);
    for (const holder of [span, ...span.links]) {
      // Each vendor's entry is masked by itself, so that the sampler's is never lost with another.
      if (holder.traceState && holdsSecret(holder.traceState))
        holder.traceState = holder.traceState.replace(/[^,]+/g, (entry) => this.text(entry));
    }
    for (const { attributes } of [span, ...span.events, ...span.links]) this.#attributes(attributes);
  }

  origin(origin: Partial<OtlpResourceSpans & OtlpScopeSpans>): void {
    const { resource, scope, schemaUrl } = origin;
    if (schemaUrl) origin.schemaUrl = this.text(schemaUrl);
    if (scope?.name) scope.name = this.text(scope.name);
    if (scope?.version) scope.version = this.text(scope.version);
    this.#attributes((resource ?? scope)?.attributes ?? []);
  }

  #databaseOf(attributes: OtlpAttribute[]): { redis: boolean; statement: string } {
    const textOf = (treatment: Treatment): string =>
      attributes.find(({ key }) => this.#keyOf(key).treatment === treatment)?.value?.stringValue ?? "";
    return { redis: isRedis(textOf("system")), statement: textOf("statement") };
  }

  #attributes(attributes: OtlpAttribute[]): void {
    const { redis, statement } = this.#databaseOf(attributes);
    let secretIsBound: boolean | undefined;
    for (const attribute of attributes) {
      const { value } = attribute;
      const key = this.#keyOf(attribute.key);
      if (key.masked !== attribute.key) attribute.key = key.masked;
      let { treatment } = key;
      if (treatment === "parameter") {
        secretIsBound ??= redis || bindsSecret(statement);
        if (secretIsBound) treatment = "secret";
      }
      if (value && treatment !== "id") this.#value(value, treatment, redis && treatment === "statement");
    }
  }

  #value(value: OtlpValue, treatment: Treatment, redis: boolean): void {
    const whole = treatment === "secret" || treatment === "secretOrCount";
    const counts = (text: string): boolean => treatment === "secretOrCount" && isCount(text);
    const mask = (text: string): string => {
      if (whole) return isPlaceholder(text) || isReplacement(text) || counts(text) ? text : this.#hash(text);
      if (treatment === "query") return this.text(`?${text}`).replace(/^\?/, "");
      return treatment === "number" && /^\d+$/.test(text) ? text : this.text(text, redis ? findInRedis : undefined);
    };
    if (value.stringValue) value.stringValue = mask(value.stringValue);
    if (value.bytesValue?.length) value.bytesValue = this.#bytes(Buffer.from(value.bytesValue), mask);

    const number = numberIn(value);
    if (number && (whole ? !counts(number) : treatment !== "number" && isCardNumber(number))) {
      delete value.intValue;
      delete value.doubleValue;
      value.stringValue = this.#hash(number);
    }

    const items = value.arrayValue?.values ?? [];
    if (items.length > 0 && !whole) this.#arguments(items);
    for (const item of items) this.#value(item, treatment, redis);
    const entries = value.kvlistValue?.values ?? [];
    if (!whole) {
      if (entries.length > 0) this.#attributes(entries);
      return;
    }
    for (const entry of entries) {
      entry.key = this.text(entry.key);
      if (entry.value) this.#value(entry.value, treatment, false);
    }
  }

  #bytes(bytes: Buffer, mask: (text: string) => string): Buffer {
    // What is compressed cannot be looked into.
    if (isGzip(bytes, 0)) return Buffer.from(this.#hash(bytes.toString("latin1")));
    const encoding = isUtf8(bytes) ? "utf8" : "latin1";
    return Buffer.from(mask(bytes.toString(encoding)), encoding);
  }

  #arguments(items: OtlpValue[]): void {
    const args = items.map((item) => numberIn(item) ?? item.stringValue ?? "");
    secretStarts(args).forEach((start, at) => {
      const argument = args[at] as string;
      if (start !== undefined && !isReplacement(argument.slice(start)))
        items[at] = { stringValue: argument.slice(0, start) + this.#hash(argument.slice(start)) };
    });
  }

  #keyOf(key: string): Key {
    let known = this.#keys.get(key);
    if (!known) {
      const treatment = this.treatmentOf(key);
      known = { treatment, masked: treatment === "id" ? key : this.text(key) };
      if (this.#keys.size >= MOST_KEYS) this.#keys.clear();
      if (key.length <= LONGEST_KEY) this.#keys.set(key, known);
    }
    return known;
  }

  readonly #hash = (secret: string): string =>
    `masked-${createHmac("sha256", this.key).update(secret).digest("hex").slice(0, 16)}`;
}
