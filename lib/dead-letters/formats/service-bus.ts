import { bodyOf, countOf, type Fields, fieldsOf, loosely, type Message, textOf } from "../message";
import { millisOf, timeOf } from "../time";
import type { Format } from "./format";

/** The reasons that the broker itself gives. Any other is the application's. */
const BROKER_REASON =
  /^(?:MaxDeliveryCountExceeded|TTLExpiredException|HeaderSizeExceeded|MaxTransferHopCountExceeded)$/;

/** The JavaScript SDK's 64-bit integer is written to JSON as its two halves. */
function sequenceOf(value: unknown): string | undefined {
  const { low, high } = fieldsOf(value);
  return typeof low === "number" && typeof high === "number"
    ? String((BigInt(high) << 32n) + BigInt(low >>> 0))
    : textOf(value);
}

/** The JavaScript SDK writes `messageId`, .NET `MessageId`, and Python `message_id`. */
export function messageOfServiceBus(record: Fields): Message {
  const field = loosely(record);
  const headers = fieldsOf(field("applicationproperties", "userproperties"));
  const given = (name: string): string | undefined => textOf(field(name) ?? loosely(headers)(name));
  const word = given("deadletterreason");
  const byBroker = BROKER_REASON.test(word ?? "");
  const body = field("body");
  const { type, data } = fieldsOf(body);
  return {
    format: "service-bus",
    stamp: [sequenceOf(field("sequencenumber"))],
    stampIsEnough: field("sequencenumber") !== undefined,
    guess: "Service Bus",
    origin: given("deadlettersource"),
    id: textOf(field("messageid")),
    body: type === "Buffer" && Array.isArray(data) ? Buffer.from(data) : bodyOf(body),
    headers,
    time: timeOf("sending", millisOf(field("enqueuedtimeutc", "enqueuedtime"))),
    reason: byBroker ? undefined : [word, given("deadlettererrordescription")].filter(Boolean).join(": ") || undefined,
    brokerReason: byBroker ? word : undefined,
    attempts: word === "MaxDeliveryCountExceeded" ? countOf(Number(field("deliverycount")) - 1) : undefined,
  };
}

const TELLING = /^(?:dead_?letter_?reason|enqueued_?time(?:_?utc)?)$/i;

/** Peeked messages, written as JSON. */
export const serviceBus: Format = {
  read: (record) => (Object.keys(record).some((name) => TELLING.test(name)) ? messageOfServiceBus(record) : undefined),
};
