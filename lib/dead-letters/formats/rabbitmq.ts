import { countOf, type Fields, fieldsOf, type Message, textOf } from "../message";
import { millisIfAny, timeOf } from "../time";
import type { Format } from "./format";

interface Delivered {
  exchange: unknown;
  routingKey: unknown;
  id: unknown;
  timestamp: unknown;
  headers: Fields;
  body: Buffer;
  size?: number;
}

/** amqplib wraps a timestamp, and the management API does not. */
const secondsOf = (time: unknown): number | undefined => millisIfAny(fieldsOf(time).value ?? time);

export function messageOfRabbitMq({ exchange, routingKey, id, timestamp, headers, body, size }: Delivered): Message {
  const deaths = (Array.isArray(headers["x-death"]) ? headers["x-death"] : []).map(fieldsOf);
  // After a wait queue the newest death says "expired", whatever went wrong.
  const death = deaths.find(({ reason }) => reason !== "expired") ?? deaths[0];
  const times = deaths.flatMap(({ time }) => secondsOf(time) ?? []);
  const reason = textOf(headers["x-exception-message"] ?? headers["x-exception-stacktrace"]);
  return {
    format: "rabbitmq",
    stamp: [deaths.map(({ queue, reason: why, count }) => [queue, why, count]), reason, textOf(headers.traceparent)],
    guess: textOf(exchange) ?? textOf(routingKey),
    origin: textOf(death?.queue ?? headers["x-first-death-queue"] ?? headers["x-original-routingKey"]),
    id: textOf(id),
    body,
    size,
    headers,
    time: times.length ? timeOf("death", Math.max(...times)) : timeOf("sending", secondsOf(timestamp)),
    reason,
    brokerReason: textOf(death?.reason ?? headers["x-first-death-reason"]),
    attempts: death?.reason === "rejected" ? countOf(death.count) : undefined,
  };
}

/** The management API's answer to a get, which rabbitmqadmin prints too. */
export const rabbitmq: Format = {
  read({ payload, payload_encoding: encoding, payload_bytes: size, exchange, routing_key: routingKey, properties }) {
    if (typeof payload !== "string" || encoding === undefined) return undefined;
    const { message_id: id, timestamp, headers } = fieldsOf(properties);
    const body = Buffer.from(payload, encoding === "base64" ? "base64" : "utf8");
    return messageOfRabbitMq({
      exchange,
      routingKey,
      id,
      timestamp,
      headers: fieldsOf(headers),
      body,
      size: countOf(size),
    });
  },
};
