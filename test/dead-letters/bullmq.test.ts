import * as six from "bullmq";
import * as five from "bullmq-5";
import { Redis } from "ioredis";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../lib/brokers/adapters/bullmq";
import { readBatches } from "../../lib/dead-letters/ingest/poll";
import { eventually, Operator } from "../support/operator";
import { lacksProgram, type Server, startRedis } from "../support/servers";

describe.skipIf(lacksProgram("redis-server")).each([
  [5, five],
  [6, six],
])("an application on BullMQ %i and a real Redis", (_, { Queue, Worker, FlowProducer }) => {
  let redis: Server;
  let queues = 0;
  beforeAll(async () => {
    redis = await startRedis();
  });
  afterAll(() => redis.stop());

  /** Starts an application whose worker fails every job while `failing` is true, and records the jobs that it runs. */
  async function open() {
    const name = `mail${++queues}`;
    const connection = new Redis(redis.url, { maxRetriesPerRequest: null });
    const options = { connection: { host: "127.0.0.1", port: Number(new URL(redis.url).port) } };
    const [queue, flows] = [new Queue(name, options), new FlowProducer(options)];
    const app = { name, queue, flows, connection, failing: true, ran: [], results: {} };
    const handle = async (job) => {
      if (app.failing) throw new Error("connect ECONNREFUSED");
      app.results[job.name] = Object.values(await job.getChildrenValues());
      app.ran.push(job.name);
      return job.name;
    };
    app.worker = new Worker(name, handle, { ...options, drainDelay: 1 });
    const broker = await connect({ url: redis.url, queue: name, prefix: "bull" });
    onTestFinished(() =>
      Promise.all([queue, flows, app.worker, broker].map((each) => each.close())).then(() => connection.quit()),
    );

    /** Waits for the jobs to fail, repairs the worker, and returns a replay function for each job. */
    app.failed = async (count) => {
      await eventually(async () => expect(await queue.getFailedCount()).toBe(count), 20);
      app.failing = false;
      const replays = {};
      for await (const [batch] of readBatches(broker, "pick"))
        for (const { message, original } of batch)
          replays[message.headers.name] = (again) => broker.publish(name, original, {}, again);
      return replays;
    };
    app.hasRun = (names) => eventually(() => expect(app.ran).toEqual(names), 20);
    return app;
  }

  test.each([
    ["before", ["waiting", "a", "b", "c"]],
    ["after", ["a", "b", "c", "waiting"]],
  ])("runs what was replayed into its paused queue, with a job added %s", async (when, expected) => {
    const app = await open();
    for (const name of "abc") await app.queue.add(name, {});
    const replays = await app.failed(3);
    await app.queue.pause();
    if (when === "before") await app.queue.add("waiting", {});
    for (const name of "abc") await replays[name]();
    if (when === "after") await app.queue.add("waiting", {});
    expect([await app.queue.getJobState("1"), app.ran]).toEqual(["waiting", []]);
    await app.queue.resume();
    await app.hasRun(expected);
  });

  test("keeps a replayed job's priority, and runs a delayed one without a second delay", async () => {
    const app = await open();
    await app.queue.add("low", {}, { priority: 9 });
    await app.queue.add("high", {}, { priority: 1 });
    await app.queue.add("delayed", {}, { delay: 50 });
    const replays = await app.failed(3);
    await app.queue.pause();
    await app.queue.add("middle", {}, { priority: 5 });
    await app.queue.add("tomorrow", {}, { delay: 86_400_000 });
    for (const name of ["low", "high", "delayed"]) await replays[name]();
    await app.queue.resume();
    await app.hasRun(["delayed", "high", "middle", "low"]);
    expect(await app.queue.getDelayedCount()).toBe(1);
  });

  const flow = ({ flows, name: queueName }, opts) =>
    flows.add({ name: "parent", queueName, children: [{ name: "child", queueName, opts }] });

  test("runs a waiting parent after its replayed child", async () => {
    const app = await open();
    await flow(app, {});
    await (await app.failed(1)).child();
    await app.hasRun(["child", "parent"]);
  });

  test("runs a parent that its child failed only once it has that child's result", async () => {
    const app = await open();
    await flow(app, { failParentOnFailure: true, priority: 5 });
    const replays = await app.failed(2);
    await expect(replays.parent()).rejects.toThrow("a child of its job has failed");
    await app.queue.pause();
    await replays.child();
    await replays.parent();
    await app.queue.resume();
    await app.hasRun(["child", "parent"]);
    await eventually(async () => expect(await app.queue.getCompletedCount()).toBe(2));
    expect(app.results.parent).toEqual(["child"]);
  });

  test("completes a parent that had gone on without the child that is replayed", async () => {
    const app = await open();
    await flow(app, { ignoreDependencyOnFailure: true, priority: 5 });
    const replays = await app.failed(2);
    await app.queue.pause();
    await replays.parent();
    await replays.child();
    await app.queue.resume();
    await eventually(async () => expect(await app.queue.getCompletedCount()).toBe(2));
    expect(app.ran).toEqual(["parent", "child"]);
  });

  test("gets a job again only if Redis has lost it", async () => {
    const app = await open();
    for (const name of "abc") await app.queue.add(name, {});
    const replays = await app.failed(3);
    await app.worker.pause();
    await app.queue.remove("3");
    await expect(replays.c()).rejects.toThrow("removed by someone else");
    await app.queue.pause();
    for (const name of "ab") await replays[name]();
    await expect(replays.a(true)).rejects.toThrow("already waiting");
    await app.connection.del(app.queue.toKey("paused"));
    await replays.a(true);
    await app.queue.resume();
    await app.worker.resume();
    await app.hasRun(["a"]);
    await eventually(() => expect(replays.a(true)).rejects.toThrow("has completed"));

    await app.queue.obliterate();
    await replays.b(true);
    await app.hasRun(["a", "b"]);
    expect((await app.queue.add("new", {})).id).toBe("3");
  });

  test("gets back, through Goodput, the replays that were drained from its paused queue", async () => {
    const app = await open();
    for (const name of "abc") await app.queue.add(name, { to: name });
    await app.failed(3);
    await app.queue.pause();
    const source = { type: "bullmq", url: redis.url, queue: app.name, pollSeconds: 0.3, replay: true };
    const operator = await Operator.start({ deadLetters: { sources: [source] } });
    await operator.sees({ depth: 3 });
    for (const id of [1, 2]) {
      if (id === 2) await app.queue.drain();
      await app.queue.add(`waiting ${id}`, {});
      await operator.post("/api/replays", { filter: {}, override: "a test", unwatched: true });
      await operator.post(`/api/replays/${id}`, { action: "start" });
      await operator.seesReplay(id, { replay: { state: "finished" }, counts: { sent: 3 } });
      await operator.restart("SIGKILL");
    }
    await app.queue.resume();
    await eventually(() => expect(app.ran.toSorted()).toEqual(["a", "b", "c", "waiting 2"]));
    expect((await app.queue.getJob("2")).data).toEqual({ to: "b" });
  });
});
