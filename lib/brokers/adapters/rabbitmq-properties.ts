// Splits a message's encoded properties into parts and joins them again. No value is decoded, so none can change.
// The layout is in the AMQP 0-9-1 specification, and the type tags are in https://www.rabbitmq.com/amqp-0-9-1-errata.

/** A size in bytes, or the kind of length that comes before the value. */
type Size = number | "shortLength" | "longLength";

/** In the order in which they are encoded. The first has the highest bit of the flags. */
const PROPERTY_SIZES = {
  contentType: "shortLength",
  contentEncoding: "shortLength",
  headers: "longLength",
  deliveryMode: 1,
  priority: 1,
  correlationId: "shortLength",
  replyTo: "shortLength",
  expiration: "shortLength",
  messageId: "shortLength",
  timestamp: 8,
  type: "shortLength",
  userId: "shortLength",
  appId: "shortLength",
  clusterId: "shortLength",
} satisfies Record<string, Size>;

const TAGS_BY_SIZE: [Size, string][] = [
  [0, "V"],
  [1, "tbB"],
  [2, "su"],
  [4, "Iif"],
  [5, "D"],
  [8, "lLdT"],
  ["longLength", "SxAF"],
];
const VALUE_SIZES = new Map(TAGS_BY_SIZE.flatMap(([size, tags]) => Array.from(tags, (tag) => [tag, size])));

type PropertyName = keyof typeof PROPERTY_SIZES;
const PROPERTY_NAMES = Object.keys(PROPERTY_SIZES) as PropertyName[];

export type EncodedProperties = Partial<Record<PropertyName, Buffer>>;

export interface EncodedHeader {
  name: string;
  tag: string;
  /** The name, the tag and the value. */
  bytes: Buffer;
}

function findEnd(bytes: Buffer, at: number, size: Size): number {
  if (size === "shortLength") return at + 1 + bytes.readUInt8(at);
  return size === "longLength" ? at + 4 + bytes.readUInt32BE(at) : at + size;
}

export function splitProperties(wire: Buffer): EncodedProperties {
  const flags = wire.readUInt16BE(0);
  const properties: EncodedProperties = {};
  let at = 2;
  for (const [place, name] of PROPERTY_NAMES.entries()) {
    if (!(flags & (0x8000 >> place))) continue;
    const end = findEnd(wire, at, PROPERTY_SIZES[name]);
    properties[name] = wire.subarray(at, end);
    at = end;
  }
  return properties;
}

export function joinProperties(properties: EncodedProperties): Buffer {
  const flags = PROPERTY_NAMES.reduce((sum, name, place) => (properties[name] ? sum | (0x8000 >> place) : sum), 0);
  return Buffer.concat([Buffer.of(flags >> 8, flags), ...PROPERTY_NAMES.flatMap((name) => properties[name] ?? [])]);
}

export function splitHeaders(table: Buffer | undefined): EncodedHeader[] {
  const headers: EncodedHeader[] = [];
  for (let at = 4; table && at < table.length; ) {
    const tagAt = findEnd(table, at, "shortLength");
    const tag = table.toString("latin1", tagAt, tagAt + 1);
    // amqplib has already refused any table with an unknown tag.
    const end = findEnd(table, tagAt + 1, VALUE_SIZES.get(tag) as Size);
    headers.push({ name: table.toString("utf8", at + 1, tagAt), tag, bytes: table.subarray(at, end) });
    at = end;
  }
  return headers;
}

export function joinHeaders(headers: EncodedHeader[]): Buffer {
  const table = Buffer.concat([Buffer.alloc(4), ...headers.map(({ bytes }) => bytes)]);
  table.writeUInt32BE(table.length - 4);
  return table;
}
