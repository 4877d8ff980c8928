// Converts test spans to the formats that other tools write.

/** A span in OTLP/JSON, with its resource's attributes. */
export interface DescribedSpan {
  resource: Record<string, string>;
  span: {
    traceId: string;
    spanId: string;
    parentSpanId: string | undefined;
    name: string;
    kind: number;
    startTimeUnixNano: string;
    endTimeUnixNano: string;
    attributes: { key: string; value: Record<string, unknown> }[];
    status: { code?: number };
  };
}

const KINDS = [undefined, undefined, "server", "client", "producer", "consumer"];
const micros = (nanos: string) => Number(BigInt(nanos) / 1000n);
const toTags = ({ attributes, status }: DescribedSpan["span"]) => [
  ...attributes.map(({ key, value }) => [key, value.intValue ? Number(value.intValue) : Object.values(value)[0]]),
  ...(status.code ? [["error", true]] : []),
];

export function toJaeger(spans: DescribedSpan[]) {
  const services = [...new Set(spans.map(({ resource }) => resource["service.name"]))];
  const written = spans.map(({ resource, span }) => ({
    traceID: span.traceId.replace(/^0{16}/, ""),
    spanID: span.spanId,
    operationName: span.name,
    references: span.parentSpanId ? [{ refType: "CHILD_OF", traceID: span.traceId, spanID: span.parentSpanId }] : [],
    startTime: micros(span.startTimeUnixNano),
    duration: micros(span.endTimeUnixNano) - micros(span.startTimeUnixNano),
    tags: [...toTags(span), ["span.kind", KINDS[span.kind] ?? "internal"]].map(([key, value]) => ({ key, value })),
    processID: `p${services.indexOf(resource["service.name"])}`,
  }));
  return {
    data: [
      {
        spans: written,
        processes: Object.fromEntries(services.map((serviceName, at) => [`p${at}`, { serviceName, tags: [] }])),
      },
    ],
    errors: null,
  };
}

export const toZipkin = (spans: DescribedSpan[]) =>
  spans.map(({ resource, span }) => ({
    traceId: span.traceId,
    id: span.spanId,
    parentId: span.parentSpanId,
    kind: KINDS[span.kind]?.toUpperCase(),
    name: span.name.toLowerCase(),
    timestamp: micros(span.startTimeUnixNano),
    duration: micros(span.endTimeUnixNano) - micros(span.startTimeUnixNano),
    localEndpoint: { serviceName: resource["service.name"] },
    tags: Object.fromEntries(toTags(span).map(([key, value]) => [key, key === "error" ? "" : String(value)])),
  }));

/** Writes each record after its length, as the Collector's file exporter does. */
export function withLengthPrefixes(...records: Uint8Array[]) {
  return Buffer.concat(
    records.flatMap((record) => [Buffer.from(Uint32Array.of(record.length).buffer).reverse(), Buffer.from(record)]),
  );
}
