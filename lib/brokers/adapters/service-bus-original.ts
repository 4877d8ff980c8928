// What is stored of a Service Bus message, and what a replay sends of it.
import type { ServiceBusMessage, ServiceBusReceivedMessage } from "@azure/service-bus";
import type { BrokerMessage } from "../broker";
import { readServiceBusMessage } from "../formats/service-bus";
import { isFailureHeader } from "../frameworks";
import { type EncodedProperty, readEncodedProperties, toTypedValue } from "./service-bus-properties";

export interface ServiceBusOriginal extends ServiceBusMessage {
  bodyType: string | undefined;
  /** An original that 0.5.0 stored has `applicationProperties` instead. */
  encodedProperties?: EncodedProperty[];
}

const KEPT_FIELDS = [
  "messageId",
  "contentType",
  "correlationId",
  "sessionId",
  "partitionKey",
  "replyToSessionId",
  "subject",
  "to",
  "replyTo",
] as const;
const DEATH_RECORD = ["DeadLetterReason", "DeadLetterErrorDescription"];

export function toBrokerMessage(received: ServiceBusReceivedMessage, queue: string): BrokerMessage<ServiceBusOriginal> {
  const { bodyType } = received._rawAmqpMessage;
  return {
    message: {
      ...readServiceBusMessage({ ...received, sequenceNumber: String(received.sequenceNumber) }),
      origin: queue,
    },
    original: {
      ...Object.fromEntries(KEPT_FIELDS.map((name) => [name, received[name]])),
      // The SDK gives a body of several data sections as an array, which it would send as JSON.
      body: bodyType === "data" && Array.isArray(received.body) ? Buffer.concat(received.body) : received.body,
      bodyType,
      encodedProperties: readEncodedProperties(received),
    },
  };
}

/** The message as its producer sent it, with no record of its failure. */
export function prepareReplay(
  { bodyType, encodedProperties, applicationProperties = {}, ...fields }: ServiceBusOriginal,
  addedHeaders: Record<string, string>,
): ServiceBusMessage {
  const own = (
    encodedProperties?.map(([name, value]) => [name, toTypedValue(value)] as const) ??
    Object.entries(applicationProperties)
  ).filter(([name]) => !DEATH_RECORD.includes(name) && !isFailureHeader(name));
  return {
    ...fields,
    applicationProperties: { ...Object.fromEntries(own), ...addedHeaders },
    // The SDK reads the body's type from here, as it does for a message that it received itself.
    _rawAmqpMessage: { bodyType },
  } as ServiceBusMessage;
}
