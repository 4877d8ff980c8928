import { ServiceBusAdministrationClient, ServiceBusClient } from "@azure/service-bus";
import { toErrorMessage } from "../../errors";
import { type Broker, NotSentError, type QueueReader } from "../broker";
import { Locks, type Peeked } from "./service-bus-locks";
import { prepareReplay, type ServiceBusOriginal, toBrokerMessage } from "./service-bus-original";
import { DeadLetterQueue, type StoredMessage } from "./service-bus-queue";
import { Sender } from "./service-bus-sender";

const ASK_MS = 15_000;
/** How long the number of messages that a poll has read is used as the depth. */
const COUNT_TRUSTED_MS = 1000;
const RECEIVER_OPTIONS = {
  subQueueType: "deadLetter",
  skipParsingBodyAsJson: true,
  skipConvertingDate: true,
  maxAutoLockRenewalDurationInMs: 0,
} as const;

/** The top 16 bits of a sequence number name the partition. */
const isInPartition = ({ sequenceNumber }: Peeked): boolean => sequenceNumber.high >>> 16 !== 0;

/**
 * Yields each message once, and locks none. The exception is a partitioned queue, where a peek can miss messages. If
 * the caller reads past the last peek there, the rest are received.
 */
async function* listForReplay(deadLetters: DeadLetterQueue, locks: Locks): AsyncGenerator<StoredMessage[], void> {
  const listed = new Set<string>();
  for await (const batch of deadLetters.peekAll()) {
    locks.expect(batch);
    for (const each of batch.filter(isInPartition)) listed.add(String(each.sequenceNumber));
    yield batch;
  }
  if (listed.size === 0) return;
  for await (const batch of locks.lockAll()) {
    const missed = batch.filter(({ sequenceNumber }) => !listed.has(String(sequenceNumber)));
    for (const each of missed) listed.add(String(each.sequenceNumber));
    if (missed.length > 0) yield missed;
  }
}

interface ServiceBusSettings {
  connectionString: string;
  queue: string;
  subscription?: string;
  duplicateDetection?: boolean;
}

export async function connect({
  connectionString,
  queue,
  subscription,
  duplicateDetection,
}: ServiceBusSettings): Promise<Broker<ServiceBusOriginal>> {
  const reading = new ServiceBusClient(connectionString, { retryOptions: { maxRetries: 2, retryDelayInMs: 2000 } });
  // A retry after a lost confirmation would send the message twice.
  const sending = new ServiceBusClient(connectionString, { retryOptions: { maxRetries: 0 } });
  const admin = new ServiceBusAdministrationClient(connectionString, { retryOptions: { maxRetries: 0 } });
  const briefly = () => ({ abortSignal: AbortSignal.timeout(ASK_MS) });

  const deadLetters = new DeadLetterQueue(
    () =>
      subscription
        ? reading.createReceiver(queue, subscription, RECEIVER_OPTIONS)
        : reading.createReceiver(queue, RECEIVER_OPTIONS),
    async () =>
      (
        await (subscription
          ? admin.getSubscriptionRuntimeProperties(queue, subscription, briefly())
          : admin.getQueueRuntimeProperties(queue, briefly()))
      ).deadLetterMessageCount,
  );
  const sender = new Sender(sending.createSender(queue), async () => {
    try {
      return duplicateDetection ?? (await admin.getQueue(queue, briefly())).requiresDuplicateDetection;
    } catch (error) {
      throw new NotSentError(
        `Goodput must know whether ${queue} has duplicate detection. Set duplicateDetection to true or false on the source, or give it the Manage right. Asking failed with: ${toErrorMessage(error)}`,
      );
    }
  });
  /** The messages that a replay has read. Each is locked only when it is about to be sent. */
  const picked = new WeakMap<ServiceBusOriginal, { locks: Locks; peeked: Peeked }>();
  let polled: { count: number; at: number } | undefined;

  function openForPoll(): QueueReader<ServiceBusOriginal> {
    const batches = deadLetters.peekAll();
    let count = 0;
    return {
      async read() {
        const batch = (await batches.next()).value ?? [];
        count += batch.length;
        if (batch.length === 0) polled = { count, at: performance.now() };
        return batch.map((each) => toBrokerMessage(each, queue));
      },
      remove: () => Promise.reject(new Error("a poll cannot remove messages")),
      close: async () => {},
    };
  }

  function openForReplay(): QueueReader<ServiceBusOriginal> {
    const locks = new Locks(deadLetters);
    const batches = listForReplay(deadLetters, locks);
    return {
      read: async () =>
        ((await batches.next()).value ?? []).map((each) => {
          const brokerMessage = toBrokerMessage(each, queue);
          picked.set(brokerMessage.original, {
            locks,
            peeked: { sequenceNumber: each.sequenceNumber, state: each.state },
          });
          return brokerMessage;
        }),
      async remove(messages) {
        const removals = messages.map(({ original }) => locks.complete(picked.get(original)?.peeked as Peeked));
        // rhea can merge a completion and an abandonment that are made together, so let every completion end first.
        await Promise.allSettled(removals);
        await Promise.all(removals);
      },
      close: () => locks.close(),
    };
  }

  return {
    async inspect() {
      const count = polled && performance.now() - polled.at < COUNT_TRUSTED_MS ? polled.count : undefined;
      polled = undefined;
      return { depth: await deadLetters.readDepth(count) };
    },
    open: async (purpose) => (purpose === "poll" ? openForPoll() : openForReplay()),
    async publish(target, original, addedHeaders) {
      if (target !== queue) throw new NotSentError("a message can only go back to the queue whose dead letter it is");
      const { locks, peeked } = picked.get(original) ?? {};
      return sender.send(prepareReplay(original, addedHeaders), async () => locks?.lock(peeked as Peeked));
    },
    close: async () => void (await Promise.all([reading.close(), sending.close()])),
  };
}
