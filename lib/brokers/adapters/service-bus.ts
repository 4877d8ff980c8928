import {
  isServiceBusError,
  ServiceBusAdministrationClient,
  ServiceBusClient,
  type ServiceBusMessage,
  type ServiceBusReceivedMessage,
  type ServiceBusReceiver,
} from "@azure/service-bus";
import { type Broker, type BrokerMessage, NotSentError, type QueueReader } from "../broker";
import { readServiceBusMessage } from "../formats/service-bus";

type ServiceBusOriginal = ServiceBusMessage & { bodyType: string | undefined };

const BATCH = 250;
const WAIT_MS = 3000;
const KEPT_FIELDS = [
  "body",
  "messageId",
  "contentType",
  "correlationId",
  "sessionId",
  "partitionKey",
  "replyToSessionId",
  "subject",
  "to",
  "replyTo",
  "applicationProperties",
] as const;
const REFUSALS = [
  "MessagingEntityNotFound",
  "MessagingEntityDisabled",
  "MessageSizeExceeded",
  "QuotaExceeded",
  "UnauthorizedAccess",
];

function createReader(receiver: ServiceBusReceiver, queue: string, peeking: boolean): QueueReader<ServiceBusOriginal> {
  const locked = new Map<BrokerMessage<ServiceBusOriginal>, ServiceBusReceivedMessage>();
  // The broker delivers a message again when its lock expires, so remember the sequence numbers.
  const seen = new Set<string>();
  return {
    async read() {
      const received = await (peeking
        ? receiver.peekMessages(BATCH)
        : receiver.receiveMessages(BATCH, { maxWaitTimeInMs: WAIT_MS }));
      return received.flatMap((each) => {
        const sequenceNumber = String(each.sequenceNumber);
        if (seen.has(sequenceNumber) || !seen.add(sequenceNumber)) return [];
        const original = {
          ...Object.fromEntries(KEPT_FIELDS.map((name) => [name, each[name]])),
          bodyType: each._rawAmqpMessage.bodyType,
        } as ServiceBusOriginal;
        const brokerMessage = {
          message: { ...readServiceBusMessage({ ...each, sequenceNumber }), origin: queue },
          original,
        };
        if (!peeking) locked.set(brokerMessage, each);
        return brokerMessage;
      });
    },
    async remove(messages) {
      await Promise.all(
        messages.map((brokerMessage) =>
          receiver.completeMessage(locked.get(brokerMessage) as ServiceBusReceivedMessage),
        ),
      );
      for (const brokerMessage of messages) locked.delete(brokerMessage);
    },
    async close() {
      // A dead-letter queue has no delivery limit, so abandoning a message does it no harm.
      await Promise.allSettled(Array.from(locked.values(), (each) => receiver.abandonMessage(each)));
      await receiver.close();
    },
  };
}

interface ServiceBusSettings {
  connectionString: string;
  queue: string;
  subscription?: string;
}

export async function connect({
  connectionString,
  queue,
  subscription,
}: ServiceBusSettings): Promise<Broker<ServiceBusOriginal>> {
  // A retry after a lost confirmation would send the message twice.
  const client = new ServiceBusClient(connectionString, { retryOptions: { maxRetries: 0 } });
  const admin = new ServiceBusAdministrationClient(connectionString);
  const options = { subQueueType: "deadLetter", skipParsingBodyAsJson: true, skipConvertingDate: true } as const;
  const sender = client.createSender(queue);
  let dropsRepeats: Promise<boolean> | undefined;

  return {
    async inspect() {
      const counts = await (subscription
        ? admin.getSubscriptionRuntimeProperties(queue, subscription)
        : admin.getQueueRuntimeProperties(queue));
      return { depth: counts.deadLetterMessageCount };
    },
    async open(purpose) {
      const receiver = subscription
        ? client.createReceiver(queue, subscription, options)
        : client.createReceiver(queue, options);
      return createReader(receiver, queue, purpose === "poll");
    },
    async publish(target, { bodyType, applicationProperties, ...message }, addedHeaders) {
      if (target !== queue) throw new NotSentError("a message can only go back to the queue whose dead letter it is");
      dropsRepeats ??= admin.getQueue(queue).then(({ requiresDuplicateDetection }) => requiresDuplicateDetection);
      // A queue with duplicate detection would confirm an id that it has seen recently, and drop the message.
      const renamed = (await dropsRepeats.catch((error: Error) => Promise.reject(new NotSentError(error.message))))
        ? `${message.messageId}-${Date.now().toString(36)}`.slice(-128)
        : undefined;
      const { DeadLetterReason: _, DeadLetterErrorDescription: __, ...own } = applicationProperties ?? {};
      // The SDK reads the body's type from `_rawAmqpMessage`, as it does for a message that it received itself.
      const resent = {
        ...message,
        messageId: renamed ?? message.messageId,
        applicationProperties: { ...own, ...addedHeaders },
        _rawAmqpMessage: { bodyType },
      };
      await sender.sendMessages(resent).catch((error: Error) => {
        throw isServiceBusError(error) && REFUSALS.includes(error.code) ? new NotSentError(error.message) : error;
      });
      return renamed;
    },
    close: () => client.close(),
  };
}
