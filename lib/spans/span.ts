import {
  type OtlpAttribute,
  type OtlpResource,
  type OtlpScope,
  type OtlpSpan,
  type OtlpValue,
  toUnsigned,
} from "./protobuf";

export const SPAN_KINDS = ["internal", "server", "client", "producer", "consumer"] as const;
export type SpanKind = (typeof SPAN_KINDS)[number];

export type Scalar = string | number | boolean;
export type Value = Scalar | null | Value[] | { [key: string]: Value };
export type Attributes = Record<string, Value>;

/** A whole span, whatever format it came in. Ids are lower-case hex, and times are nanoseconds in decimal. */
export interface Span {
  traceId: string;
  spanId: string;
  parentSpanId: string | null;
  traceState: string;
  name: string;
  kind: SpanKind;
  startTimeUnixNano: string;
  endTimeUnixNano: string;
  status: "unset" | "ok" | "error";
  statusMessage: string;
  attributes: Attributes;
  events: { name: string; timeUnixNano: string; attributes: Attributes }[];
  links: { traceId: string; spanId: string; attributes: Attributes }[];
  resource: Attributes;
  scope: { name: string; version: string; attributes: Attributes };
}

export const toHex = (bytes: Uint8Array): string => Buffer.from(bytes).toString("hex");

/** An integer that is too large for a number is returned as decimal text. Bytes are returned as hex. */
export function toPlainValue(value: OtlpValue | null | undefined): Value {
  // Decoded messages inherit a default for every field, so only an own property was really sent.
  const sent = <K extends keyof OtlpValue>(key: K): OtlpValue[K] =>
    value && Object.hasOwn(value, key) ? value[key] : undefined;
  const integer = sent("intValue");
  if (integer) {
    const exact = BigInt.asIntN(64, toUnsigned(integer));
    return Number.isSafeInteger(Number(exact)) ? Number(exact) : String(exact);
  }
  const bytes = sent("bytesValue");
  const list = sent("kvlistValue");
  return (
    sent("stringValue") ??
    sent("boolValue") ??
    sent("doubleValue") ??
    sent("arrayValue")?.values.map(toPlainValue) ??
    (list ? toPlainAttributes(list.values) : bytes ? toHex(bytes) : null)
  );
}

/**
 * Returns the single value that an attribute stands for. For an array, such as a captured header, that is the first
 * item. Empty text counts as no value.
 */
export function toScalar(value: Value | undefined): Scalar | undefined {
  if (Array.isArray(value)) return toScalar(value[0]);
  return typeof value === "object" || value === "" ? undefined : value;
}

export const toPlainAttributes = (attributes: OtlpAttribute[] = []): Attributes =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, toPlainValue(value)]));

export function toSpan(span: OtlpSpan, resource?: OtlpResource | null, scope?: OtlpScope | null): Span {
  return {
    traceId: toHex(span.traceId),
    spanId: toHex(span.spanId),
    parentSpanId: span.parentSpanId?.length ? toHex(span.parentSpanId) : null,
    traceState: span.traceState ?? "",
    name: span.name,
    kind: SPAN_KINDS[span.kind - 1] ?? "internal",
    startTimeUnixNano: String(toUnsigned(span.startTimeUnixNano)),
    endTimeUnixNano: String(toUnsigned(span.endTimeUnixNano)),
    status: (["unset", "ok", "error"] as const)[span.status?.code ?? 0] ?? "unset",
    statusMessage: span.status?.message ?? "",
    attributes: toPlainAttributes(span.attributes),
    events: span.events.map((event) => ({
      name: event.name,
      timeUnixNano: String(toUnsigned(event.timeUnixNano)),
      attributes: toPlainAttributes(event.attributes),
    })),
    links: span.links.map((link) => ({
      traceId: toHex(link.traceId),
      spanId: toHex(link.spanId),
      attributes: toPlainAttributes(link.attributes),
    })),
    resource: toPlainAttributes(resource?.attributes),
    scope: { name: scope?.name ?? "", version: scope?.version ?? "", attributes: toPlainAttributes(scope?.attributes) },
  };
}
