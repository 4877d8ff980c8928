// Peeks at a dead-letter queue and counts its messages. Neither locks a message or counts as a delivery.
import type { ServiceBusReceivedMessage, ServiceBusReceiver } from "@azure/service-bus";
import Long from "long";

/** The most messages that the service returns for one peek. */
export const BATCH = 250;

/** The service gives a sequence number to every message that it has stored. */
export type StoredMessage = ServiceBusReceivedMessage & { sequenceNumber: Long };

export class DeadLetterQueue {
  readonly #receiver: ServiceBusReceiver;
  /** Asks the service for the depth. Unset once that has failed, as it does without the Manage right. */
  #askDepth: (() => Promise<number>) | undefined;

  constructor(
    readonly createReceiver: () => ServiceBusReceiver,
    askDepth: () => Promise<number>,
  ) {
    this.#receiver = createReceiver();
    this.#askDepth = askDepth;
  }

  /**
   * Yields the whole queue in the order of sequence numbers, locked messages included. A message keeps its number when
   * it dies, so a new dead letter can come before any other, and each reading must start at the beginning.
   */
  async *peekAll(): AsyncGenerator<StoredMessage[], void> {
    for (let from = Long.ZERO; ; ) {
      const batch = await this.#peek(from, BATCH);
      const last = batch.at(-1);
      if (!last) return;
      yield batch;
      from = last.sequenceNumber.add(1);
    }
  }

  async has(sequenceNumber: Long): Promise<boolean> {
    return (await this.#peek(sequenceNumber, 1)).some((first) => first.sequenceNumber.equals(sequenceNumber));
  }

  /** `justPeeked` is the number of messages that `peekAll` has just yielded, if it has. It saves counting them again. */
  async readDepth(justPeeked?: number): Promise<number> {
    try {
      if (this.#askDepth) return await this.#askDepth();
    } catch {
      this.#askDepth = undefined;
    }
    if (justPeeked !== undefined) return justPeeked;
    let depth = 0;
    for await (const batch of this.peekAll()) depth += batch.length;
    return depth;
  }

  async #peek(fromSequenceNumber: Long, count: number): Promise<StoredMessage[]> {
    // Without a number, the SDK goes on from the last peek on this connection.
    const batch = (await this.#receiver.peekMessages(count, { fromSequenceNumber })) as StoredMessage[];
    // Each partition of a partitioned queue has its own numbers, so do not rely on the service to move forward.
    return batch.filter(({ sequenceNumber }) => sequenceNumber.greaterThanOrEqual(fromSequenceNumber));
  }
}
