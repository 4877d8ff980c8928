// What is stored of a RabbitMQ message, and what a replay or a return from custody sends of it.
import type { Message as Delivered } from "amqplib";
import type { BrokerMessage } from "../broker";
import { readRabbitMqMessage, readRoutingKeys } from "../formats/rabbitmq";
import { isFailureHeader } from "../frameworks";
import { type Fields, toFields } from "../message";
import { joinHeaders, joinProperties, splitHeaders, splitProperties } from "./rabbitmq-properties";
import type { OutgoingMessage } from "./rabbitmq-publisher";
import { decodeProperties, encodeProperties, encodeTable, readWireProperties } from "./rabbitmq-wire";

export interface RabbitMqOriginal {
  content: Buffer;
  /** The bytes that the broker sent. In an original that 0.5.0 stored, these are the values that amqplib decoded. */
  properties: Buffer | Delivered["properties"];
  /**
   * The routing key with which the message reached the dead-letter queue, unless that key was just the queue's name.
   */
  routingKey?: string;
}

/** A quorum queue's counts of its own deliveries. */
const DELIVERY_COUNT = /^x-(?:delivery|acquired)-count$/;
const DEATH_RECORD = /^x-(?:death$|(?:first|last)-death-)/;

export const isCounted = ({ properties }: Delivered): boolean => properties.headers?.["x-delivery-count"] !== undefined;

/** amqplib rounds a long that is past 2^53. Such a header is often an id, so it is given as its exact digits. */
function readExactHeaders(headers: Fields, wire: Buffer): Fields {
  const isRounded = (value: unknown): boolean => Number.isInteger(value) && !Number.isSafeInteger(value);
  if (!Object.values(headers).some(isRounded)) return headers;
  const exact = splitHeaders(splitProperties(wire).headers)
    .filter(({ name, tag }) => tag === "l" && isRounded(headers[name]))
    .map(({ name, bytes }) => [name, String(bytes.readBigInt64BE(bytes.length - 8))]);
  return { ...headers, ...Object.fromEntries(exact) };
}

export function toBrokerMessage(delivered: Delivered, queue: string): BrokerMessage<RabbitMqOriginal> {
  const { content, fields } = delivered;
  const { messageId: id, timestamp, headers = {} } = delivered.properties;
  const properties = readWireProperties(delivered);
  const routingKey = fields.exchange === "" || fields.routingKey === queue ? undefined : fields.routingKey;
  return {
    message: readRabbitMqMessage({
      ...fields,
      id,
      timestamp,
      headers: readExactHeaders(headers, properties),
      body: content,
    }),
    original: { content, properties, routingKey },
    counted: isCounted(delivered),
  };
}

/**
 * Gives a type to each integer in a decoded header. The broker writes longs in `x-death`. Elsewhere the type is lost,
 * and an int is what most clients write.
 */
function guessIntegerTypes(value: unknown, type: "int" | "long"): unknown {
  if (typeof value === "number") return value === (value | 0) ? { "!": type, value } : value;
  if (Array.isArray(value)) return value.map((each) => guessIntegerTypes(each, type));
  // amqplib marks a timestamp and a decimal with "!".
  if (typeof value !== "object" || value === null || Buffer.isBuffer(value) || "!" in value) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, each]) => [name, guessIntegerTypes(each, name === "x-death" ? "long" : type)]),
  );
}

function toWireProperties({ properties }: RabbitMqOriginal): Buffer {
  if (Buffer.isBuffer(properties)) return properties;
  const { headers, ...others } = properties;
  return joinProperties({
    ...splitProperties(encodeProperties(others)),
    headers: headers && encodeTable(toFields(guessIntegerTypes(headers, "int"))),
  });
}

/** Copies the properties byte for byte, apart from the headers that are dropped or added. */
function rewriteProperties(wire: Buffer, user: string, isDropped: (name: string) => boolean, added: Fields): Buffer {
  const properties = splitProperties(wire);
  const headers = [
    // BCC would send the message to more queues.
    ...splitHeaders(properties.headers).filter(
      ({ name }) => !(name === "BCC" || DELIVERY_COUNT.test(name) || isDropped(name) || Object.hasOwn(added, name)),
    ),
    ...splitHeaders(encodeTable(added)),
  ];
  return joinProperties({
    ...properties,
    headers: properties.headers || headers.length > 0 ? joinHeaders(headers) : undefined,
    // The broker refuses a message that carries another user's id.
    userId: properties.userId?.toString("utf8", 1) === user ? properties.userId : undefined,
  });
}

/** The message as its producer sent it, with no record of its failures. */
export function prepareReplay(
  original: RabbitMqOriginal,
  target: string,
  user: string,
  addedHeaders: Record<string, string>,
): OutgoingMessage {
  const wire = toWireProperties(original);
  const { headers = {} } = decodeProperties(wire);
  const [routingKey = target, ...CC] = readRoutingKeys(headers) ?? [original.routingKey];
  // The broker removes the CC header when it gives a dead letter a new routing key.
  const added = { ...addedHeaders, ...(CC.length > 0 && { CC }) };
  return {
    routingKey,
    hasMoreKeys: CC.length > 0 || "CC" in headers,
    properties: rewriteProperties(wire, user, (name) => DEATH_RECORD.test(name) || isFailureHeader(name), added),
    content: original.content,
  };
}

/**
 * The message as the dead-letter queue held it. Its death record stays, because that is part of its fingerprint.
 * Without `keepsKeys`, the message has only the queue's name as its routing key.
 */
export function prepareReturn(
  original: RabbitMqOriginal,
  queue: string,
  user: string,
  keepsKeys: boolean,
): OutgoingMessage {
  const wire = toWireProperties(original);
  return {
    routingKey: (keepsKeys ? original.routingKey : undefined) ?? queue,
    hasMoreKeys: keepsKeys && "CC" in (decodeProperties(wire).headers ?? {}),
    properties: rewriteProperties(wire, user, (name) => name === "CC" && !keepsKeys, {}),
    content: original.content,
  };
}
