// Reads one row of `otel_traces`, the table that the OpenTelemetry Collector's ClickHouse exporter fills.
import { BadSpanError } from "../errors";
import { expectList, expectObject, expectText, type Json } from "../json";
import { readJsonSpan } from "../otlp-json";
import { type OtlpAttribute, toInt64 } from "../protobuf";
import { type OriginCache, type SpanWithOrigin, toOtlpAttributes } from "./foreign";
import { isObject, LiteralParser } from "./literal";
import { readNanos } from "./time";

/** Without any one of these columns, the figures would be wrong. */
const NEEDED_COLUMNS = [
  "Timestamp",
  "TraceId",
  "SpanId",
  "ParentSpanId",
  "SpanName",
  "SpanKind",
  "ServiceName",
  "SpanAttributes",
  "Duration",
  "StatusCode",
];
const NESTED_FIELDS = {
  Events: ["Timestamp", "Name", "Attributes"],
  Links: ["TraceId", "SpanId", "TraceState", "Attributes"],
};
export const CLICKHOUSE_COLUMNS = [
  ...NEEDED_COLUMNS,
  ...["TraceState", "ResourceAttributes", "ScopeName", "ScopeVersion", "StatusMessage"],
  ...Object.entries(NESTED_FIELDS).flatMap(([name, fields]) => [name, ...fields.map((field) => `${name}.${field}`)]),
];
/** The columns that hold a map, a JSON object or an array. */
export const COMPOSITE_COLUMN = /^(?:(?:Span|Resource)Attributes$|Events|Links)/;
const EPOCH_SECONDS = /^\d{10}(?:\.\d+)?$/;
const ZONELESS_TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?)$/;

/** Logs and dead letters have trace ids and times too, so a row must also have a column that only spans have. */
export const isClickHouseRow = (row: Json): boolean =>
  ("SpanName" in row || "SpanKind" in row || "SpanAttributes" in row) &&
  NEEDED_COLUMNS.filter((column) => column in row).length >= 3;

export function requireColumns(row: Json): void {
  const missing = NEEDED_COLUMNS.filter(
    (column) => !(column in row || (column === "ServiceName" && "ResourceAttributes" in row)),
  );
  if (missing.length === 0) return;
  const columns = missing.length > 1 ? `columns ${missing.join(", ")} are` : `column ${missing[0]} is`;
  throw new BadSpanError(`the ${columns} missing: export otel_traces with SELECT *`);
}

/** In CSV and TSV, a map or an array arrives as text. */
const parseCell = (sent: unknown, column: string): unknown =>
  typeof sent !== "string"
    ? sent
    : sent === ""
      ? undefined
      : new LiteralParser(sent, `${column} is cut short, or is not as ClickHouse writes it`).readAll();

/** The JSON type stores a text that looks like a time as a time, and writes it with no zone or as epoch seconds. */
const restoreTime = (key: string, text: string): string =>
  key.endsWith("deadline") && EPOCH_SECONDS.test(text)
    ? new Date(Number(text) * 1000).toISOString().replace(".000Z", "Z")
    : text.replace(ZONELESS_TIME, "$1T$2Z");

/** The JSON type splits `operation.id` into nested objects, and this joins them. A Map stays as it is. */
function flatten(object: Json, prefix = "", into: [string, unknown][] = []): [string, unknown][] {
  for (const [key, value] of Object.entries(object)) {
    if (isObject(value)) flatten(value, `${prefix}${key}.`, into);
    else if (prefix && typeof value === "string") into.push([prefix + key, restoreTime(prefix + key, value)]);
    else if (value !== null) into.push([prefix + key, value]);
  }
  return into;
}

const readEntries = (sent: unknown, column: string): [string, unknown][] =>
  flatten(expectObject(parseCell(sent, column), column));

const readAttributes = (sent: unknown, column: string): OtlpAttribute[] => toOtlpAttributes(readEntries(sent, column));

/** A Nested column arrives as one array for each field. With `flatten_nested = 0`, it arrives as one array of tuples. */
function readNested(row: Json, name: keyof typeof NESTED_FIELDS): Json[] {
  const fields = NESTED_FIELDS[name];
  const readArray = (column: string): unknown[] => expectList(parseCell(row[column], column), column);
  const toObject = (values: unknown[]): Json => Object.fromEntries(fields.map((field, at) => [field, values[at]]));
  if (name in row)
    return readArray(name).map((item) => (Array.isArray(item) ? toObject(item) : expectObject(item, name)));
  const arrays = fields.map((field) => readArray(`${name}.${field}`));
  const length = Math.max(...arrays.map((array) => array.length));
  return Array.from({ length }, (_, at) => toObject(arrays.map((array) => array[at])));
}

export function readClickHouseRow(row: Json, origins: OriginCache): SpanWithOrigin {
  requireColumns(row);
  const start = readNanos(row.Timestamp, "Timestamp");
  const duration = expectText(row.Duration, "Duration").replace(/\.0+$/, "");
  if (!/^\d{1,18}$/.test(duration)) throw new BadSpanError("Duration must be a whole number of nanoseconds");
  const links = readNested(row, "Links");
  const span = readJsonSpan({
    traceId: row.TraceId,
    spanId: row.SpanId,
    parentSpanId: row.ParentSpanId,
    traceState: row.TraceState,
    name: row.SpanName,
    kind: row.SpanKind,
    status: { code: row.StatusCode, message: row.StatusMessage },
    links: links.map((link) => ({ traceId: link.TraceId, spanId: link.SpanId, traceState: link.TraceState })),
  });
  span.startTimeUnixNano = toInt64(start);
  span.endTimeUnixNano = toInt64(start + BigInt(duration));
  span.attributes = readAttributes(row.SpanAttributes, "SpanAttributes");
  span.events = readNested(row, "Events").map((event) => ({
    name: expectText(event.Name, "Events.Name"),
    timeUnixNano: toInt64(event.Timestamp === undefined ? start : readNanos(event.Timestamp, "Events.Timestamp")),
    attributes: readAttributes(event.Attributes, "Events.Attributes"),
  }));
  for (const [at, link] of span.links.entries())
    link.attributes = readAttributes(links[at]?.Attributes, "Links.Attributes");

  const service = expectText(row.ServiceName, "ServiceName");
  const readResource = (): Map<string, unknown> => {
    const resource = new Map(readEntries(row.ResourceAttributes, "ResourceAttributes"));
    return service ? resource.set("service.name", service) : resource;
  };
  const origin = origins.intern(
    JSON.stringify([service, row.ResourceAttributes]),
    readResource,
    expectText(row.ScopeName, "ScopeName"),
    expectText(row.ScopeVersion, "ScopeVersion"),
  );
  return { origin, span };
}
