import { hash } from "node:crypto";
import type { ChannelModel, ConfirmChannel } from "amqplib";
import { toErrorMessage } from "../../errors";
import { NotSentError } from "../broker";
import { ignore, REPLY, readReplyCode, withOwnChannel } from "./rabbitmq-channel";
import { encodeProperties, publishOnWire, type WireMessage } from "./rabbitmq-wire";

export interface OutgoingMessage extends Omit<WireMessage, "mandatory"> {
  /** The message has a CC header, whose keys the broker routes by as well. */
  hasMoreKeys: boolean;
}

type SendOnChannel = (message: WireMessage) => Promise<void>;

/** The state of the sends to one queue, after one of them has been written to its channel. */
interface LastSend {
  sender?: SendOnChannel;
  /** Resolves when the broker has answered that send and all the earlier ones. */
  answered?: Promise<void>;
}

const LONGEST_NAME_BYTES = 255;

export class NoPermissionError extends NotSentError {}

const noQueueError = (queue: string): Error => new NotSentError(`there is no queue named ${queue}`);

/**
 * Each pair of an exchange and a queue has its own channel, so that a refusal puts no other pair's messages in doubt.
 */
function createSender(channel: ConfirmChannel, exchange: string, queue: string): SendOnChannel {
  let refused = false;
  let confirmed = false;
  // The broker returns a message that no queue accepts just before it confirms that message.
  let returned = 0;
  channel.on("return", () => returned++);
  channel.on("error", (error) => {
    refused = readReplyCode(error) === REPLY.accessRefused;
  });
  const explainFailure = (error: Error): Error => {
    if (/nack/.test(error.message)) return new NotSentError(`${queue} refused it, and may be full`);
    // If the permission was removed after a confirmation, some unconfirmed messages may have been sent.
    return refused && !confirmed
      ? new NoPermissionError(`its RabbitMQ user needs the write permission on ${exchange || "amq.default"}`)
      : error;
  };
  return (message) =>
    new Promise((resolve, reject) => {
      const onConfirm = (error: Error | null): void => {
        confirmed ||= !error;
        if (error) reject(explainFailure(error));
        else if (returned === 0) resolve();
        else {
          returned--;
          reject(noQueueError(queue));
        }
      };
      try {
        publishOnWire(channel, exchange, message, onConfirm);
      } catch (error) {
        const failure = refused ? explainFailure(error as Error) : error;
        reject(failure instanceof NotSentError ? failure : new NotSentError(toErrorMessage(failure)));
      }
    });
}

/**
 * Publishes to one queue and no other, under any routing key.
 *
 * The default exchange can do that only when the key is the queue's name. The message's own exchange would also reach
 * every other queue that is bound to it. So any other key goes through a fanout exchange that only the target queue is
 * bound to.
 */
export class Publisher {
  readonly #senders = new Map<string, Promise<SendOnChannel>>();
  readonly #lastSends = new Map<string, Promise<LastSend>>();
  readonly #channels: ConfirmChannel[] = [];
  readonly #declared = new Set<string>();

  /** `owner` keeps this publisher's exchanges apart from those of another source that has the same target queue. */
  constructor(
    private readonly connection: ChannelModel,
    private readonly owner: string,
  ) {}

  /** The messages for one queue arrive in the order of the calls. */
  async publish(queue: string, { hasMoreKeys, ...message }: OutgoingMessage): Promise<void> {
    const before = this.#lastSends.get(queue) ?? Promise.resolve<LastSend>({});
    const written = before.then(async (last) => {
      const sender = await this.#findSender(queue, message.routingKey === queue && !hasMoreKeys);
      // The broker keeps the order only within a channel.
      if (sender !== last.sender) await last.answered;
      const confirmed = sender({ ...message, mandatory: true });
      return { sender, confirmed, answered: Promise.allSettled([last.answered, confirmed]).then(ignore) };
    });
    this.#lastSends.set(
      queue,
      written.catch(() => before),
    );
    await (await written).confirmed;
  }

  /** Throws unless the user may publish. The test sends a message that no queue can receive. */
  async check(): Promise<void> {
    const sender = await this.#findSender("", true);
    await sender({ routingKey: "", mandatory: false, properties: encodeProperties({}), content: Buffer.alloc(0) });
  }

  /** Deletes the exchanges that this publisher declared, and any that an earlier process left for these queues. */
  async cleanUp(queues: string[]): Promise<void> {
    for (const queue of new Set([...this.#declared, ...queues])) {
      await withOwnChannel(this.connection, (channel) => channel.deleteExchange(this.#nameExchange(queue))).catch(
        (error) => {
          // A user who may not delete the exchange could not have declared it either.
          if (readReplyCode(error) !== REPLY.accessRefused) throw error;
        },
      );
      this.#declared.delete(queue);
    }
    this.#senders.clear();
    this.#lastSends.clear();
    await Promise.all(this.#channels.splice(0).map((channel) => channel.close().catch(ignore)));
  }

  /**
   * The name ends in the queue's name, because some instrumentations record only the exchange as a span's destination.
   */
  #nameExchange(queue: string): string {
    const own = `goodput.${hash("sha256", JSON.stringify([this.owner, queue])).slice(0, 8)}`;
    return Buffer.byteLength(`${own}:${queue}`) > LONGEST_NAME_BYTES ? own : `${own}:${queue}`;
  }

  #findSender(queue: string, direct: boolean): Promise<SendOnChannel> {
    const route = `${direct} ${queue}`;
    const sender = this.#senders.get(route) ?? this.#open(queue, direct);
    this.#senders.set(route, sender);
    return sender;
  }

  async #open(queue: string, direct: boolean): Promise<SendOnChannel> {
    const exchange = direct ? "" : this.#nameExchange(queue);
    try {
      if (!direct) await this.#declare(exchange, queue);
      const channel = await this.connection.createConfirmChannel();
      this.#channels.push(channel);
      return createSender(channel, exchange, queue);
    } catch (error) {
      if (readReplyCode(error) === REPLY.notFound) throw noQueueError(queue);
      if (readReplyCode(error) !== REPLY.accessRefused) throw new NotSentError(toErrorMessage(error));
      throw new NoPermissionError(
        `to keep the routing key, its RabbitMQ user needs the configure, write and read permissions on ${exchange}, and write on ${queue}`,
      );
    }
  }

  #declare(exchange: string, queue: string): Promise<void> {
    return withOwnChannel(this.connection, async (channel) => {
      await channel.assertExchange(exchange, "fanout", { durable: false, autoDelete: true });
      this.#declared.add(queue);
      await channel.bindQueue(queue, exchange, "");
    });
  }
}
