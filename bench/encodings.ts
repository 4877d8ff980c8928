import { messages, type OtlpAttribute, toUnsigned } from "../lib/spans/protobuf";
import { toHex } from "../lib/spans/span";
import type { DescribedSpan } from "../test/support/formats";
import { type BenchSpan, makeRequest } from "./traffic";

export const toProtobuf = (spans: BenchSpan[]): Buffer => messages.request.encode(makeRequest(spans));

const toJsonAttributes = (attributes: OtlpAttribute[]): DescribedSpan["span"]["attributes"] =>
  attributes.map(({ key, value }) => ({
    key,
    value: value?.intValue ? { intValue: String(toUnsigned(value.intValue)) } : { stringValue: value?.stringValue },
  }));

const toJsonSpan = ({ span }: Pick<BenchSpan, "span">): DescribedSpan["span"] => ({
  traceId: toHex(span.traceId),
  spanId: toHex(span.spanId),
  parentSpanId: span.parentSpanId && toHex(span.parentSpanId),
  name: span.name,
  kind: span.kind,
  startTimeUnixNano: String(toUnsigned(span.startTimeUnixNano)),
  endTimeUnixNano: String(toUnsigned(span.endTimeUnixNano)),
  attributes: toJsonAttributes(span.attributes),
  status: { code: span.status?.code },
});

export const toJson = (spans: BenchSpan[]): object => ({
  resourceSpans: makeRequest(spans).resourceSpans.map(({ resource, scopeSpans }) => ({
    resource: { attributes: toJsonAttributes(resource?.attributes ?? []) },
    scopeSpans: scopeSpans.map(({ scope, spans: scopedSpans }) => ({
      scope,
      spans: scopedSpans.map((span) => toJsonSpan({ span })),
    })),
  })),
});

/** Converts spans to the input of the Jaeger and Zipkin writers in test/support. */
export const toDescribedSpans = (spans: BenchSpan[]): DescribedSpan[] =>
  spans.map((each) => ({ resource: { "service.name": each.service }, span: toJsonSpan(each) }));
