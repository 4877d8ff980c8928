import type { Channel, ChannelModel } from "amqplib";

export const ignore = (): void => {};

/** An error also rejects the call that is waiting on the channel, so the error event can be ignored. */
export const openChannel = async (connection: ChannelModel): Promise<Channel> =>
  (await connection.createChannel()).on("error", ignore);

/** The broker closes a channel when it refuses a request, so work that may be refused gets a channel of its own. */
export async function withOwnChannel<T>(connection: ChannelModel, work: (channel: Channel) => Promise<T>): Promise<T> {
  const channel = await openChannel(connection);
  return work(channel).finally(() => channel.close().catch(ignore));
}

export const REPLY = { accessRefused: 403, notFound: 404, preconditionFailed: 406 };

export const readReplyCode = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;
