import { isUtf8 } from "node:buffer";
import { type RawMessage, toBody, toCount, toFields, toText } from "../message";
import type { ExportFormat } from "./format";
import { toMessageTime, tryParseMillis } from "./time";

interface KafkaRecord {
  topic: string;
  partition: unknown;
  offset: unknown;
  timestamp: unknown;
  /** The headers in their original order. A name may occur more than once. */
  headers: [name: string, value: Buffer | null][];
  key: Buffer | null;
  body: Buffer;
}

const SPRING_NUMBER =
  /^(?:kafka_(?:dlt-)?original-(?:partition|offset|timestamp)|kafka_deliveryAttempt|retry_topic-(?:attempts|\w+-timestamp))$/;
/** Spring puts this text before the listener's own error. */
const SPRING_WRAPPER = /^Listener (?:method '.*?' threw exception|failed);?\s*(?:nested exception is )?/s;

/** Spring writes numbers as big-endian bytes. Returns undefined if re-encoding the export has damaged them. */
function readSpringNumber(bytes: Buffer): string | undefined {
  if (/^\d+$/.test(bytes.toString("latin1"))) return bytes.toString();
  return bytes.length <= 8 && !bytes.includes("\uFFFD") && bytes.length > 0
    ? String(BigInt(`0x${bytes.toString("hex")}`))
    : undefined;
}

export function readKafkaMessage({
  topic,
  partition,
  offset,
  timestamp,
  headers: pairs,
  key,
  body,
}: KafkaRecord): RawMessage {
  const values = pairs.map(
    ([name, bytes]) => [name, bytes && SPRING_NUMBER.test(name) ? readSpringNumber(bytes) : bytes] as const,
  );
  const headers = Object.fromEntries(values);
  // Each retry topic adds its own headers. The first header of a name says where the message began.
  const earliest = Object.fromEntries(values.toReversed());
  const original = (part: string): string | undefined =>
    toText(
      earliest[`kafka_original-${part}`] ??
        earliest[`kafka_dlt-original-${part}`] ??
        earliest[`__connect.errors.${part}`],
    );
  const exception = (spring: string, connect = spring): string | undefined =>
    toText(
      headers[`kafka_dlt-exception-${spring}`] ??
        headers[`kafka_exception-${spring}`] ??
        headers[`__connect.errors.exception.${connect}`],
    );
  const type = (exception("cause-fqcn") ?? exception("fqcn", "class.name"))?.split(".").at(-1);
  const text = exception("message")?.replace(SPRING_WRAPPER, "");
  const [from, at] = original("topic") ? [original("partition"), original("offset")] : [partition, offset];
  return {
    format: "kafka",
    stamp: [topic, String(partition), String(offset)],
    stampIsEnough: true,
    queue: topic,
    origin: original("topic"),
    group: original("consumer-group"),
    id: from === undefined || at === undefined ? undefined : `${from}:${at}`,
    order: key === null ? undefined : { key: key.toString("base64"), position: toText(at) },
    originPartition: original("partition") === undefined ? undefined : Number(original("partition")),
    body,
    headers,
    // Kafka Connect keeps the record's original timestamp, which is the time of sending.
    time: toMessageTime("__connect.errors.topic" in headers ? "sending" : "death", tryParseMillis(timestamp)),
    reason: (text && type && !text.includes(type) ? `${type}: ${text}` : text || type) || undefined,
    attempts: toCount(headers.kafka_deliveryAttempt),
  };
}

/**
 * kcat writes a header's bytes raw. They arrive here as one character for each byte, unless a tool has re-encoded the
 * file.
 */
function toHeaderBytes(name: string, value: unknown): Buffer {
  const text = String(value ?? "");
  const raw = Buffer.from(text, "latin1");
  return raw.toString("latin1") === text && (isUtf8(raw) || SPRING_NUMBER.test(name)) ? raw : Buffer.from(text);
}

/** The output of `kcat -J`. */
export const kafka: ExportFormat = {
  read({ topic, partition, offset, ts, headers, key, payload }) {
    if (typeof topic !== "string" || partition === undefined || offset === undefined) return undefined;
    const pairs = Array.isArray(headers)
      ? headers.flatMap((name, at) => (at % 2 ? [] : [[String(name), headers[at + 1]] as const]))
      : Object.entries(toFields(headers));
    const bytes = pairs.map(([name, value]): [string, Buffer] => [name, toHeaderBytes(name, value)]);
    return readKafkaMessage({
      topic,
      partition,
      offset,
      timestamp: ts,
      headers: bytes,
      key: key == null ? null : toBody(key),
      body: toBody(payload),
    });
  },
};
