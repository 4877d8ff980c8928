import { addFrameworkFacts } from "../frameworks";
import {
  createFieldFinder,
  type Fields,
  type RawMessage,
  readJsonBuffer,
  toBody,
  toCount,
  toFields,
  toText,
} from "../message";
import type { ExportFormat } from "./format";
import { parseMillis, toMessageTime } from "./time";

/** The reasons that the broker itself gives. Any other reason comes from the application. */
const BROKER_REASON =
  /^(?:MaxDeliveryCountExceeded|TTLExpiredException|HeaderSizeExceeded|MaxTransferHopCountExceeded)$/;

/** The JavaScript SDK writes a 64-bit integer to JSON as two 32-bit halves. */
function readSequenceNumber(value: unknown): string | undefined {
  const { low, high } = toFields(value);
  return typeof low === "number" && typeof high === "number"
    ? String((BigInt(high) << 32n) + BigInt(low >>> 0))
    : toText(value);
}

/** The JavaScript SDK writes `messageId`, .NET `MessageId`, and Python `message_id`. */
export function readServiceBusMessage(record: Fields): RawMessage {
  const field = createFieldFinder(record);
  const headers = toFields(field("applicationproperties", "userproperties"));
  const readField = (name: string): string | undefined => toText(field(name) ?? createFieldFinder(headers)(name));
  const deadLetterReason = readField("deadletterreason");
  const byBroker = BROKER_REASON.test(deadLetterReason ?? "");
  const body = field("body");
  const [session, sequenceNumber] = [toText(field("sessionid")), readSequenceNumber(field("sequencenumber"))];
  return addFrameworkFacts({
    format: "service-bus",
    stamp: [sequenceNumber],
    order: session === undefined ? undefined : { key: session, position: sequenceNumber },
    stampIsEnough: field("sequencenumber") !== undefined,
    guess: "Service Bus",
    origin: readField("deadlettersource"),
    id: toText(field("messageid")),
    body: readJsonBuffer(body) ?? toBody(body),
    headers,
    time: toMessageTime("sending", parseMillis(field("enqueuedtimeutc", "enqueuedtime"))),
    reason: byBroker
      ? undefined
      : [deadLetterReason, readField("deadlettererrordescription")].filter(Boolean).join(": ") || undefined,
    brokerReason: byBroker ? deadLetterReason : undefined,
    attempts: deadLetterReason === "MaxDeliveryCountExceeded" ? toCount(Number(field("deliverycount")) - 1) : undefined,
  });
}

const DISTINCTIVE_FIELD = /^(?:dead_?letter_?reason|enqueued_?time(?:_?utc)?)$/i;

/** Messages that were peeked with an SDK and written as JSON. */
export const serviceBus: ExportFormat = {
  read: (record) =>
    Object.keys(record).some((name) => DISTINCTIVE_FIELD.test(name)) ? readServiceBusMessage(record) : undefined,
};
