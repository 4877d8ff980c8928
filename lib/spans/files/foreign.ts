// Shared code for reading other tools' formats into OTLP.
import { groupBy } from "../../collections";
import { BadSpanError } from "../errors";
import {
  type Int64,
  type OtlpAttribute,
  type OtlpRequest,
  type OtlpResource,
  type OtlpScope,
  type OtlpSpan,
  type OtlpValue,
  toInt64,
} from "../protobuf";
import { SPAN_KINDS } from "../span";

/**
 * A span with its resource and scope. Spans with the same origin should share one `origin` object, because they are
 * grouped by identity.
 */
export interface SpanWithOrigin {
  origin: { resource: OtlpResource; scope: OtlpScope };
  span: OtlpSpan;
}

/**
 * Reads a hex id and pads it to `size` bytes. An id may have lost its leading zeros, and a trace id may have only 64
 * bits.
 */
export function readPaddedId(sent: unknown, label: string, size: number): Buffer {
  const text = String(sent ?? "");
  if (text === "") throw new BadSpanError(`the ${label} is missing`);
  if (!/^[0-9a-f]+$/i.test(text) || text.length > 2 * size)
    throw new BadSpanError(`invalid ${label}: it must be up to ${2 * size} hex digits`);
  return Buffer.from(text.padStart(2 * size, "0"), "hex");
}

export function readMicros(sent: unknown, label: string): number {
  const micros = Number(sent ?? 0);
  if (!(micros >= 0 && micros <= Number.MAX_SAFE_INTEGER))
    throw new BadSpanError(`${label} must be a number of microseconds`);
  return Math.round(micros);
}

export const microsToNanos = (micros: number): Int64 => toInt64(BigInt(micros) * 1000n);

/** Returns OTLP's number for a span kind. An unknown kind counts as internal. */
export const parseSpanKind = (name: unknown): number =>
  SPAN_KINDS.indexOf(String(name).toLowerCase() as "internal") + 1 || 1;

function toScalarValue(value: unknown): OtlpValue {
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value === "number")
    return Number.isSafeInteger(value) ? { intValue: toInt64(BigInt(value)) } : { doubleValue: value };
  return { stringValue: typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "") };
}

const toOtlpValue = (value: unknown): OtlpValue =>
  Array.isArray(value) ? { arrayValue: { values: value.map(toScalarValue) } } : toScalarValue(value);

// In a format without arrays, a captured header arrives as the JSON text of an array, such as `["text/plain"]`.
const ONE_HEADER = /^\["((?:[^"\\])*)"\]$/;

export function toOtlpAttributes(tags: Iterable<[string, unknown]>): OtlpAttribute[] {
  const attributes: OtlpAttribute[] = [];
  for (const [key, value] of tags) {
    const header = typeof value === "string" && value[0] === "[" && key.includes(".header.");
    attributes.push({ key, value: toOtlpValue(header ? value.replace(ONE_HEADER, "$1") : value) });
  }
  return attributes;
}

/**
 * OpenTelemetry's exporters use tags for the fields that Jaeger and Zipkin lack. Removes those tags and returns the
 * fields.
 */
export function takeOtelTags(
  tags: Map<string, unknown>,
): Pick<OtlpSpan, "status" | "traceState"> & { scope: string; version: string } {
  const take = (key: string, older?: string): string | undefined => {
    const value = tags.get(key);
    const otherwise = older && take(older);
    return tags.delete(key) && value !== undefined ? String(value) : otherwise;
  };
  const error = take("error");
  const code = take("otel.status_code")?.toUpperCase();
  // Zipkin's error tag holds the message, and marks an error even when that is empty.
  const failed = code === "ERROR" || (error !== undefined && error !== "false");
  const message = take("otel.status_description") ?? (failed && error !== "true" ? error : undefined);
  return {
    status: { code: failed ? 2 : code === "OK" ? 1 : 0, message },
    traceState: take("w3c.tracestate"),
    scope: take("otel.scope.name", "otel.library.name") ?? "",
    version: take("otel.scope.version", "otel.library.version") ?? "",
  };
}

const MAX_CACHED_ORIGINS = 10_000;

/** Returns the same object for equal origins. */
export class OriginCache {
  readonly #known = new Map<string, SpanWithOrigin["origin"]>();

  intern(
    owner: string,
    resource: () => Iterable<[string, unknown]>,
    name: string,
    version: string,
  ): SpanWithOrigin["origin"] {
    const key = `${name.length} ${version.length} ${name}${version}${owner}`;
    const origin = this.#known.get(key) ?? {
      resource: { attributes: toOtlpAttributes(resource()) },
      scope: { name, version, attributes: [] },
    };
    if (this.#known.size >= MAX_CACHED_ORIGINS) this.#known.clear();
    this.#known.set(key, origin);
    return origin;
  }
}

export function buildOtlpRequest(spans: SpanWithOrigin[]): OtlpRequest {
  const groups = groupBy(spans, ({ origin }) => origin);
  return {
    resourceSpans: Array.from(groups, ([{ resource, scope }, group]) => ({
      resource,
      scopeSpans: [{ scope, spans: group.map(({ span }) => span) }],
    })),
  };
}
