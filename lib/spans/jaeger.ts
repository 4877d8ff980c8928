import {
  attributesOf,
  kindNamed,
  microsIn,
  nanosOf,
  type Origins,
  type Placed,
  paddedId,
  takeOtelTags,
} from "./foreign";
import { type Json, listOf, objectOf, textOf } from "./json";
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from "./repair";

function tagsOf(sent: unknown): Map<string, unknown> {
  const tags = listOf(sent, "tags").map((each): [string, unknown] => {
    const { key, type, value } = objectOf(each, "a tag");
    return [textOf(key, "a tag's key"), type === "bool" ? String(value) === "true" : value];
  });
  return new Map(tags);
}

/** One span of Jaeger's JSON, as its UI downloads it. `processes` are its trace's. */
export function spanOfJaeger(json: Json, processes: Json, origins: Origins): Placed {
  const traceId = paddedId(json.traceID, "trace id", TRACE_ID_BYTES);
  const references = listOf(json.references, "references").map((sent) => {
    const { refType, traceID, spanID } = objectOf(sent, "a reference");
    return {
      refType,
      traceId: paddedId(traceID, "trace id", TRACE_ID_BYTES),
      spanId: paddedId(spanID, "parent span id", SPAN_ID_BYTES),
    };
  });
  const local = references.filter((reference) => reference.traceId.equals(traceId));
  const parent = local.find(({ refType }) => refType === "CHILD_OF") ?? local[0];

  const tags = tagsOf(json.tags);
  const kind = kindNamed(tags.get("span.kind"));
  tags.delete("span.kind");
  const { status, traceState, scope, version } = takeOtelTags(tags);
  const start = microsIn(json.startTime, "the start time");
  const process = objectOf(json.process ?? processes[String(json.processID)], "a process");
  const resource = (): [string, unknown][] => [...tagsOf(process.tags), ["service.name", process.serviceName]];

  return {
    origin: origins.of(json.process ? JSON.stringify(process) : String(json.processID), resource, scope, version),
    span: {
      traceId,
      spanId: paddedId(json.spanID, "span id", SPAN_ID_BYTES),
      parentSpanId:
        parent?.spanId ??
        (json.parentSpanID ? paddedId(json.parentSpanID, "parent span id", SPAN_ID_BYTES) : undefined),
      traceState,
      name: textOf(json.operationName, "operationName"),
      kind,
      startTimeUnixNano: nanosOf(start),
      endTimeUnixNano: nanosOf(start + microsIn(json.duration, "the duration")),
      attributes: attributesOf(tags),
      events: listOf(json.logs, "logs").map((sent) => {
        const log = objectOf(sent, "a log");
        const fields = tagsOf(log.fields);
        const name = String(fields.get("event") ?? "log");
        fields.delete("event");
        return {
          name,
          timeUnixNano: nanosOf(microsIn(log.timestamp, "a log's time")),
          attributes: attributesOf(fields),
        };
      }),
      links: references.flatMap((reference) =>
        reference === parent ? [] : { traceId: reference.traceId, spanId: reference.spanId, attributes: [] },
      ),
      status,
    },
  };
}
