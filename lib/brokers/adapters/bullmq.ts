import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { type Broker, type BrokerMessage, LeftOutError, NotSentError, type ReadPurpose } from "../broker";
import { readBullMqMessage } from "../formats/bullmq";
import { RETRY_SCRIPT } from "./bullmq-retry";

/** A failed job is retried in place. If Redis has lost the job since, the job is created again from this copy. */
interface BullMqOriginal {
  id: string;
  /** The job's hash, and the results of its children. A poll does not read them. */
  fields: Record<string, string>;
  results: Record<string, string>;
}

const BATCH = 500;

interface BullMqSettings {
  url: string;
  queue: string;
  prefix: string;
}

export async function connect({ url, queue: name, prefix }: BullMqSettings): Promise<Broker<BullMqOriginal>> {
  const redis = new Redis(url, {
    lazyConnect: true,
    retryStrategy: null,
    maxRetriesPerRequest: 0,
    commandTimeout: 30_000,
  });
  const failed = new Promise<never>((_, reject) => redis.on("error", reject));
  await Promise.race([failed, redis.connect()]);
  // Without `skipMetasUpdate`, opening a queue overwrites the settings that the application gave it.
  const queue = new Queue(name, { connection: redis, prefix, skipMetasUpdate: true }).on("error", () => {});

  async function readJob(id: string, purpose: ReadPurpose): Promise<BrokerMessage<BullMqOriginal>[]> {
    const key = queue.toKey(id);
    const [job, fields, results] = await Promise.all([
      queue.getJob(id),
      purpose === "poll" ? {} : redis.hgetall(key),
      purpose === "poll" ? {} : redis.hgetall(`${key}:processed`),
    ]);
    if (!job?.finishedOn) return [];
    // If the job changed between the reads above, this `finishedOn` makes the retry script refuse the job.
    const original = { id, fields: { ...fields, finishedOn: String(job.finishedOn) }, results };
    return [{ message: readBullMqMessage(job.toJSON()), original }];
  }

  /** BullMQ lists failed jobs in the order of their last failures. This returns them in the order of their adding. */
  async function listFailedIds(): Promise<string[]> {
    const jobs: { id: string; addedAt: number }[] = [];
    for (const ids = await queue.getRanges(["failed"], 0, -1, true); ids.length > 0; ) {
      const readTime = async (id: string) => ({ id, addedAt: Number(await redis.hget(queue.toKey(id), "timestamp")) });
      jobs.push(...(await Promise.all(ids.splice(0, BATCH).map(readTime))));
    }
    // Jobs that were added in the same millisecond are in the order of their numbers, unless they have custom ids.
    return jobs.sort((a, b) => a.addedAt - b.addedAt || (Number(a.id) || 0) - (Number(b.id) || 0)).map(({ id }) => id);
  }

  return {
    inspect: async () => ({ depth: await queue.getFailedCount() }),
    async open(purpose) {
      // Read all the ids at once, because a retry would shift the pages of a paged list.
      const ids = await listFailedIds();
      return {
        async read() {
          while (ids.length > 0) {
            const messages = (await Promise.all(ids.splice(0, BATCH).map((id) => readJob(id, purpose)))).flat();
            if (messages.length > 0) return messages;
          }
          return [];
        },
        remove: async () => {},
        close: async () => {},
      };
    },
    async publish(target, { id, ...original }, _, again) {
      if (target !== name) throw new NotSentError("a job can only be retried on its own queue");
      const json = JSON.stringify({ ...original, now: Date.now() });
      const why = await redis.eval(RETRY_SCRIPT, 1, queue.toKey(""), id, again ? "1" : "0", json).catch((error) => {
        throw /^(?:NOPERM|READONLY|OOM) /.test(error.message) ? new NotSentError(error.message) : error;
      });
      if (why) throw new LeftOutError(String(why));
      return undefined;
    },
    async close() {
      await queue.close().catch(() => {});
      redis.disconnect();
    },
  };
}
