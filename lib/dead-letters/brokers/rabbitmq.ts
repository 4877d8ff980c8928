import { setTimeout } from "node:timers/promises";
import amqp, { type Channel, type ChannelModel, type Message as Delivered } from "amqplib";
import type { SourceOf } from "../../config/dead-letters";
import { messageOf } from "../../errors";
import { messageOfRabbitMq } from "../formats/rabbitmq";
import { type Broker, type Delivery, NotSentError, type Reader } from "./broker";

type Original = Pick<Delivered, "content" | "properties">;

const BATCH = 500;
const BATCH_BYTES = 16 * 1024 * 1024;
const QUIET_MS = 500;
const ignore = (): void => {};

/** A failure reaches whoever is waiting on the channel, so its event needs no handling. */
const channelOf = async (connection: ChannelModel): Promise<Channel> =>
  (await connection.createChannel()).on("error", ignore);

async function briefly<T>(connection: ChannelModel, work: (channel: Channel) => Promise<T>): Promise<T> {
  const channel = await channelOf(connection);
  return work(channel).finally(() => channel.close().catch(ignore));
}

/** AMQP cannot ask for a queue's type. But declaring one that exists as another type is refused, with the reason. */
async function typeOf(connection: ChannelModel, queue: string): Promise<string | undefined> {
  const declared = { durable: true, arguments: { "x-queue-type": "classic" } as Record<string, unknown> };
  for (let guesses = 0; guesses < 12; guesses++) {
    const refusal = await briefly(connection, (channel) => channel.assertQueue(queue, declared)).then(
      ignore,
      messageOf,
    );
    if (refusal === undefined) return "classic";
    const [, name, current] =
      /inequivalent arg '([\w-]+)'.* current is (?:the value )?(?:'(.*?)'|none)/.exec(refusal) ?? [];
    if (name === "x-queue-type") return current ?? "classic";
    if (name === "durable" || name === "auto_delete") return "classic";
    if (!name || current === undefined) return undefined;
    declared.arguments[name] =
      /of type 'longstr'"?$/.test(refusal) || !/^\d+$/.test(current) ? current : Number(current);
  }
  return undefined;
}

function readerOf(channel: Channel, queue: string, next: () => Promise<Delivered[]>): Reader<Original> {
  const tags = new WeakMap<Delivery<Original>, Delivered>();
  return {
    read: async () =>
      (await next()).map((delivered) => {
        const { content, properties, fields } = delivered;
        const { messageId: id, timestamp, headers = {} } = properties;
        const delivery = {
          message: messageOfRabbitMq({ ...fields, id, timestamp, headers, body: content }),
          original: { content, properties },
        };
        tags.set(delivery, delivered);
        return delivery;
      }),
    async remove(deliveries) {
      for (const delivery of deliveries) channel.ack(tags.get(delivery) as Delivered);
      // An acknowledgement has no answer, but this comes after it.
      await channel.checkQueue(queue);
    },
    close: () => channel.close().catch(ignore),
  };
}

/** What is got stays unacknowledged, and so out of the way, until the channel closes and it goes back in its place. */
const getting = (channel: Channel, queue: string) => async (): Promise<Delivered[]> => {
  const batch: Delivered[] = [];
  for (let bytes = 0; batch.length < BATCH && bytes < BATCH_BYTES; ) {
    const got = await channel.get(queue);
    if (!got) break;
    bytes += got.content.length;
    batch.push(got);
  }
  return batch;
};

/** Stops consuming before it ends, so that no message is handed over only to be given back. */
async function consuming(channel: Channel, queue: string): Promise<() => Promise<Delivered[]>> {
  const arrived: Delivered[] = [];
  // What dies meanwhile could keep it going for ever.
  let wanted = (await channel.checkQueue(queue)).messageCount;
  await channel.prefetch(2 * BATCH);
  const { consumerTag } = await channel.consume(queue, (delivered) => delivered && arrived.push(delivered));
  let cancelled: Promise<unknown> | undefined;
  return async () => {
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

async function publisherOf(connection: ChannelModel, user: string): Promise<Broker<Original>["publish"]> {
  const channel = (await connection.createConfirmChannel()).on("error", ignore);
  // A message that no queue takes is returned just before it is confirmed.
  const returned = new Map<string, number>();
  channel.on("return", ({ fields }) => returned.set(fields.routingKey, (returned.get(fields.routingKey) ?? 0) + 1));
  return (queue, { content, properties }, marks) =>
    new Promise((resolve, reject) => {
      // The first two would send it to more queues, and the broker refuses another user's id.
      const { CC: _, BCC: __, "x-delivery-count": ___, ...headers } = properties.headers ?? {};
      const options = {
        ...properties,
        userId: properties.userId === user ? user : undefined,
        headers: { ...headers, ...marks },
        mandatory: true,
      };
      channel.sendToQueue(queue, content, options, (error) => {
        const returns = returned.get(queue) ?? 0;
        if (returns > 0) {
          returned.set(queue, returns - 1);
          reject(new NotSentError(`there is no queue named ${queue}`));
        } else if (error)
          reject(/nack/.test(error.message) ? new NotSentError(`${queue} refused it, and may be full`) : error);
        else resolve(undefined);
      });
    });
}

export async function connect({ url, queue, browse }: SourceOf<"rabbitmq">): Promise<Broker<Original>> {
  const connection = (
    await amqp.connect(url, { timeout: 10_000, noDelay: true, clientProperties: { connection_name: "goodput" } })
  ).on("error", ignore);
  const publish = await publisherOf(connection, decodeURIComponent(new URL(url).username) || "guest");
  let known: { type: string | undefined } | undefined;
  return {
    async inspect() {
      const { messageCount: depth, consumerCount } = await briefly(connection, (channel) => channel.checkQueue(queue));
      // It could be deleted and declared again as another type, but is then empty for a while.
      if (depth === 0) known = undefined;
      else known ??= { type: await typeOf(connection, queue) };
      const type = known ? (known.type ?? (browse ? "classic" : undefined)) : "classic";
      if (browse === false) return { depth, harm: "the configuration turns browsing off" };
      if (type === undefined)
        return { depth, harm: "its type could not be learnt, and a quorum queue counts a look as a delivery" };
      if (type !== "classic") return { depth, harm: `it is a ${type} queue, which counts a look as a delivery` };
      return {
        depth,
        harm: consumerCount > 0 ? "it has consumers, from which a look would keep its messages" : undefined,
      };
    },
    async open(purpose) {
      const channel = await channelOf(connection);
      if (purpose === "drain") return readerOf(channel, queue, await consuming(channel, queue));
      // It was empty when inspected, so its type is not known, and what has come since may be harmed by a look.
      return readerOf(channel, queue, known ? getting(channel, queue) : async () => []);
    },
    publish,
    restore: (original) => publish(queue, original, {}),
    close: () => connection.close().catch(ignore),
  };
}
