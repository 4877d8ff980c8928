import {
  kindNamed,
  microsToNanos,
  type Origins,
  paddedId,
  readMicros,
  type SpanWithOrigin,
  takeOtelTags,
  toOtlpAttributes,
} from "./foreign";
import { expectList, expectObject, expectText, type Json } from "./json";
import type { OtlpLink } from "./protobuf";
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from "./repair";

/** Zipkin has no resource, so exporters put its attributes among every span's tags. */
const OF_RESOURCE = /^(?:service\.|deployment\.|telemetry\.)/;
const LINK = /^otlp\.link\.\d+$/;

const serviceOf = ({ localEndpoint }: Json): string => String((localEndpoint as Json | undefined)?.serviceName ?? "");
const fieldsIn = (value: unknown): Json => (typeof value === "object" ? { ...value } : {});
const itemsIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/**
 * A Zipkin span may be reported in pieces, and some have no time. Pieces are joined, in place of the first.
 * A span that is still without a start takes its first annotation's, else its trace's.
 */
export function joinPieces<T extends { json: Json }>(records: T[]): T[] {
  const spans = new Map<string, T[]>();
  const starts = new Map<unknown, number>();
  const joined = records.filter((record) => {
    const { json } = record;
    if (Number(json.timestamp) > 0)
      starts.set(json.traceId, Math.min(Number(json.timestamp), starts.get(json.traceId) ?? Infinity));
    const key = `${json.traceId} ${json.id} ${serviceOf(json)}`;
    const same = spans.get(key) ?? [];
    const first = same.find(
      (other) =>
        (other.json.kind ?? json.kind) === (json.kind ?? other.json.kind) && !(other.json.duration && json.duration),
    );
    if (!first) return spans.set(key, [...same, record]);
    const whole = json.duration ? { ...first.json, ...json } : { ...json, ...first.json };
    const tags = { ...fieldsIn(first.json.tags), ...fieldsIn(json.tags) };
    first.json = { ...whole, tags, annotations: [...itemsIn(first.json.annotations), ...itemsIn(json.annotations)] };
    return false;
  });
  for (const { json } of joined)
    json.timestamp ||= fieldsIn(itemsIn(json.annotations)[0]).timestamp ?? starts.get(json.traceId);
  return joined;
}

/** The Collector writes a link as `trace|span|…`. */
function takeLinks(tags: Map<string, unknown>): OtlpLink[] {
  const links: OtlpLink[] = [];
  for (const key of tags.keys()) {
    if (!key.startsWith("otlp.link.") || !LINK.test(key)) continue;
    const [traceId, spanId] = String(tags.get(key)).split("|");
    tags.delete(key);
    links.push({
      traceId: paddedId(traceId, "linked trace id", TRACE_ID_BYTES),
      spanId: paddedId(spanId, "linked span id", SPAN_ID_BYTES),
      attributes: [],
    });
  }
  return links;
}

/** One span of Zipkin's v2 JSON. */
export function readZipkinSpan(json: Json, origins: Origins): SpanWithOrigin {
  const tags = new Map<string, unknown>();
  const resource: [string, unknown][] = [];
  const sent = expectObject(json.tags, "tags");
  for (const key in sent) {
    if (OF_RESOURCE.test(key)) resource.push([key, sent[key]]);
    else tags.set(key, sent[key]);
  }
  const { status, traceState, scope, version } = takeOtelTags(tags);
  const links = takeLinks(tags);
  resource.push(["service.name", serviceOf(json)]);

  const kind = kindNamed(json.kind);
  const { serviceName, ipv4, ipv6, port } = expectObject(json.remoteEndpoint, "remoteEndpoint");
  const address = tags.has("server.address") || tags.has("net.peer.name") ? undefined : (ipv4 ?? ipv6);
  const remote =
    json.kind === "CLIENT" || json.kind === "PRODUCER"
      ? { "peer.service": serviceName, "net.peer.name": address, "net.peer.port": address && port }
      : {};
  for (const [key, value] of Object.entries(remote)) if (value && !tags.has(key)) tags.set(key, value);
  const start = readMicros(json.timestamp, "the timestamp");

  return {
    origin: origins.of(
      resource.length > 1 ? JSON.stringify(resource) : ` ${serviceOf(json)}`,
      () => resource,
      scope,
      version,
    ),
    span: {
      traceId: paddedId(json.traceId, "trace id", TRACE_ID_BYTES),
      spanId: paddedId(json.id, "span id", SPAN_ID_BYTES),
      parentSpanId: json.parentId ? paddedId(json.parentId, "parent span id", SPAN_ID_BYTES) : undefined,
      traceState,
      name: expectText(json.name, "name"),
      kind,
      startTimeUnixNano: microsToNanos(start),
      endTimeUnixNano: microsToNanos(start + readMicros(json.duration, "the duration")),
      attributes: toOtlpAttributes(tags),
      events: expectList(json.annotations, "annotations").map((sent) => {
        const { timestamp, value } = expectObject(sent, "an annotation");
        return {
          ...eventOf(expectText(value, "an annotation")),
          timeUnixNano: microsToNanos(readMicros(timestamp, "an annotation's time")),
        };
      }),
      links,
      status,
    },
  };
}

/** SDKs write an event as `"name": {…}`, and the Collector as `name|{…}|dropped`. */
function eventOf(text: string): { name: string; attributes: ReturnType<typeof toOtlpAttributes> } {
  const [, quoted, bare, fields] = /^(?:"([^"]*)": ?|([^|]*)\|)(\{.*\})(?:\|\d+)?$/s.exec(text) ?? [];
  try {
    return { name: quoted ?? bare ?? text, attributes: toOtlpAttributes(Object.entries(JSON.parse(fields ?? "{}"))) };
  } catch {
    return { name: text, attributes: [] };
  }
}
