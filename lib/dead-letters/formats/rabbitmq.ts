import { type Fields, type RawMessage, toCount, toFields, toText } from "../ingest/message";
import { millisIfAny, toMessageTime } from "../ingest/time";
import type { ExportFormat } from "./format";

interface Delivered {
  exchange: unknown;
  routingKey: unknown;
  id: unknown;
  timestamp: unknown;
  headers: Fields;
  body: Buffer;
  size?: number;
}

/** amqplib wraps a timestamp in an object, and the management API gives a plain number. */
const secondsOf = (time: unknown): number | undefined => millisIfAny(toFields(time).value ?? time);

const deathsIn = (headers: Fields): Fields[] =>
  (Array.isArray(headers["x-death"]) ? headers["x-death"] : []).map(toFields);

/**
 * Finds the death that explains the failure. After a wait queue, the newest death says "expired" whatever went wrong.
 */
const decisiveAmong = (deaths: Fields[]): Fields | undefined =>
  deaths.find(({ reason }) => reason !== "expired") ?? deaths[0];

/**
 * Returns the routing key with which the message reached the queue where it died, followed by its CC keys. Returns
 * undefined if the headers do not record them.
 */
export function readRoutingKeys(headers: Fields): string[] | undefined {
  const keys = [decisiveAmong(deathsIn(headers))?.["routing-keys"] ?? headers["x-original-routingKey"] ?? []].flat();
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
}: Delivered): RawMessage {
  const deaths = deathsIn(headers);
  const death = decisiveAmong(deaths);
  const times = deaths.flatMap(({ time }) => secondsOf(time) ?? []);
  const reason = toText(headers["x-exception-message"] ?? headers["x-exception-stacktrace"]);
  return {
    format: "rabbitmq",
    stamp: [deaths.map(({ queue, reason: why, count }) => [queue, why, count]), reason, toText(headers.traceparent)],
    guess: toText(exchange) ?? toText(routingKey),
    origin: toText(death?.queue ?? headers["x-first-death-queue"] ?? headers["x-original-routingKey"]),
    id: toText(id),
    body,
    size,
    headers,
    time: times.length ? toMessageTime("death", Math.max(...times)) : toMessageTime("sending", secondsOf(timestamp)),
    reason,
    brokerReason: toText(death?.reason ?? headers["x-first-death-reason"]),
    attempts: death?.reason === "rejected" ? toCount(death.count) : undefined,
  };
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
