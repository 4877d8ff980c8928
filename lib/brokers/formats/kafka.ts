import { addFrameworkFacts, isBinaryNumberHeader } from "../frameworks";
import { type RawMessage, toText } from "../message";
import { toMessageTime, tryParseMillis } from "./time";

export interface KafkaRecord {
  /** Some tools leave the topic out of their exports. */
  topic: string | undefined;
  partition: unknown;
  offset: unknown;
  timestamp: unknown;
  /** The headers in their original order. A name may occur more than once. */
  headers: [name: string, value: Buffer | null][];
  key: Buffer | null;
  body: Buffer;
}

/** Reads a big-endian number, or the digits that a tool wrote for one. Returns undefined if an export damaged it. */
function readBinaryNumber(bytes: Buffer): string | undefined {
  if (/^\d+$/.test(bytes.toString("latin1"))) return bytes.toString();
  return bytes.length <= 8 && !bytes.includes("\uFFFD") && bytes.length > 0
    ? String(BigInt(`0x${bytes.toString("hex")}`))
    : undefined;
}

/** `queue` is the name that the user gave for a record that has no topic. */
export function readKafkaMessage(record: KafkaRecord, queue?: string): RawMessage {
  const { topic, partition, offset, timestamp, key, body } = record;
  const values = record.headers.map(
    ([name, bytes]) => [name, bytes && isBinaryNumberHeader(name) ? readBinaryNumber(bytes) : bytes] as const,
  );
  // Without its topic, a partition and an offset could be those of any record, so the body is needed too.
  const identify = (name: string | undefined): Pick<RawMessage, "stamp" | "stampIsEnough"> => ({
    stamp: [name, String(partition), String(offset)],
    stampIsEnough: name !== undefined,
  });
  const ownId = `${partition}:${offset}`;
  const message = addFrameworkFacts(
    {
      format: "kafka",
      ...identify(topic),
      queue: topic,
      id: ownId,
      order: key === null ? undefined : { key: key.toString("base64"), position: toText(offset) },
      body,
      headers: Object.fromEntries(values),
      time: toMessageTime("death", tryParseMillis(timestamp)),
    },
    { firstHeaders: Object.fromEntries(values.toReversed()) },
  );
  message.guess = message.origin ? `${message.origin} dead letters` : "Kafka";
  message.aliases = [
    // Version 0.5.0 identified a record by its place in the source topic, if it could read that place.
    ...(message.id === ownId ? [] : [{ id: message.id }]),
    identify(topic === undefined ? queue : undefined),
  ];
  return message;
}
