import { addFrameworkFacts } from "../frameworks";
import { readOriginalRoutingKey, readRawException } from "../frameworks/spring-amqp";
import { type Fields, type RawMessage, toCount, toFields, toText } from "../message";
import type { ExportFormat } from "./format";
import { toMessageTime, tryParseMillis } from "./time";

interface RabbitMqRecord {
  exchange: unknown;
  routingKey: unknown;
  id: unknown;
  timestamp: unknown;
  headers: Fields;
  body: Buffer;
  size?: number;
}

/** amqplib wraps a timestamp in an object, and the management API gives a plain number. */
const readTimestamp = (time: unknown): number | undefined => tryParseMillis(toFields(time).value ?? time);

const readDeaths = (headers: Fields): Fields[] =>
  (Array.isArray(headers["x-death"]) ? headers["x-death"] : []).map(toFields);

/**
 * Finds the death that explains the failure. After a wait queue, the newest death says "expired" whatever went wrong.
 */
const findDecisiveDeath = (deaths: Fields[]): Fields | undefined =>
  deaths.find(({ reason }) => reason !== "expired") ?? deaths[0];

/**
 * Returns the routing key with which the message reached the queue where it died, followed by its CC keys. Returns
 * undefined if the headers do not record them.
 */
export function readRoutingKeys(headers: Fields): string[] | undefined {
  const keys = [
    findDecisiveDeath(readDeaths(headers))?.["routing-keys"] ?? readOriginalRoutingKey(headers) ?? [],
  ].flat();
  return keys.length > 0 ? keys.map(String) : undefined;
}

export function readRabbitMqMessage({
  exchange,
  routingKey,
  id,
  timestamp,
  headers,
  body,
  size,
}: RabbitMqRecord): RawMessage {
  const deaths = readDeaths(headers);
  const death = findDecisiveDeath(deaths);
  const times = deaths.flatMap(({ time }) => readTimestamp(time) ?? []);
  const counts = deaths.map(({ queue, reason, count }) => [queue, reason, count]);
  const message: RawMessage = {
    format: "rabbitmq",
    stamp: [counts, readRawException(headers), toText(headers.traceparent)],
    guess: toText(exchange) ?? toText(routingKey),
    origin: toText(death?.queue ?? headers["x-first-death-queue"]),
    id: toText(id),
    body,
    size,
    headers,
    time: times.length
      ? toMessageTime("death", Math.max(...times))
      : toMessageTime("sending", readTimestamp(timestamp)),
    brokerReason: toText(death?.reason ?? headers["x-first-death-reason"]),
    attempts: death?.reason === "rejected" ? toCount(death.count) : undefined,
  };
  return addFrameworkFacts(message, { route: { exchange: toText(exchange), key: toText(routingKey) } });
}

/** The management API's answer to a get request. rabbitmqadmin prints the same format. */
export const rabbitmq: ExportFormat = {
  read({ payload, payload_encoding: encoding, payload_bytes: size, exchange, routing_key: routingKey, properties }) {
    if (typeof payload !== "string" || encoding === undefined) return undefined;
    const { message_id: id, timestamp, headers } = toFields(properties);
    const body = Buffer.from(payload, encoding === "base64" ? "base64" : "utf8");
    return readRabbitMqMessage({
      exchange,
      routingKey,
      id,
      timestamp,
      headers: toFields(headers),
      body,
      size: toCount(size),
    });
  },
};
