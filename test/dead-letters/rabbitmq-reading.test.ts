import { renameSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import amqp from "amqplib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { BrokerConnection } from "../../lib/dead-letters/connection";
import { Cipher } from "../../lib/dead-letters/custody/cipher";
import { runCustodyTask } from "../../lib/dead-letters/custody/task";
import { eventually, Operator } from "../support/operator";
import { DISGUISES, startDisguisedProxy } from "../support/rabbitmq";
import { lacksProgram, type Server, startRabbitMq } from "../support/servers";
import { TestApp } from "../support/test-app";

describe.skipIf(lacksProgram("rabbitmq-server"))("reading a real RabbitMQ loses nothing", () => {
  let rabbit: Server;
  let connection: amqp.ChannelModel;
  let channel: amqp.ConfirmChannel;
  beforeAll(async () => {
    rabbit = await startRabbitMq({ reader: { configure: "^$", write: "^$", read: ".*" } });
    connection = await amqp.connect(rabbit.url, { noDelay: true });
    channel = await connection.createConfirmChannel();
  });
  afterAll(() => connection.close().finally(rabbit.stop));

  const quorum = (limit) => ({ arguments: { "x-queue-type": "quorum", "x-delivery-limit": limit } });
  const readDepth = async (queue) => (await channel.checkQueue(queue)).messageCount;
  const watch = (queue, source = {}) =>
    Operator.start({
      deadLetters: { sources: [{ type: "rabbitmq", url: rabbit.url, queue, pollSeconds: 0.1, ...source }] },
    });
  const asReader = () => rabbit.url.replace("shop", "reader");
  const unread = (words) => ({ queues: [{ source: { unread: expect.stringContaining(words) } }] });

  async function fill(queue, options, bodies = [..."abcde"]) {
    await channel.assertQueue(queue, options);
    for (const body of bodies) channel.sendToQueue(queue, Buffer.from(body), { messageId: body });
    await channel.waitForConfirms();
  }

  async function empty(queue) {
    const bodies = [];
    for (let got = await channel.get(queue, { noAck: true }); got; got = await channel.get(queue, { noAck: true }))
      bodies.push(String(got.content));
    return bodies;
  }

  async function polls(operator, count) {
    for (const times = new Set(); times.size <= count; await setTimeout(50))
      times.add((await operator.summary()).queues[0].source.checkedAt);
  }

  test("a quorum queue that can be declared as classic is not browsed, even with browse: true", async () => {
    await fill("relaxed", quorum(1));
    const operator = await watch("relaxed", {
      url: await startDisguisedProxy(rabbit, DISGUISES.relaxed),
      browse: true,
    });
    await polls(operator, 4);
    expect((await channel.get("relaxed", { noAck: true })).fields).toMatchObject({
      redelivered: false,
      messageCount: 4,
    });
    await operator.sees({ depth: 0, ...unread("it is a quorum queue") });
  });

  test("the read permission is enough to tell a classic queue", async () => {
    await fill("readable");
    await (await watch("readable", { url: asReader() })).sees({ depth: 5, queues: [{ source: { unread: null } }] });
  });

  test("a classic queue that becomes a quorum queue between two polls is no longer browsed", async () => {
    await fill("migrated");
    const operator = await watch("migrated", { pollSeconds: 4 });
    await operator.sees({ depth: 5, queues: [{ source: { depth: 5 } }] });
    await channel.deleteQueue("migrated");
    await fill("migrated", quorum(1));
    await operator.sees(unread("it is a quorum queue"));
    expect((await channel.get("migrated", { noAck: true })).fields.redelivered).toBe(false);
  });

  test("a queue of unknown type is browsed only on request, and never again once it counts a delivery", async () => {
    await fill("unknown", quorum(2));
    const operator = await watch("unknown", {
      url: await startDisguisedProxy(rabbit, DISGUISES.unknown),
      origin: "a",
      replay: true,
    });
    await operator.sees({ depth: 0, ...unread("its type could not be learnt") });

    operator.config.deadLetters.sources[0].browse = true;
    for (let starts = 0; starts < 3; starts++) {
      await operator.restart(starts === 2 ? "SIGKILL" : "SIGTERM");
      await operator.sees(unread("x-delivery-count"));
      await polls(operator, 3);
    }
    expect(await readDepth("unknown")).toBe(5);
    await operator.dlq("plan", "--all", "--override", "a test", "--unwatched");
    await operator.dlq("start", "1", "--wait");
    await polls(operator, 2);
    expect((await empty("unknown")).sort()).toEqual([..."abcde"]);
  });

  test("a message is not lost if the poll that finds the count is the last delivery that its limit allows", async () => {
    await fill("spent", quorum(1), ["a"]);
    channel.reject(await channel.get("spent"), true);
    await eventually(async () => expect(await readDepth("spent")).toBe(1));
    const operator = await watch("spent", { url: await startDisguisedProxy(rabbit, DISGUISES.unknown), browse: true });
    await operator.sees({ depth: 1, queues: [{ source: { depth: 0 } }] });
    await operator.dlq("custody", "take", "spent");
    await operator.sees({ queues: [{ inCustody: 1 }] });
    await operator.dlq("custody", "return", "spent");
    await operator.sees({ depth: 1, upTo: 1 });
  });

  test("a stream is counted, and is not offered for custody", async () => {
    await fill("log", { arguments: { "x-queue-type": "stream" } });
    const operator = await watch("log", { browse: true });
    await operator.sees({ queues: [{ source: { unread: expect.stringContaining("stream"), needsCustody: false } }] });
    expect(await operator.dlq("custody", "take", "log")).toContain("nothing can be removed");
  });

  test("custody does not make an auto-delete queue delete itself", async () => {
    await fill("fleeting", { autoDelete: true });
    const operator = await watch("fleeting", { browse: false });
    expect(await operator.dlq("custody", "take", "fleeting")).toContain("Took 5");
    expect(await operator.dlq("custody", "return", "fleeting")).toContain("Returned 5");
    expect(await empty("fleeting")).toEqual([..."abcde"]);
  });

  test("custody reads nothing while it has no key to store it with", async () => {
    await fill("keyless", quorum(1));
    const operator = await watch("keyless");
    operator.config.deadLetters.keyFile = `${operator.product.scratch}/no/such/key`;
    await operator.restart();
    for (let tries = 0; tries < 3; tries++)
      expect(await operator.dlq("custody", "take", "keyless")).toContain("ENOENT");
    expect(await empty("keyless")).toEqual([..."abcde"]);
  });

  test.each([
    ["nothing", 0],
    ["only that it has started", 1],
  ])("custody does not wear out a delivery limit while the disk takes %s", async (_, writes) => {
    const queue = `no-room-${writes}`;
    await fill(queue, quorum(3));
    const app = await TestApp.open({ deadLetters: { sources: [{ type: "rabbitmq", url: rabbit.url, queue }] } });
    const sourceConnection = new BrokerConnection(
      app,
      app.config.deadLetters.sources[0],
      new Cipher("a test", () => "a key that is long enough"),
    );
    await app.ask("custody", { queue, action: "take", actor: "ana" });
    const { deadLetters } = app.store;
    const write = deadLetters.write.bind(deadLetters);
    for (let cycle = 0; cycle < 6; cycle++) {
      let room = writes;
      deadLetters.write = (work) => (room-- > 0 ? write(work) : Promise.reject(new Error("the disk is full")));
      const [{ task }] = await deadLetters.sources();
      await expect(runCustodyTask(sourceConnection, task, new AbortController().signal)).rejects.toThrow(
        "the disk is full",
      );
    }
    await sourceConnection.close();
    await eventually(async () => expect(await readDepth(queue)).toBe(5));
  });

  test("a key that has gone missing is not replaced while originals need it", async () => {
    await fill("rekeyed");
    const operator = await watch("rekeyed");
    await operator.dlq("custody", "take", "rekeyed");
    const key = join(operator.product.data, "custody.key");
    renameSync(key, `${key}.away`);
    await operator.restart();
    await fill("rekeyed", {}, ["z"]);
    expect(await operator.dlq("custody", "take", "rekeyed")).toContain("custody.key is missing");
    renameSync(`${key}.away`, key);
    expect(await operator.dlq("custody", "return", "rekeyed")).toContain("Returned 5");
    await operator.product.kill();
    expect((await empty("rekeyed")).sort()).toEqual([..."abcdez"]);
  });

  test.each([
    ["drop-head", "drops messages to make room"],
    ["reject-publish", "may be full"],
  ])("returning to a queue that has filled up meanwhile loses none (%s)", async (overflow, why) => {
    const [queue, limited] = [`full-${overflow}`, { maxLength: 6, arguments: { "x-overflow": overflow } }];
    await fill(queue, limited);
    const operator = await watch(queue, { browse: false });
    await operator.dlq("custody", "take", queue);
    await fill(queue, limited, [..."vwxyz"]);
    expect(await operator.dlq("custody", "return", queue)).toContain(why);

    await operator.dlq("custody", "take", queue);
    await channel.deleteQueue(queue);
    await channel.assertQueue(queue);
    expect(await operator.dlq("custody", "return", queue)).toContain("Returned 10");
    expect((await empty(queue)).sort()).toEqual([..."abcdevwxyz"]);
  });

  test("a return that is not permitted takes nothing more from the queue", async () => {
    await fill("one-way");
    const operator = await watch("one-way", { url: asReader(), browse: false });
    await operator.dlq("custody", "take", "one-way");
    await fill("one-way", {}, ["z"]);
    expect(await operator.dlq("custody", "return", "one-way")).toContain("needs the write permission on amq.default");
    await operator.sees({ queues: [{ inCustody: 5, source: { depth: 1 } }] });
  });

  test("killed during a return, it leaves each message in the queue once", async () => {
    const bodies = Array.from({ length: 3000 }, (_, at) => `m${at}`);
    await fill("killed", quorum(20), bodies);
    const operator = await watch("killed");
    await operator.dlq("custody", "take", "killed");
    await operator.post("/api/dead-letters/custody", { queue: "killed", action: "return" });
    await eventually(async () => expect(await readDepth("killed")).toBeGreaterThan(0), 1);
    await operator.restart("SIGKILL");
    await operator.sees({ depth: 3000, queues: [{ inCustody: 0, source: { task: { state: "done" } } }] });

    const [arrived, depth] = [new Set(), await readDepth("killed")];
    await channel.consume("killed", (got) => got && arrived.add(String(got.content)), { noAck: true });
    expect(depth).toBe(3000);
    await eventually(() => expect(arrived.size).toBe(3000));
  });
});
