import type { ChannelModel } from "amqplib";
import { toErrorMessage } from "../../errors";
import { ignore, REPLY, readReplyCode, withOwnChannel } from "./rabbitmq-channel";

/**
 * An older broker may ignore a consumer's arguments. It would then deliver a message instead of naming the queue's
 * type.
 */
function canNameQueueType({ connection }: ChannelModel): boolean {
  const { product, version } = connection.serverProperties;
  const [major = 0, minor = 0] = String(version).split(".").map(Number);
  return /RabbitMQ/.test(product) && (major > 3 || (major === 3 && minor >= 10));
}

/**
 * Returns the queue's type as the broker names it, such as "classic", or undefined if the broker does not name it.
 *
 * AMQP has no request for the type. Declaring the queue again proves nothing, because a broker can be set to let a
 * quorum queue be declared as classic. But only a stream accepts a consumer with an offset, and for any other queue the
 * refusal names the type. This needs only the read permission, and it delivers and creates nothing.
 */
export async function askQueueType(connection: ChannelModel, queue: string): Promise<string | undefined> {
  if (!canNameQueueType(connection)) return undefined;
  try {
    await withOwnChannel(connection, async (channel) => {
      await channel.prefetch(1);
      await channel.consume(queue, ignore, { arguments: { "x-stream-offset": "next" } });
    });
    return "stream";
  } catch (error) {
    if (readReplyCode(error) === REPLY.accessRefused) return undefined;
    if (readReplyCode(error) !== REPLY.preconditionFailed) throw error;
    return / of queue type rabbit_(\w+)_queue"?$/.exec(toErrorMessage(error))?.[1];
  }
}
