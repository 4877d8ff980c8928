import type { ChannelModel } from "amqplib";
import { messageOf } from "../../errors";
import { ignore, REPLY, readReplyCode, withOwnChannel } from "./rabbitmq-channel";

/** An older broker may not check a consumer's arguments, and would answer the question with a delivery. */
function namesTypes({ connection }: ChannelModel): boolean {
  const { product, version } = connection.serverProperties;
  const [major = 0, minor = 0] = String(version).split(".").map(Number);
  return /RabbitMQ/.test(product) && (major > 3 || (major === 3 && minor >= 10));
}

/**
 * The type that the broker itself names, such as "classic", or undefined if it names none.
 *
 * AMQP cannot ask for it. Declaring the queue again proves nothing, as a broker can be set to let a quorum queue be
 * declared as classic. But only a stream accepts a consumer with an offset, and any other queue's refusal names its
 * type. That needs only the read permission, and nothing is delivered or created.
 */
export async function askQueueType(connection: ChannelModel, queue: string): Promise<string | undefined> {
  if (!namesTypes(connection)) return undefined;
  try {
    await withOwnChannel(connection, async (channel) => {
      await channel.prefetch(1);
      await channel.consume(queue, ignore, { arguments: { "x-stream-offset": "next" } });
    });
    return "stream";
  } catch (error) {
    if (readReplyCode(error) === REPLY.accessRefused) return undefined;
    if (readReplyCode(error) !== REPLY.preconditionFailed) throw error;
    return / of queue type rabbit_(\w+)_queue"?$/.exec(messageOf(error))?.[1];
  }
}
