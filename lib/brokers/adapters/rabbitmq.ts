import { setTimeout } from "node:timers/promises";
import amqp, { type Channel, type Message as Delivered } from "amqplib";
import type { BrokerMessage, QueueReader, RestoringBroker } from "../broker";
import { ignore, openChannel, withOwnChannel } from "./rabbitmq-channel";
import { isCounted, prepareReplay, prepareReturn, type RabbitMqOriginal, toBrokerMessage } from "./rabbitmq-original";
import { NoPermissionError, Publisher } from "./rabbitmq-publisher";
import { askQueueType } from "./rabbitmq-type";
import { keepWireProperties } from "./rabbitmq-wire";

type ReadNextBatch = () => Promise<Delivered[]>;

const BATCH = 500;
const BATCH_BYTES = 16 * 1024 * 1024;
const QUIET_MS = 500;
/**
 * How long a queue is trusted to stay classic. The broker logs each request for a type as an error, so one poll asks
 * only once.
 */
const TYPE_TRUSTED_MS = 1000;

function createReader(channel: Channel, queue: string, next: ReadNextBatch): QueueReader<RabbitMqOriginal> {
  const tags = new WeakMap<BrokerMessage<RabbitMqOriginal>, Delivered>();
  return {
    read: async () =>
      (await next()).map((delivered) => {
        const brokerMessage = toBrokerMessage(delivered, queue);
        tags.set(brokerMessage, delivered);
        return brokerMessage;
      }),
    async remove(messages) {
      for (const brokerMessage of messages) channel.ack(tags.get(brokerMessage) as Delivered);
      // The broker does not answer an acknowledgement. It does answer this request, after it has handled the
      // acknowledgements.
      await channel.checkQueue(queue);
    },
    close: () => channel.close().catch(ignore),
  };
}

/**
 * Reads with `basic.get`. Each message stays unacknowledged, so it is not read twice. When the channel closes, the
 * message goes back to its place in the queue.
 */
function readWithGet(channel: Channel, queue: string, isLast: (got: Delivered) => boolean): ReadNextBatch {
  let ended = false;
  return async () => {
    const batch: Delivered[] = [];
    for (let bytes = 0; !ended && batch.length < BATCH && bytes < BATCH_BYTES; ) {
      const got = await channel.get(queue);
      if (!got) break;
      bytes += got.content.length;
      batch.push(got);
      ended = isLast(got);
    }
    return batch;
  };
}

/**
 * Reads with a consumer. The consumer is cancelled before the last batch, so that no message is delivered only to be
 * given back.
 */
async function readWithConsumer(
  channel: Channel,
  queue: string,
  depth: number,
  stop?: AbortSignal,
): Promise<ReadNextBatch> {
  const arrived: Delivered[] = [];
  let wanted = depth;
  await channel.prefetch(2 * BATCH);
  const { consumerTag } = await channel.consume(queue, (delivered) => delivered && arrived.push(delivered));
  let cancelled: Promise<unknown> | undefined;
  return async () => {
    if (stop?.aborted) wanted = 0;
    for (let waited = 0; arrived.length === 0 && wanted > 0; waited += 5) {
      if (waited < QUIET_MS) await setTimeout(5);
      else if ((await channel.checkQueue(queue)).messageCount === 0 || waited > 20 * QUIET_MS) wanted = 0;
      else await setTimeout(5);
    }
    if (wanted <= 0) cancelled ??= channel.cancel(consumerTag);
    await cancelled;
    const batch = arrived.splice(0, BATCH);
    wanted -= batch.length;
    return batch;
  };
}

function explainPollingHarm(
  type: string | undefined,
  browse: boolean | undefined,
  consumers: number,
): string | undefined {
  if (type === "stream") return "it is a stream, which Goodput can only count";
  if (browse === false) return "the configuration turns browsing off";
  if (type === undefined && !browse)
    return "its type could not be learnt, and a quorum queue counts a read as a delivery";
  if (type && type !== "classic") return `it is a ${type} queue, which counts a read as a delivery`;
  return consumers > 0 ? "it has consumers, from which a read would keep its messages" : undefined;
}

interface RabbitMqSettings {
  url: string;
  queue: string;
  browse?: boolean;
}

export async function connect({ url, queue, browse }: RabbitMqSettings): Promise<RestoringBroker<RabbitMqOriginal>> {
  const connection = (
    await amqp.connect(url, { timeout: 10_000, noDelay: true, clientProperties: { connection_name: "goodput" } })
  ).on("error", ignore);
  keepWireProperties(connection);
  const user = decodeURIComponent(new URL(url).username) || "guest";
  const publisher = new Publisher(connection, queue);
  const check = () => withOwnChannel(connection, (channel) => channel.checkQueue(queue));
  let known: { type: string | undefined; at: number } | undefined;
  let browsable = false;

  return {
    dropsOldest: true,
    isBrowsingForced: browse,
    async inspect() {
      browsable = false;
      const { messageCount: depth, consumerCount } = await check();
      const shared = consumerCount > 0 || undefined;
      // A queue can be declared again as another type between two polls, so the proof that it is classic expires.
      if (depth === 0 || (known?.type === "classic" && performance.now() - known.at > TYPE_TRUSTED_MS))
        known = undefined;
      if (depth === 0) return { depth, harm: explainPollingHarm("classic", browse, consumerCount), shared };
      known ??= { type: await askQueueType(connection, queue), at: performance.now() };
      const harm = explainPollingHarm(known.type, browse, consumerCount);
      browsable = harm === undefined;
      return { depth, harm, shared, appendOnly: known.type === "stream" || undefined };
    },
    async open(purpose, stop) {
      if (purpose !== "drain") {
        const channel = await openChannel(connection);
        // If the queue was empty when inspected, its type is unknown, and a poll could harm the messages that came
        // since.
        return createReader(channel, queue, browsable ? readWithGet(channel, queue, isCounted) : async () => []);
      }
      const type = await askQueueType(connection, queue);
      if (type === "stream") throw new Error("it is a stream, from which nothing can be removed");
      // Limit the drain to the present depth, because new dead letters could keep it going for ever.
      let wanted = (await check()).messageCount;
      const channel = await openChannel(connection);
      // `basic.get` is slow on a quorum queue, so use a consumer there. A classic queue gets no consumer, because it
      // may delete itself when its last consumer leaves.
      const next =
        type === "quorum"
          ? await readWithConsumer(channel, queue, wanted, stop)
          : readWithGet(channel, queue, () => --wanted <= 0 || !!stop?.aborted);
      return createReader(channel, queue, next);
    },
    async publish(target, original, addedHeaders) {
      await publisher.publish(target, prepareReplay(original, target, user, addedHeaders));
      return undefined;
    },
    restore(original) {
      const publish = (keepsKeys: boolean): Promise<void> =>
        publisher.publish(queue, prepareReturn(original, queue, user, keepsKeys));
      // It is better to lose the routing key than to leave the message in custody.
      return publish(true).catch((error) =>
        error instanceof NoPermissionError ? publish(false) : Promise.reject(error),
      );
    },
    checkRestore: () => publisher.check(),
    cleanUp: (targets) => publisher.cleanUp([queue, ...targets]),
    async close() {
      await publisher.cleanUp([]).catch(ignore);
      await connection.close().catch(ignore);
    },
  };
}
