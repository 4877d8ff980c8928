import { Queue } from "bullmq";
import { Redis } from "ioredis";
import type { SourceOf } from "../../config/dead-letters";
import { messageOfBullMq } from "../formats/bullmq";
import { type Broker, NotSentError } from "./broker";

/** A failed job stays in Redis, and is retried where it is. */
interface Original {
  id: string;
  finishedOn: number | undefined;
}

const BATCH = 500;

export async function connect({ url, queue: name, prefix }: SourceOf<"bullmq">): Promise<Broker<Original>> {
  const redis = new Redis(url, {
    lazyConnect: true,
    retryStrategy: null,
    maxRetriesPerRequest: 0,
    commandTimeout: 30_000,
  });
  const failed = new Promise<never>((_, reject) => redis.on("error", reject));
  await Promise.race([failed, redis.connect()]);
  // Otherwise opening a queue overwrites the settings that its application gave it.
  const queue = new Queue(name, { connection: redis, prefix, skipMetasUpdate: true }).on("error", () => {});
  return {
    inspect: async () => ({ depth: await queue.getFailedCount() }),
    async open() {
      // The ids are taken at once, as a retry would shift the pages of a list.
      const ids = await queue.getRanges(["failed"], 0, -1, true);
      return {
        async read() {
          for (; ids.length > 0; ) {
            const jobs = await Promise.all(ids.splice(0, BATCH).map((id) => queue.getJob(id)));
            const deliveries = jobs.flatMap((job) =>
              job?.finishedOn
                ? {
                    message: messageOfBullMq(job.toJSON()),
                    original: { id: job.id as string, finishedOn: job.finishedOn },
                  }
                : [],
            );
            if (deliveries.length > 0) return deliveries;
          }
          return [];
        },
        remove: async () => {},
        close: async () => {},
      };
    },
    async publish(target, { id, finishedOn }) {
      if (target !== name) throw new NotSentError("a job can only be retried on its own queue");
      const job = await queue.getJob(id);
      if (!job || job.finishedOn !== finishedOn || !(await job.isFailed()))
        throw new NotSentError(`job ${id} has been retried or removed by someone else`);
      await job.retry("failed");
      return undefined;
    },
    async close() {
      await queue.close().catch(() => {});
      redis.disconnect();
    },
  };
}
