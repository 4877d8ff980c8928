import { BadSpanError, type Rejections, UndecodableError } from "./errors";
import { MAX_NESTING } from "./inspect";
import { expectList, expectObject, expectText, type Json, wrongTypeError } from "./json";
import {
  type Int64,
  type OtlpAttribute,
  type OtlpLink,
  type OtlpRequest,
  type OtlpResource,
  type OtlpResourceSpans,
  type OtlpScope,
  type OtlpScopeSpans,
  type OtlpSpan,
  type OtlpValue,
  toInt64,
} from "./protobuf";
import { SPAN_KINDS } from "./span";

const BASE64 = /^[\w+/-]+={0,2}$/;
const INTEGER = /^-?\d{1,20}$/;
const SMALL_INTEGER = /^\d{1,9}$/;
const KINDS = ["unspecified", ...SPAN_KINDS];
const STATUS_CODES = ["unset", "ok", "error"];

const readCount = (value: unknown): number | undefined => Number(value) || undefined;

function readInt64(value: unknown, what: string): Int64 {
  const sent = value ?? 0;
  // Most integers are small and need no BigInt.
  const small = typeof sent === "string" && SMALL_INTEGER.test(sent) ? Number(sent) : sent;
  if (typeof small === "number" && small === small >>> 0) return { low: small | 0, high: 0 };
  if (Number.isInteger(sent) || (typeof sent === "string" && INTEGER.test(sent))) {
    const exact = BigInt(sent as string | number);
    if (exact >= -(2n ** 63n) && exact < 2n ** 64n) return toInt64(exact);
  }
  const { low, high } = sent as Json;
  if (Number.isInteger(low) && Number.isInteger(high)) return { low: low as number, high: high as number };
  throw wrongTypeError(what, "a 64-bit integer");
}

function readEnum(value: unknown, names: readonly string[], what: string): number {
  const number = Number(value ?? 0);
  if (Number.isInteger(number)) return number;
  const index = names.indexOf(expectText(value, what).toLowerCase().split("_").at(-1) as string);
  if (index < 0) throw wrongTypeError(what, `a number, or one of ${names.join(", ")}`);
  return index;
}

/** Ids should be hex, but some senders write base64. `repair` checks the length, as it does for every format. */
function readId(value: unknown, what: string): Uint8Array {
  const text = expectText(value, what);
  const hex = Buffer.from(text, "hex");
  if (2 * hex.length === text.length) return hex;
  if (BASE64.test(text)) return Buffer.from(text, "base64");
  throw new BadSpanError(`invalid ${what}: it is neither hex nor base64`);
}

function readAnyValue(sent: unknown, depth: number): OtlpValue {
  if (depth > MAX_NESTING) throw new BadSpanError(`an attribute is nested more than ${MAX_NESTING} deep`);
  const json = expectObject(sent, "an attribute's value");
  const text = json.stringValue ?? json.string_value;
  if (text != null) return { stringValue: expectText(text, "stringValue") };
  const integer = json.intValue ?? json.int_value;
  if (integer != null) {
    // OpenTelemetry JS writes every whole number as intValue, however large.
    const fits = typeof integer !== "number" || Number.isSafeInteger(integer);
    return fits ? { intValue: readInt64(integer, "intValue") } : { doubleValue: integer };
  }
  const flag = json.boolValue ?? json.bool_value;
  if (flag != null) return { boolValue: flag === true || flag === "true" };
  const double = json.doubleValue ?? json.double_value;
  if (double != null) return { doubleValue: Number(expectText(double, "doubleValue")) };
  const bytes = json.bytesValue ?? json.bytes_value;
  if (bytes != null) return { bytesValue: Buffer.from(expectText(bytes, "bytesValue"), "base64") };
  const array = json.arrayValue ?? json.array_value;
  if (array != null) {
    const values = expectList(expectObject(array, "arrayValue").values, "arrayValue.values");
    return { arrayValue: { values: values.map((value) => readAnyValue(value, depth + 1)) } };
  }
  const list = json.kvlistValue ?? json.kvlist_value;
  return list == null
    ? {}
    : { kvlistValue: { values: readAttributes(expectObject(list, "kvlistValue").values, depth + 1) } };
}

function readAttributes(sent: unknown, depth = 0): OtlpAttribute[] {
  return expectList(sent, "attributes").map((attribute) => {
    const { key, value } = expectObject(attribute, "an attribute");
    return { key: expectText(key, "an attribute's key"), value: readAnyValue(value, depth) };
  });
}

const readDroppedAttributes = (json: Json): number | undefined =>
  readCount(json.droppedAttributesCount ?? json.dropped_attributes_count);

