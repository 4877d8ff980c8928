import { expectList, expectObject, expectText, type Json } from "../json";
import type { OtlpLink } from "../protobuf";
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

/** Zipkin has no resource, so exporters put the resource's attributes among the tags of every span. */
const RESOURCE_TAG = /^(?:service\.|deployment\.|telemetry\.)/;
const LINK = /^otlp\.link\.\d+$/;

const readServiceName = ({ localEndpoint }: Json): string =>
  String((localEndpoint as Json | undefined)?.serviceName ?? "");
const asObject = (value: unknown): Json => (typeof value === "object" ? { ...value } : {});
const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/**
 * A Zipkin span may be reported in several pieces, and a piece may have no time. This joins the pieces into the first
 * one. A span that still has no start takes the time of its first annotation, or else the start of its trace.
 */
export function joinPieces<T extends { json: Json }>(records: T[]): T[] {
  const spans = new Map<string, T[]>();
  const starts = new Map<unknown, number>();
  const joined = records.filter((record) => {
    const { json } = record;
    if (Number(json.timestamp) > 0)
      starts.set(json.traceId, Math.min(Number(json.timestamp), starts.get(json.traceId) ?? Infinity));
    const key = `${json.traceId} ${json.id} ${readServiceName(json)}`;
    const same = spans.get(key) ?? [];
    const first = same.find(
      (other) =>
        (other.json.kind ?? json.kind) === (json.kind ?? other.json.kind) && !(other.json.duration && json.duration),
    );
    if (!first) return spans.set(key, [...same, record]);
    const whole = json.duration ? { ...first.json, ...json } : { ...json, ...first.json };
    const tags = { ...asObject(first.json.tags), ...asObject(json.tags) };
    first.json = { ...whole, tags, annotations: [...asArray(first.json.annotations), ...asArray(json.annotations)] };
    return false;
  });
  for (const { json } of joined)
    json.timestamp ||= asObject(asArray(json.annotations)[0]).timestamp ?? starts.get(json.traceId);
  return joined;
}

/**
 * Removes and returns the links. The Collector writes a link as a tag such as `otlp.link.0` with the value
 * `trace|span|…`.
 */
function takeLinks(tags: Map<string, unknown>): OtlpLink[] {
  const links: OtlpLink[] = [];
  for (const key of tags.keys()) {
    if (!key.startsWith("otlp.link.") || !LINK.test(key)) continue;
    const [traceId, spanId] = String(tags.get(key)).split("|");
    tags.delete(key);
    links.push({
      traceId: readPaddedId(traceId, "linked trace id", TRACE_ID_BYTES),
      spanId: readPaddedId(spanId, "linked span id", SPAN_ID_BYTES),
      attributes: [],
    });
  }
  return links;
}

/** Reads one span of Zipkin's v2 JSON. */
export function readZipkinSpan(json: Json, origins: OriginCache): SpanWithOrigin {
  const tags = new Map<string, unknown>();
  const resource: [string, unknown][] = [];
  const sent = expectObject(json.tags, "tags");
  for (const key in sent) {
    if (RESOURCE_TAG.test(key)) resource.push([key, sent[key]]);
    else tags.set(key, sent[key]);
  }
  const { status, traceState, scope, version } = takeOtelTags(tags);
  const links = takeLinks(tags);
  resource.push(["service.name", readServiceName(json)]);

  const kind = parseSpanKind(json.kind);
  const { serviceName, ipv4, ipv6, port } = expectObject(json.remoteEndpoint, "remoteEndpoint");
  const address = tags.has("server.address") || tags.has("net.peer.name") ? undefined : (ipv4 ?? ipv6);
  const remote =
    json.kind === "CLIENT" || json.kind === "PRODUCER"
      ? { "peer.service": serviceName, "net.peer.name": address, "net.peer.port": address && port }
      : {};
  for (const [key, value] of Object.entries(remote)) if (value && !tags.has(key)) tags.set(key, value);
  const start = readMicros(json.timestamp, "the timestamp");

  return {
    origin: origins.intern(
      resource.length > 1 ? JSON.stringify(resource) : ` ${readServiceName(json)}`,
      () => resource,
      scope,
      version,
    ),
    span: {
      traceId: readPaddedId(json.traceId, "trace id", TRACE_ID_BYTES),
      spanId: readPaddedId(json.id, "span id", SPAN_ID_BYTES),
      parentSpanId: json.parentId ? readPaddedId(json.parentId, "parent span id", SPAN_ID_BYTES) : undefined,
      traceState,
      name: expectText(json.name, "name"),
      kind,
      startTimeUnixNano: microsToNanos(start),
      endTimeUnixNano: microsToNanos(start + readMicros(json.duration, "the duration")),
      attributes: toOtlpAttributes(tags),
      events: expectList(json.annotations, "annotations").map((sent) => {
        const { timestamp, value } = expectObject(sent, "an annotation");
        return {
          ...parseAnnotation(expectText(value, "an annotation")),
          timeUnixNano: microsToNanos(readMicros(timestamp, "an annotation's time")),
        };
      }),
      links,
      status,
    },
  };
}

/** SDKs write an event as `"name": {…}`, and the Collector as `name|{…}|dropped`. */
function parseAnnotation(text: string): { name: string; attributes: ReturnType<typeof toOtlpAttributes> } {
  const [, quoted, bare, fields] = /^(?:"([^"]*)": ?|([^|]*)\|)(\{.*\})(?:\|\d+)?$/s.exec(text) ?? [];
  try {
    return { name: quoted ?? bare ?? text, attributes: toOtlpAttributes(Object.entries(JSON.parse(fields ?? "{}"))) };
  } catch {
    return { name: text, attributes: [] };
  }
}
