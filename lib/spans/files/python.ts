// Reads a span as `ReadableSpan.to_json` of opentelemetry-python writes it.
import { BadSpanError } from "../errors";
import { expectList, expectObject, expectText, type Json } from "../json";
import { readJsonSpan } from "../otlp-json";
import { type OtlpAttribute, toInt64 } from "../protobuf";
import { type OriginCache, type SpanWithOrigin, toOtlpAttributes } from "./foreign";
import { isObject } from "./literal";
import { readNanos } from "./time";

/** The trace state is printed as a Python list: `['{key=vendor, value=a1}']`. */
const TRACE_STATE_ENTRY = /\{key=([^,{]+), value=([^,]*)\}['"]/g;

export const isPythonSpan = (json: Json): boolean =>
  (typeof json.kind === "string" && json.kind.startsWith("SpanKind.")) ||
  ("context" in json && "parent_id" in json && "start_time" in json);

/** Early SDKs print a parent's id without the `0x`. */
const readHex = (sent: unknown): string => expectText(sent, "an id").replace(/^0x/i, "");

const readAttributes = (json: Json): OtlpAttribute[] =>
  toOtlpAttributes(Object.entries(expectObject(json.attributes, "attributes")));

function readContext(json: Json): { traceId: string; spanId: string; traceState: string } {
  const context = expectObject(json.context, "context");
  const entries = expectText(context.trace_state, "trace_state").matchAll(TRACE_STATE_ENTRY);
  return {
    traceId: readHex(context.trace_id),
    spanId: readHex(context.span_id),
    traceState: Array.from(entries, ([, key, value]) => `${key}=${value}`).join(","),
  };
}

export function readPythonSpan(json: Json, origins: OriginCache): SpanWithOrigin {
  if (!json.kind) throw new BadSpanError("the kind is missing");
  const status = expectObject(json.status, "status");
  if (json.status && !status.status_code) throw new BadSpanError("the status has no status_code");
  const links = expectList(json.links, "links").map((link) => expectObject(link, "a link"));
  const span = readJsonSpan({
    ...readContext(json),
    parentSpanId: readHex(json.parent_id),
    name: json.name,
    kind: expectText(json.kind, "kind").replace("SpanKind.", ""),
    status: { code: status.status_code, message: status.description },
    links: links.map(readContext),
  });
  span.startTimeUnixNano = toInt64(readNanos(json.start_time, "start_time"));
  span.endTimeUnixNano = toInt64(readNanos(json.end_time, "end_time"));
  span.attributes = readAttributes(json);
  span.events = expectList(json.events, "events").map((sent) => {
    const event = expectObject(sent, "an event");
    return {
      name: expectText(event.name, "an event's name"),
      timeUnixNano: toInt64(readNanos(event.timestamp, "an event's timestamp")),
      attributes: readAttributes(event),
    };
  });
  for (const [at, link] of span.links.entries()) link.attributes = readAttributes(links[at] as Json);

  // Early SDKs print the resource's attributes with no object around them. No SDK prints the scope.
  const sent = expectObject(json.resource, "resource");
  const resource = isObject(sent.attributes) ? sent.attributes : sent;
  return { origin: origins.intern(JSON.stringify(resource), () => Object.entries(resource), "", ""), span };
}
