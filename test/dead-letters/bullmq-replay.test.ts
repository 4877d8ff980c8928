import { once } from "node:events";
import { Queue, Worker } from "bullmq";
import { expect, onTestFinished, test } from "vitest";
import { UNWATCHED, watchSource } from "../support/operator";
import { run } from "../support/product";
import { lacksProgram, startRedis } from "../support/servers";
import { TestSource } from "../support/test-source";

test.skipIf(lacksProgram("redis-server"))(
  "BullMQ, on a real Redis: an export is matched to its jobs, and only then are they retried",
  async () => {
    const redis = await startRedis();
    const connection = { url: redis.url };
    const queue = new Queue("mail", { connection, streams: { events: { maxLen: 77 } } });
    const tries = [];
    const handle = async ({ data }) => {
      if (tries.push(data.to) <= 3 || data.to === "c") throw new Error("connect ECONNREFUSED");
    };
    const worker = new Worker("mail", handle, { connection });
    onTestFinished(() => Promise.all([queue.close(), worker.close()]).then(redis.stop));
    for (const to of ["a", "b", "c"]) await Promise.all([once(worker, "failed"), queue.add("send", { to })]);
    const exported = JSON.stringify(await queue.getFailed());

    const operator = await watchSource({ type: "bullmq", url: "redis://127.0.0.1:1", queue: "mail" });
    await run(["import", "-", "--data", operator.product.data], {}, Buffer.from(exported));
    expect(await operator.dlq(...UNWATCHED)).toContain("3: its original has not been found");
    await operator.sees({ queues: [{ source: { failure: expect.stringContaining("ECONNREFUSED") } }] });

    operator.config.deadLetters.sources[0].url = redis.url;
    await operator.restart();
    await operator.sees({ depth: 3, queues: [{ source: { depth: 3, failure: null } }] });
    await operator.dlq(...UNWATCHED);
    await operator.dlq("start", "2", "--wait");
    await operator.sees({ depth: 3, upTo: 4, queues: [{ source: { depth: 1 } }] });
    expect([tries.slice(3).sort(), (await queue.getMeta()).maxLenEvents]).toEqual([["a", "b", "c"], 77]);
  },
);

test.skipIf(lacksProgram("redis-server"))(
  "BullMQ, on a real Redis: jobs are retried in the order in which they were added, whichever failed first",
  async () => {
    const redis = await startRedis();
    const connection = { url: redis.url };
    const queue = new Queue("mail", { connection });
    const worker = new Worker("mail", null, { connection });
    onTestFinished(() => Promise.all([queue.close(), worker.close()]).then(redis.stop));
    const added = await queue.addBulk(Array.from({ length: 12 }, () => ({ name: "send", data: {} })));
    const takeAll = async () => {
      const jobs = [];
      while (jobs.length < added.length) jobs.push(await worker.getNextJob("token"));
      return jobs;
    };
    for (const job of (await takeAll()).reverse()) await job.moveToFailed(new Error("no mail server"), "token");

    const source = await TestSource.open({ type: "bullmq", url: redis.url, queue: "mail", origin: "mail" });
    await source.poll();
    await source.run((await source.plan()).replay.id);
    expect((await takeAll()).map(({ id }) => id)).toEqual(added.map(({ id }) => id));
  },
);
