import type { Channel, ChannelModel } from "amqplib";

export const ignore = (): void => {};

/** A failure reaches whoever is waiting on the channel, so its event needs no handling. */
export const openChannel = async (connection: ChannelModel): Promise<Channel> =>
  (await connection.createChannel()).on("error", ignore);

/** A refusal closes its channel, so whatever may be refused gets one of its own. */
export async function withOwnChannel<T>(connection: ChannelModel, work: (channel: Channel) => Promise<T>): Promise<T> {
  const channel = await openChannel(connection);
  return work(channel).finally(() => channel.close().catch(ignore));
}

export const REPLY = { accessRefused: 403, notFound: 404, preconditionFailed: 406 };

export const readReplyCode = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;
