import { expectList, expectObject, expectText, type Json } from "../json";
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from "../repair";
import {
  microsToNanos,
  type OriginCache,
  parseSpanKind,
  readMicros,
  readPaddedId,
  type SpanWithOrigin,
  takeOtelTags,
  toOtlpAttributes,
} from "./foreign";

function readTags(sent: unknown): Map<string, unknown> {
  const tags = expectList(sent, "tags").map((each): [string, unknown] => {
    const { key, type, value } = expectObject(each, "a tag");
    return [expectText(key, "a tag's key"), type === "bool" ? String(value) === "true" : value];
  });
  return new Map(tags);
}

/** Reads one span of the JSON that Jaeger's UI downloads. `processes` are the processes of the span's trace. */
export function readJaegerSpan(json: Json, processes: Json, origins: OriginCache): SpanWithOrigin {
  const traceId = readPaddedId(json.traceID, "trace id", TRACE_ID_BYTES);
  const references = expectList(json.references, "references").map((sent) => {
    const { refType, traceID, spanID } = expectObject(sent, "a reference");
    return {
      refType,
      traceId: readPaddedId(traceID, "trace id", TRACE_ID_BYTES),
      spanId: readPaddedId(spanID, "parent span id", SPAN_ID_BYTES),
    };
  });
  const local = references.filter((reference) => reference.traceId.equals(traceId));
  const parent = local.find(({ refType }) => refType === "CHILD_OF") ?? local[0];

  const tags = readTags(json.tags);
  const kind = parseSpanKind(tags.get("span.kind"));
  tags.delete("span.kind");
  const { status, traceState, scope, version } = takeOtelTags(tags);
  const start = readMicros(json.startTime, "the start time");
  const process = expectObject(json.process ?? processes[String(json.processID)], "a process");
  const resource = (): [string, unknown][] => [...readTags(process.tags), ["service.name", process.serviceName]];

  return {
    origin: origins.intern(json.process ? JSON.stringify(process) : String(json.processID), resource, scope, version),
    span: {
      traceId,
      spanId: readPaddedId(json.spanID, "span id", SPAN_ID_BYTES),
      parentSpanId:
        parent?.spanId ??
        (json.parentSpanID ? readPaddedId(json.parentSpanID, "parent span id", SPAN_ID_BYTES) : undefined),
      traceState,
      name: expectText(json.operationName, "operationName"),
      kind,
      startTimeUnixNano: microsToNanos(start),
      endTimeUnixNano: microsToNanos(start + readMicros(json.duration, "the duration")),
      attributes: toOtlpAttributes(tags),
      events: expectList(json.logs, "logs").map((sent) => {
        const log = expectObject(sent, "a log");
        const fields = readTags(log.fields);
        const name = String(fields.get("event") ?? "log");
        fields.delete("event");
        return {
          name,
          timeUnixNano: microsToNanos(readMicros(log.timestamp, "a log's time")),
          attributes: toOtlpAttributes(fields),
        };
      }),
      links: references.flatMap((reference) =>
        reference === parent ? [] : { traceId: reference.traceId, spanId: reference.spanId, attributes: [] },
      ),
      status,
    },
  };
}
