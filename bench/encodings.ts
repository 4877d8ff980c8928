import { messages, type OtlpAttribute, unsignedOf } from "../lib/spans/protobuf";
import { hexOf } from "../lib/spans/span";
import type { Described } from "../test/support/formats";
import { type BenchSpan, requestOf } from "./traffic";

export const protobufOf = (spans: BenchSpan[]): Buffer => messages.request.encode(requestOf(spans));

const attributesOf = (attributes: OtlpAttribute[]): Described["span"]["attributes"] =>
  attributes.map(({ key, value }) => ({
    key,
    value: value?.intValue ? { intValue: String(unsignedOf(value.intValue)) } : { stringValue: value?.stringValue },
  }));

const jsonSpanOf = ({ span }: Pick<BenchSpan, "span">): Described["span"] => ({
  traceId: hexOf(span.traceId),
  spanId: hexOf(span.spanId),
  parentSpanId: span.parentSpanId && hexOf(span.parentSpanId),
  name: span.name,
  kind: span.kind,
  startTimeUnixNano: String(unsignedOf(span.startTimeUnixNano)),
  endTimeUnixNano: String(unsignedOf(span.endTimeUnixNano)),
  attributes: attributesOf(span.attributes),
  status: { code: span.status?.code },
});

export const jsonOf = (spans: BenchSpan[]): object => ({
  resourceSpans: requestOf(spans).resourceSpans.map(({ resource, scopeSpans }) => ({
    resource: { attributes: attributesOf(resource?.attributes ?? []) },
    scopeSpans: scopeSpans.map(({ scope, spans: own }) => ({ scope, spans: own.map((span) => jsonSpanOf({ span })) })),
  })),
});

/** What the tests' writers of other formats take. */
export const describedOf = (spans: BenchSpan[]): Described[] =>
  spans.map((each) => ({ resource: { "service.name": each.service }, span: jsonSpanOf(each) }));
