import { type Fields, parseFields, type RawMessage, toText } from "../message";

/** A message as any broker carries it. */
export interface CarriedMessage {
  /** If a name occurs more than once, `headers` has its last value and `firstHeaders` its first. */
  headers: Fields;
  firstHeaders: Fields;
  /** The name of the queue that holds the dead letter, or the best guess at it. */
  queue: string | undefined;
  /** The source queue, if the broker names one. */
  origin: string | undefined;
  /** The exchange and the routing key through which the message reached the dead-letter queue. */
  route: { exchange?: string; key?: string };
}

/** What an envelope holds. */
export interface Unwrapped {
  headers: Fields;
  /** Absent if the envelope itself is what people should see. */
  payload?: Buffer;
}

export interface FrameworkFacts
  extends Pick<RawMessage, "origin" | "group" | "id" | "time" | "reason" | "attempts" | "deadline"> {
  /** The record's place in its Kafka source topic. A part is undefined if it is missing or damaged. */
  position?: { partition: string | undefined; offset: string | undefined };
  /** The framework gives the dead letter the timestamp of the original record, so that is not the time of death. */
  keepsTimestamp?: boolean;
}

/** What one framework writes on a message, whichever broker carries it. */
export interface Framework {
  /** The headers that describe a failure or count retries. The consumer does not need them. */
  failureHeaders?: RegExp;
  /** `read` is called only for a message that has one of these headers. By default they are the failure headers. */
  markers?: RegExp;
  /** The headers that hold a big-endian number. */
  binaryNumbers?: RegExp;
  /** Returns undefined unless the message has this framework's envelope. */
  unwrap?(payload: Buffer, headers: Fields): Unwrapped | undefined;
  read?(message: CarriedMessage): FrameworkFacts | undefined;
}

/** Parses a body only if it contains `field`, because most bodies are not envelopes. */
export const parseEnvelope = (body: Buffer, field: string): Fields =>
  body.includes(`"${field}"`) ? parseFields(body) : {};

/** Reads the headers whose names are `prefix` followed by topic, partition and offset. */
export function readKafkaSource(headers: Fields, prefix: string): FrameworkFacts | undefined {
  const read = (part: string): string | undefined => toText(headers[prefix + part]);
  const origin = read("topic");
  return origin ? { origin, position: { partition: read("partition"), offset: read("offset") } } : undefined;
}
