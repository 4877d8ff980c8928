// Reads the JSON that Kafka's tools write: kcat, rpk, AKHQ, Kafka UI, Redpanda Console and Confluent's console. They
// differ in the names of their fields, and in the way they list headers.
import { isUtf8 } from "node:buffer";
import { isBinaryNumberHeader } from "../frameworks";
import { createFieldFinder, type Fields, type RawMessage, toBody, toFields, toText } from "../message";
import type { ExportFormat } from "./format";
import { type KafkaRecord, readKafkaMessage } from "./kafka";

/** Redpanda Console wraps each key, value and header in an object that also names its encoding. */
function unwrapPayload(value: unknown): unknown {
  const wrapper = toFields(value);
  return "encoding" in wrapper && ("payload" in wrapper || "isPayloadNull" in wrapper) ? wrapper.payload : value;
}

/**
 * kcat writes a header's bytes raw, and they arrive here as one character for each byte. Other tools decode them as
 * UTF-8 first.
 */
function toHeaderBytes(name: string, value: unknown): Buffer {
  const decoded = toBody(value);
  const text = decoded.toString();
  const raw = Buffer.from(text, "latin1");
  if (raw.toString("latin1") !== text) return decoded;
  const isNumber = ({ length }: Buffer): boolean => length === 4 || length === 8;
  return (isBinaryNumberHeader(name) ? isNumber(raw) || !isNumber(decoded) : isUtf8(raw)) ? raw : decoded;
}

/** Headers are an object, a list of objects with a key and a value, or a list in which names and values alternate. */
function listHeaders(headers: unknown): [string, unknown][] {
  if (!Array.isArray(headers)) return Object.entries(toFields(headers));
  return headers.flatMap((item, at): [string, unknown][] => {
    if (typeof headers[0] === "string") return at % 2 ? [] : [[String(item), headers[at + 1]]];
    const field = createFieldFinder(item);
    const name = toText(field("key", "name"));
    return name === undefined ? Object.entries(toFields(item)) : [[name, unwrapPayload(field("value", "stringvalue"))]];
  });
}

export function readKafkaExport(record: Fields, queue: string | undefined): RawMessage | undefined {
  const field = createFieldFinder(record);
  const [partition, offset] = [field("partition", "partitionid"), field("offset")];
  if (toText(partition) === undefined || toText(offset) === undefined) return undefined;
  const topic = field("topic", "topicname");
  // A line of a log may also name a partition and an offset.
  if ((topic ?? field("key", "value", "content", "payload", "headers")) === undefined) return undefined;
  const key = unwrapPayload(field("key"));
  const headers: KafkaRecord["headers"] = listHeaders(field("headers")).map(([name, value]) => [
    name,
    toHeaderBytes(name, value),
  ]);
  return readKafkaMessage(
    {
      topic: toText(toFields(topic).name ?? topic),
      partition,
      offset,
      timestamp: field("ts", "timestamp"),
      headers,
      key: key == null ? null : toBody(key),
      body: toBody(field("payload") ?? unwrapPayload(field("value", "content", "message"))),
    },
    queue,
  );
}

export const kafkaTools: ExportFormat = {
  lists: ["results", "messages"],
  read(outer, queue) {
    // The API of Kafka UI sends each record in an event.
    const record = outer.type === "MESSAGE" ? toFields(outer.message) : outer;
    return "offset" in record || "Offset" in record ? readKafkaExport(record, queue) : undefined;
  },
};
