import { setTimeout } from "node:timers/promises";
import amqp, { type Channel, type Message as Delivered, type Options } from "amqplib";
import type { SourceOfType } from "../../config/dead-letters";
import { readRabbitMqMessage, readRoutingKeys } from "../formats/rabbitmq";
import type { Broker, BrokerMessage, QueueReader } from "./broker";
import { ignore, openChannel, withOwnChannel } from "./rabbitmq-channel";
import { NoPermissionError, Publisher } from "./rabbitmq-publisher";
import { askQueueType } from "./rabbitmq-type";

interface RabbitMqOriginal extends Pick<Delivered, "content" | "properties"> {
  /**
   * The routing key with which the message reached the dead-letter queue, unless that key was just the queue's name.
   */
  routingKey?: string;
}
type Next = () => Promise<Delivered[]>;

const BATCH = 500;
const BATCH_BYTES = 16 * 1024 * 1024;
const QUIET_MS = 500;
/**
 * How long a queue is trusted to stay classic. The broker logs each request for a type as an error, so one poll asks
 * only once.
 */
const PROOF_MS = 1000;

const isCounted = ({ properties }: Delivered): boolean => properties.headers?.["x-delivery-count"] !== undefined;

function readerOf(channel: Channel, queue: string, next: Next): QueueReader<RabbitMqOriginal> {
  const tags = new WeakMap<BrokerMessage<RabbitMqOriginal>, Delivered>();
  return {
    read: async () =>
      (await next()).map((delivered) => {
        const { content, properties, fields } = delivered;
        const { messageId: id, timestamp, headers = {} } = properties;
        const routingKey = fields.exchange === "" || fields.routingKey === queue ? undefined : fields.routingKey;
        const delivery = {
          message: readRabbitMqMessage({ ...fields, id, timestamp, headers, body: content }),
          original: { content, properties, routingKey },
          counted: isCounted(delivered),
        };
        tags.set(delivery, delivered);
        return delivery;
      }),
    async remove(deliveries) {
      for (const delivery of deliveries) channel.ack(tags.get(delivery) as Delivered);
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
function getting(channel: Channel, queue: string, isLast: (got: Delivered) => boolean): Next {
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
async function consuming(channel: Channel, queue: string, depth: number, stop?: AbortSignal): Promise<Next> {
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

function harmOf(type: string | undefined, browse: boolean | undefined, consumers: number): string | undefined {
  if (type === "stream") return "it is a stream, which Goodput can only count";
  if (browse === false) return "the configuration turns browsing off";
  if (type === undefined && !browse)
    return "its type could not be learnt, and a quorum queue counts a look as a delivery";
  if (type && type !== "classic") return `it is a ${type} queue, which counts a look as a delivery`;
  return consumers > 0 ? "it has consumers, from which a look would keep its messages" : undefined;
}

function optionsOf(
  { properties }: RabbitMqOriginal,
  user: string,
  marks: Record<string, string> = {},
): Options.Publish {
  // CC and BCC would send the message to more queues. The other two headers are the dead-letter queue's own counts.
  const { CC: _, BCC: __, "x-delivery-count": ___, "x-acquired-count": ____, ...headers } = properties.headers ?? {};
  // The broker refuses a message that carries another user's id.
  return { ...properties, userId: properties.userId === user ? user : undefined, headers: { ...headers, ...marks } };
}

export async function connect({ url, queue, browse }: SourceOfType<"rabbitmq">): Promise<Broker<RabbitMqOriginal>> {
  const connection = (
    await amqp.connect(url, { timeout: 10_000, noDelay: true, clientProperties: { connection_name: "goodput" } })
  ).on("error", ignore);
  const user = decodeURIComponent(new URL(url).username) || "guest";
  const publisher = new Publisher(connection, queue);
  const check = () => withOwnChannel(connection, (channel) => channel.checkQueue(queue));
  let known: { type: string | undefined; at: number } | undefined;
  let browsable = false;

  return {
    dropsOldest: true,
    async inspect() {
      browsable = false;
      const { messageCount: depth, consumerCount } = await check();
      const shared = consumerCount > 0 || undefined;
      // A queue can be declared again as another type between two polls, so the proof that it is classic expires.
      if (depth === 0 || (known?.type === "classic" && performance.now() - known.at > PROOF_MS)) known = undefined;
      if (depth === 0) return { depth, harm: harmOf("classic", browse, consumerCount), shared };
      known ??= { type: await askQueueType(connection, queue), at: performance.now() };
      const harm = harmOf(known.type, browse, consumerCount);
      browsable = harm === undefined;
      return { depth, harm, shared, appendOnly: known.type === "stream" || undefined };
    },
    async open(purpose, stop) {
      if (purpose !== "drain") {
        const channel = await openChannel(connection);
        // If the queue was empty when inspected, its type is unknown, and a poll could harm the messages that came
        // since.
        return readerOf(channel, queue, browsable ? getting(channel, queue, isCounted) : async () => []);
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
          ? await consuming(channel, queue, wanted, stop)
          : getting(channel, queue, () => --wanted <= 0 || !!stop?.aborted);
      return readerOf(channel, queue, next);
    },
    async publish(target, original, marks) {
      const keys = readRoutingKeys(original.properties.headers ?? {}) ?? [original.routingKey ?? target];
      await publisher.publish(target, keys, original.content, optionsOf(original, user, marks));
      return undefined;
    },
    restore(original) {
      const publish = (key: string): Promise<void> =>
        publisher.publish(queue, [key], original.content, optionsOf(original, user));
      // It is better to lose the routing key than to leave the message in custody.
      return publish(original.routingKey ?? queue).catch((error) =>
        error instanceof NoPermissionError ? publish(queue) : Promise.reject(error),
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
