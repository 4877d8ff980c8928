// Turns a Kafka record into a dead letter, and a dead letter's original into the record that a replay sends.
import type { BrokerMessage } from "../broker";
import { readKafkaMessage } from "../formats/kafka";
import { isFailureHeader } from "../frameworks";
import type { RawMessage } from "../message";

export interface RecordContent {
  key: Buffer | null;
  /** Null in a tombstone. */
  value: Buffer | null;
  /** The headers in their order. A name may occur more than once. */
  headers: [name: Buffer, value: Buffer | null][];
}

export interface StoredRecord extends RecordContent {
  offset: bigint;
  timestamp: bigint;
}

export interface OutgoingRecord extends RecordContent {
  topic: string;
  /** The partition of this topic that held the record before, if the record says so. */
  originPartition: number | undefined;
}

/** Goodput 0.5.0 stored the headers by name, with a list of values for a name that was repeated. */
type HeadersByName = Record<string, Buffer | null | (Buffer | null)[]>;

export type KafkaOriginal = Omit<RecordContent, "headers"> & { headers: RecordContent["headers"] | HeadersByName };

function readRecord(topic: string, partition: number, record: StoredRecord): RawMessage {
  return readKafkaMessage({
    topic,
    partition,
    offset: String(record.offset),
    timestamp: String(record.timestamp),
    headers: record.headers.map(([name, value]) => [name.toString(), value]),
    key: record.key,
    body: record.value ?? Buffer.alloc(0),
  });
}

export function toBrokerMessage(topic: string, partition: number, record: StoredRecord): BrokerMessage<KafkaOriginal> {
  const { key, value, headers } = record;
  return { message: readRecord(topic, partition, record), original: { key, value, headers } };
}

function listHeaders({ headers }: KafkaOriginal): RecordContent["headers"] {
  if (Array.isArray(headers)) return headers;
  return Object.entries(headers).flatMap(([name, values]) =>
    [values].flat().map((value): [Buffer, Buffer | null] => [Buffer.from(name), value]),
  );
}

export function toOutgoingRecord(
  topic: string,
  original: KafkaOriginal,
  addedHeaders: Record<string, string>,
): OutgoingRecord {
  const { key, value } = original;
  const headers = listHeaders(original);
  // Where a record came from does not depend on its place in the dead-letter topic, which an original does not keep.
  const { origin, originPartition } = readRecord("", 0, { key, value, headers, offset: 0n, timestamp: 0n });
  // A record that died again after a replay already has the added headers.
  const isKept = (name: string): boolean => !isFailureHeader(name) && !Object.hasOwn(addedHeaders, name);
  return {
    topic,
    originPartition: origin === topic ? originPartition : undefined,
    key,
    value,
    headers: [
      ...headers.filter(([name]) => isKept(name.toString())),
      ...Object.entries(addedHeaders).map(([name, text]): [Buffer, Buffer] => [Buffer.from(name), Buffer.from(text)]),
    ],
  };
}
