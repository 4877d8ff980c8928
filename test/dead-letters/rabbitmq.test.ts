import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import amqp from "amqplib";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../lib/brokers/adapters/rabbitmq";
import { eventually } from "../support/operator";
import { openShop, orders } from "../support/rabbitmq";
import { lacksProgram, RABBITMQ_PASSWORD, type Server, startRabbitMq } from "../support/servers";

describe.skipIf(lacksProgram("rabbitmq-server"))("on a real RabbitMQ", () => {
  let rabbit: Server;
  beforeAll(async () => {
    rabbit = await startRabbitMq();
  });
  afterAll(() => rabbit.stop());

  const open = (options) => openShop(rabbit, options);

  test("a classic queue is read and left whole, even one declared with arguments", async () => {
    const { shop, operator } = await open({ queue: "parked" });
    await shop.channel.assertQueue("parked", { messageTtl: 9_000_000, maxLength: 100, deadLetterExchange: "other" });
    for (const body of ["a", "a", "b"]) shop.channel.sendToQueue("parked", Buffer.from(body));
    await operator.sees({ depth: 3, queues: [{ source: { depth: 3, unread: null } }] });
    await setTimeout(1000);
    await operator.sees({ depth: 3 });

    const taken = await eventually(
      async () => (await shop.channel.get("parked", { noAck: true })) || Promise.reject(new Error("held")),
    );
    expect(String(taken.content)).toBe("a");
    await eventually(async () =>
      expect((await operator.list()).map(({ place }) => place).sort()).toEqual(["broker", "broker", "gone"]),
    );
    await operator.sees({ depth: 3 });
  });

  test("a message that reaches a quorum queue just after the queue was seen to be empty is not read", async () => {
    const connection = await amqp.connect(rabbit.url);
    const channel = await connection.createConfirmChannel();
    await channel.assertQueue("sudden", { arguments: { "x-queue-type": "quorum" } });
    const broker = await connect({ url: rabbit.url, queue: "sudden" });
    onTestFinished(() => Promise.all([broker.close(), connection.close()]));
    expect(await broker.inspect()).toEqual({ depth: 0 });
    channel.sendToQueue("sudden", Buffer.from("a"));
    await channel.waitForConfirms();
    expect(await (await broker.open("poll")).read()).toEqual([]);
    expect(await broker.inspect()).toEqual({ depth: 1, harm: expect.stringContaining("quorum") });
  });

  test("a quorum queue is only counted, until custody takes it, which can be undone", async () => {
    const { shop, operator } = await open({ type: "quorum", dead: orders(30) });
    await operator.sees({
      depth: 0,
      queues: [{ source: { depth: 30, needsCustody: true, unread: expect.stringContaining("quorum") } }],
    });
    expect(await operator.dlq("custody", "take", shop.dlq)).toBe("Took 30 messages into custody.\n");
    await operator.sees({ depth: 30, queues: [{ inCustody: 30, source: { depth: 0 } }] });
    expect((await operator.product.get("/api/dead-letters/1")).content.headers["x-delivery-count"] ?? "0").toBe("0");
    const { data } = operator.product;
    expect(readdirSync(data).filter((name) => readFileSync(join(data, name)).includes("o7@example.com"))).toEqual([]);

    await operator.restart();
    expect(await operator.dlq("custody", "return", shop.dlq)).toContain("Returned 30 messages");
    expect(await shop.depth()).toBe(30);
    const { content, properties } = await shop.channel.get(shop.dlq);
    expect([content, properties]).toMatchObject([shop.received[0].content, shop.received[0].properties]);
    await shop.channel.nackAll(true);
    await eventually(async () => expect(await shop.depth()).toBe(30));
    await operator.dlq("custody", "take", shop.dlq);
    await operator.sees({ depth: 30, upTo: 30 });
  });

  test("a replay sends each original once, to its own queue alone, and resolves it when its work is seen", async () => {
    const { shop, operator } = await open({ dead: orders(6) });
    await shop.channel.assertQueue("bystander");
    const [first] = shop.received;
    const headers = {
      ...first.properties.headers,
      "x-death": [{ queue: shop.queue, reason: "rejected", count: 1 }],
      CC: ["bystander"],
    };
    shop.channel.sendToQueue(shop.dlq, first.content, { ...first.properties, headers });
    await operator.sees({ depth: 7, verdicts: { safe: 7 } });
    await shop.channel.purgeQueue("bystander");
    expect(await operator.dlq("plan", "--all")).toContain("6 waiting");
    expect(await operator.dlq("dry-run", "1")).toMatch(/would send 6 messages.*\n.*1: it is a copy/);
    expect(shop.shipped).toEqual([]);

    expect(await operator.dlq("start", "1", "--wait")).toContain("6 done");
    expect([shop.shipped.toSorted(), await shop.depth("bystander")]).toEqual([orders(6), 0]);
    const replayed = shop.received
      .slice(6)
      .find(({ properties }) => properties.messageId === first.properties.messageId);
    expect([replayed.content, replayed.properties.headers]).toMatchObject([
      first.content,
      { ...first.properties.headers, "attempt.kind": "replay" },
    ]);
    await operator.sees({ depth: 0, queues: [{ source: { depth: 1 } }] });
    expect(
      (await operator.product.get("/api/operations/o0")).attempts.filter(({ kind }) => kind === "replay"),
    ).toHaveLength(1);
  });

  test("a message whose work gets done after the plan was made is not sent", async () => {
    const { shop, operator } = await open({ dead: orders(2) });
    await operator.sees({ verdicts: { safe: 2 } });
    await operator.dlq("plan", "--all");
    shop.channel.sendToQueue(shop.queue, shop.received[0].content, shop.received[0].properties);
    await operator.sees({ verdicts: { already_done: 1 } });
    expect(await operator.dlq("start", "1", "--wait")).toContain("1: the verdict has become “already done”");
    expect(shop.shipped).toEqual(["o0", "o1"]);
  });

  test("a canary that dies stops the replay, and is one dead letter still", async () => {
    const { shop, operator } = await open({ dead: orders(20) });
    await operator.sees({ verdicts: { safe: 20 } });
    shop.carrier = () => 503;
    await operator.dlq("plan", "--all");
    expect(await operator.dlq("start", "1", "--wait")).toContain("The canary failed again");
    expect(shop.received.length).toBeLessThanOrEqual(22);
    await operator.sees({ depth: 20, upTo: shop.received.length, queues: [{ source: { depth: 20 } }] });
  });

  test("with no spans from the consumer it stops after the canary, which stays open", async () => {
    const { shop, operator } = await open({ dead: orders(9) });
    await operator.sees({ verdicts: { safe: 9 } });
    await shop.worker.stop();
    await shop.shipper.stop();
    await operator.dlq("plan", "--all");
    expect(await operator.dlq("start", "1", "--wait")).toMatch(/Telemetry went silent.*\n7 waiting\n2 sent/);
    await operator.sees({ depth: 9, queues: [{ source: { depth: 7 } }] });
  });

  test("a target that does not exist stops the replay, and loses nothing", async () => {
    const { shop, operator } = await open({ dead: orders(3), replay: { target: "nowhere" } });
    await operator.sees({ verdicts: { safe: 3 } });
    await operator.dlq("plan", "--all");
    expect(await operator.dlq("start", "1", "--wait")).toMatch(/there is no queue named nowhere.*\n3 waiting/);
    await operator.sees({ verdicts: { safe: 3 }, queues: [{ source: { depth: 3 } }] });
    expect(shop.shipped).toEqual([]);
  });

  test("killed again and again in custody and in replay, it loses none, and sends none twice", async () => {
    const COUNT = 4000;
    const { shop, operator } = await open({ type: "quorum", replay: { maxPerSecond: 100_000, target: "sink" } });
    await shop.channel.assertQueue("sink");
    for (let id = 0; id < COUNT; id++)
      shop.channel.sendToQueue(shop.dlq, Buffer.from(`m${id}`), { messageId: `m${id}` });
    await shop.channel.waitForConfirms();
    await operator.post("/api/dead-letters/custody", { queue: shop.dlq, action: "take" });
    await eventually(async () => expect((await operator.summary()).depth).toBeGreaterThan(0), 5);
    await operator.restart("SIGKILL");
    await operator.sees({
      depth: COUNT,
      queues: [{ inCustody: COUNT, source: { depth: 0, task: { state: "done" } } }],
    });

    await operator.dlq("plan", "--all", "--override", "a test", "--unwatched");
    for (let action = "start"; (await operator.product.get("/api/replays/1")).counts.doubt === 0; action = "resume") {
      await operator.post("/api/replays/1", { action });
      await eventually(
        async () => expect((await operator.product.get("/api/replays/1")).counts.sending).toBeGreaterThan(0),
        2,
      );
      await operator.restart("SIGKILL");
      await operator.seesReplay(1, { replay: { state: "stopped", why: "Goodput restarted." } });
    }
    await operator.dlq("resume", "1", "--wait");

    const arrived = [];
    const depth = await shop.depth("sink");
    await shop.channel.consume("sink", ({ content }) => arrived.push(String(content)), { noAck: true });
    await eventually(async () => expect(arrived.length).toBe(depth));
    const letters = await operator.list();
    const doubted = letters.filter(({ replay }) => replay.state === "doubt");
    expect(new Set(arrived).size).toBe(arrived.length);
    expect(new Set([...arrived, ...doubted.map(({ messageId }) => messageId)]).size).toBe(COUNT);
    expect(new Set(doubted.map(({ place, verdict }) => `${place} ${verdict}`))).toEqual(
      new Set(["custody effect_uncertain"]),
    );
  });

  test("a wrong password is reported, and is shown nowhere", async () => {
    const wrong = `${RABBITMQ_PASSWORD}-not`;
    const { operator } = await open({ url: rabbit.url.replace(RABBITMQ_PASSWORD, wrong) });
    await operator.sees({ queues: [{ source: { failure: expect.stringContaining("ACCESS") } }] });
    const pages = [
      "/dead-letters",
      "/coverage",
      "/api/dead-letters/summary",
      "/api/dead-letters/export?format=markdown",
    ];
    const shown = await Promise.all(pages.map(async (path) => (await fetch(operator.product.dashboard + path)).text()));
    expect(
      [...shown, operator.product.log, await operator.dlq()].filter((text) => text.includes(RABBITMQ_PASSWORD)),
    ).toEqual([]);
  });
});