export const readJsonResource = (json: Json): OtlpResource => ({
  attributes: readAttributes(json.attributes),
  droppedAttributesCount: readDroppedAttributes(json),
});

/** Also reads the fields that a span has in common with a link. */
const readLink = (json: Json): OtlpLink => ({
  traceId: readId(json.traceId ?? json.trace_id, "trace id"),
  spanId: readId(json.spanId ?? json.span_id, "span id"),
  traceState: expectText(json.traceState ?? json.trace_state, "traceState") || undefined,
  flags: readCount(json.flags),
  attributes: readAttributes(json.attributes),
  droppedAttributesCount: readDroppedAttributes(json),
});

export function readJsonSpan(json: Json): OtlpSpan {
  const status = expectObject(json.status, "status");
  // The fields are copied one by one, which is several times quicker than a spread.
  const { traceId, spanId, traceState, flags, attributes, droppedAttributesCount } = readLink(json);
  return {
    traceId,
    spanId,
    traceState,
    flags,
    attributes,
    droppedAttributesCount,
    parentSpanId: readId(json.parentSpanId ?? json.parent_span_id, "parent span id"),
    name: expectText(json.name, "name"),
    kind: readEnum(json.kind, KINDS, "kind"),
    startTimeUnixNano: readInt64(json.startTimeUnixNano ?? json.start_time_unix_nano, "the start time"),
    endTimeUnixNano: readInt64(json.endTimeUnixNano ?? json.end_time_unix_nano, "the end time"),
    events: expectList(json.events, "events").map((sent) => {
      const event = expectObject(sent, "an event");
      const timeUnixNano = readInt64(event.timeUnixNano ?? event.time_unix_nano, "an event's time");
      return { timeUnixNano, name: expectText(event.name, "an event's name"), ...readJsonResource(event) };
    }),
    droppedEventsCount: readCount(json.droppedEventsCount ?? json.dropped_events_count),
    links: expectList(json.links, "links").map((link) => readLink(expectObject(link, "a link"))),
    droppedLinksCount: readCount(json.droppedLinksCount ?? json.dropped_links_count),
    status: {
      code: readEnum(status.code, STATUS_CODES, "the status code"),
      message: expectText(status.message, "the status message") || undefined,
    },
  };
}

/** `json` is the ScopeSpans object that holds the scope and its spans. */
export function readJsonScope(json: Json): OtlpScope {
  const scope = expectObject(json.scope ?? json.instrumentationLibrary ?? json.instrumentation_library, "scope");
  return {
    name: expectText(scope.name, "scope.name"),
    version: expectText(scope.version, "scope.version"),
    ...readJsonResource(scope),
  };
}

export const SCOPE_SPANS_KEYS = [
  "scopeSpans",
  "scope_spans",
  "instrumentationLibrarySpans",
  "instrumentation_library_spans",
];

function readScopeSpans(json: Json, rejections: Rejections): OtlpScopeSpans {
  return {
    scope: readJsonScope(json),
    spans: expectList(json.spans, "spans").flatMap(
      (span) => rejections.guard((span as Json | null)?.name, () => readJsonSpan(expectObject(span, "a span"))) ?? [],
    ),
    schemaUrl: expectText(json.schemaUrl ?? json.schema_url, "schemaUrl") || undefined,
  };
}

function readResourceSpans(json: Json, rejections: Rejections): OtlpResourceSpans {
  const resource = readJsonResource(expectObject(json.resource, "resource"));
  rejections.resource = () => resource;
  return {
    resource,
    scopeSpans: SCOPE_SPANS_KEYS.flatMap((key) => expectList(json[key], "scopeSpans")).map((scope) =>
      readScopeSpans(expectObject(scope, "scopeSpans"), rejections),
    ),
    schemaUrl: expectText(json.schemaUrl ?? json.schema_url, "schemaUrl") || undefined,
  };
}

/**
 * Reads OTLP/JSON. It also accepts what real senders write against the specification, such as snake_case keys and
 * base64 ids.
 */
export function readJsonRequest(sent: unknown, rejections: Rejections): OtlpRequest {
  try {
    if (sent === null) throw wrongTypeError("the request", "an object");
    const json = expectObject(sent, "the request");
    const resources = expectList(json.resourceSpans ?? json.resource_spans, "resourceSpans");
    return {
      resourceSpans: resources.map((item) => readResourceSpans(expectObject(item, "resourceSpans"), rejections)),
    };
  } catch (error) {
    throw error instanceof BadSpanError ? new UndecodableError(`not an OTLP JSON request: ${error.message}`) : error;
  }
}
