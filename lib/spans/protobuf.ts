import protobuf from "protobufjs";

// Field numbers are those of opentelemetry-proto. The syntax is proto2 so that text which is not
// valid UTF-8 is read with replacement characters instead of failing its whole request.
const { root } = protobuf.parse(`
  syntax = "proto2";
  message Request { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans {
    optional Resource resource = 1; repeated ScopeSpans scope_spans = 2; optional string schema_url = 3;
  }
  message Resource { repeated KeyValue attributes = 1; optional uint32 dropped_attributes_count = 2; }
  message ScopeSpans { optional Scope scope = 1; repeated Span spans = 2; optional string schema_url = 3; }
  message Scope {
    optional string name = 1; optional string version = 2;
    repeated KeyValue attributes = 3; optional uint32 dropped_attributes_count = 4;
  }
  message Span {
    optional bytes trace_id = 1; optional bytes span_id = 2; optional string trace_state = 3;
    optional bytes parent_span_id = 4; optional string name = 5; optional int32 kind = 6;
    optional fixed64 start_time_unix_nano = 7; optional fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9; optional uint32 dropped_attributes_count = 10;
    repeated Event events = 11; optional uint32 dropped_events_count = 12;
    repeated Link links = 13; optional uint32 dropped_links_count = 14;
    optional SpanStatus status = 15; optional fixed32 flags = 16;
  }
  message Event {
    optional fixed64 time_unix_nano = 1; optional string name = 2;
    repeated KeyValue attributes = 3; optional uint32 dropped_attributes_count = 4;
  }
  message Link {
    optional bytes trace_id = 1; optional bytes span_id = 2; optional string trace_state = 3;
    repeated KeyValue attributes = 4; optional uint32 dropped_attributes_count = 5; optional fixed32 flags = 6;
  }
  message SpanStatus { optional string message = 2; optional int32 code = 3; }
  message KeyValue { optional string key = 1; optional AnyValue value = 2; }
  message AnyValue {
    optional string string_value = 1; optional bool bool_value = 2; optional int64 int_value = 3;
    optional double double_value = 4; optional ArrayValue array_value = 5;
    optional KeyValueList kvlist_value = 6; optional bytes bytes_value = 7;
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
`);

/** A 64-bit integer as two 32-bit halves, either of which may be signed. */
export interface Int64 {
  low: number;
  high: number;
}

export interface OtlpValue {
  stringValue?: string;
  boolValue?: boolean;
  intValue?: Int64;
  doubleValue?: number;
  arrayValue?: { values: OtlpValue[] };
  kvlistValue?: { values: OtlpAttribute[] };
  bytesValue?: Uint8Array;
}

export interface OtlpAttribute {
  key: string;
  value?: OtlpValue | null;
}

export interface OtlpResource {
  attributes: OtlpAttribute[];
  droppedAttributesCount?: number;
}

export interface OtlpScope extends OtlpResource {
  name: string;
  version?: string;
}

export interface OtlpEvent extends OtlpResource {
  timeUnixNano: Int64;
  name: string;
}

export interface OtlpLink extends OtlpResource {
  traceId: Uint8Array;
  spanId: Uint8Array;
  traceState?: string;
  flags?: number;
}

export interface OtlpSpan extends OtlpLink {
  parentSpanId?: Uint8Array;
  name: string;
  kind: number;
  startTimeUnixNano: Int64;
  endTimeUnixNano: Int64;
  events: OtlpEvent[];
  droppedEventsCount?: number;
  links: OtlpLink[];
  droppedLinksCount?: number;
  status?: { message?: string; code: number } | null;
}

export interface OtlpScopeSpans {
  scope?: OtlpScope | null;
  spans: OtlpSpan[];
  schemaUrl?: string;
}

export interface OtlpResourceSpans {
  resource?: OtlpResource | null;
  scopeSpans: OtlpScopeSpans[];
  schemaUrl?: string;
}

export interface OtlpRequest {
  resourceSpans: OtlpResourceSpans[];
}

export interface Codec<T> {
  decode(bytes: Uint8Array): T;
  encode(message: T): Buffer;
}

export function createCodec<T extends object>(type: protobuf.Type): Codec<T> {
  return {
    decode: (bytes) => type.decode(bytes) as unknown as T,
    encode: (message) => type.encode(message).finish() as Buffer,
  };
}

export const messages = {
  request: createCodec<OtlpRequest>(root.lookupType("Request")),
  resourceSpans: createCodec<OtlpResourceSpans>(root.lookupType("ResourceSpans")),
  scopeSpans: createCodec<OtlpScopeSpans>(root.lookupType("ScopeSpans")),
  span: createCodec<OtlpSpan>(root.lookupType("Span")),
  value: createCodec<OtlpValue>(root.lookupType("AnyValue")),
};

export const toInt64 = (value: bigint): Int64 => ({
  low: Number(BigInt.asIntN(32, value)),
  high: Number(BigInt.asIntN(32, value >> 32n)),
});

export const toUnsigned = ({ low, high }: Int64): bigint => (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);

/** Converts nanoseconds to whole microseconds without BigInt, using 2^32 = 4,294,967 × 1,000 + 296. */
export const nanosToMicros = (low: number, high: number): number =>
  (high >>> 0) * 4_294_967 + Math.floor(((high >>> 0) * 296 + (low >>> 0)) / 1000);

/**
 * Returns the 0 to 999 nanoseconds that `nanosToMicros` drops. The difference is small, so the low 32 bits are enough
 * to find it.
 */
export const nanosPastMicros = (low: number, high: number): number =>
  (low - Math.imul(nanosToMicros(low, high), 1000)) | 0;
