import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { lacksPostgres } from "../../scripts/postgres.js";
import { eventually } from "../support/operator";
import { Postgres } from "../support/postgres";
import { run } from "../support/product";
import { openShop, orders } from "../support/rabbitmq";
import { lacksProgram, type Server, startRabbitMq } from "../support/servers";

const OVERRIDE = ["--override", "a test"];

describe.skipIf(lacksProgram("rabbitmq-server"))("a replay on a real RabbitMQ, routed by order.*", () => {
  let rabbit: Server;
  beforeAll(async () => {
    rabbit = await startRabbitMq({ limited: { configure: "^$", write: ".*", read: ".*" } });
  });
  afterAll(() => rabbit.stop());

  async function open(count, source = {}) {
    const opened = await openShop(rabbit, { routed: true, dead: orders(count), ...source });
    await opened.operator.sees({ verdicts: { safe: count } });
    return opened;
  }

  async function replay(operator, ...choice) {
    const { id } = JSON.parse(await operator.dlq("plan", "--json", ...choice)).replay;
    return operator.dlq("start", String(id), "--wait");
  }

  function originalsIn({ product }) {
    const file = new Database(join(product.data, "dead-letters.db"));
    const [count] = file.prepare("SELECT count(*) FROM Custody").raw().get();
    file.close();
    return count;
  }

  async function exists({ connection }, exchange) {
    const channel = (await connection.createChannel()).on("error", () => {});
    return channel.checkExchange(exchange).then(Boolean, () => false);
  }

  /** Removes the binding, so that the shop's next dead letters are routed nowhere. */
  const unbind = (shop) => shop.channel.unbindQueue(shop.dlq, shop.dlx, "order.*");

  test("keeps its routing key, also for a second death, and reaches no other queue", async () => {
    const { shop, operator } = await open(1);
    for (const queue of ["audit", "order.created"]) await shop.channel.assertQueue(queue);
    await shop.channel.bindQueue("audit", shop.exchange, "#");
    shop.carrier = () => 503;
    expect(await replay(operator, "--all")).toContain("The canary failed again");
    await operator.sees({ depth: 1, upTo: 2, queues: [{ source: { depth: 1 } }] });

    shop.carrier = () => "ok";
    await operator.sees({ verdicts: { safe: 1 } });
    expect(await replay(operator, "--all")).toContain("1 done");
    expect(shop.received.map(({ fields }) => fields.routingKey)).toEqual(Array(3).fill("order.created"));
    expect([await shop.depth("audit"), await shop.depth("order.created"), originalsIn(operator)]).toEqual([0, 0, 0]);
    await eventually(async () => expect(await exists(shop, shop.received[2].fields.exchange)).toBe(false));
  });

  test("that fails and is routed nowhere is not done, and can be returned or sent again", async () => {
    const { shop, operator } = await open(2);
    await unbind(shop);
    shop.carrier = () => 503;
    await replay(operator, "--all", ...OVERRIDE, "--unwatched");
    await operator.seesReplay(1, { counts: { died: 2, done: 0 }, kept: 2 });
    await operator.sees({ depth: 2, queues: [{ replayed: 2, source: { depth: 0 } }] });
    const { data } = operator.product;
    expect(readdirSync(data).filter((name) => readFileSync(join(data, name)).includes("o1@example.com"))).toEqual([]);

    expect(await operator.dlq("custody", "return", shop.dlq)).toContain("Returned 2 messages");
    await operator.sees({ depth: 2, upTo: 2, queues: [{ source: { depth: 2 } }] });
    await replay(operator, "--all", ...OVERRIDE, "--unwatched");
    await operator.seesReplay(2, { counts: { died: 2 }, kept: 2 });
    await operator.seesReplay(1, { kept: 0 });

    shop.carrier = () => "ok";
    expect(await replay(operator, "--replay", "2", ...OVERRIDE)).toContain("2 done");
    expect([shop.shipped.toSorted(), originalsIn(operator)]).toEqual([orders(2), 0]);
  });

  test("that nobody has seen outlives a kill and an abort, and is returned only by name", async () => {
    const { shop, operator } = await open(5, { replay: { canary: 2, target: "idle" } });
    await shop.channel.assertQueue("idle");
    await operator.dlq("plan", "--all");
    await operator.dlq("start", "1");
    await operator.seesReplay(1, { counts: { sent: 2 } });
    const { exchange } = (await shop.channel.get("idle", { noAck: true })).fields;
    expect(await exists(shop, exchange)).toBe(true);
    await operator.restart("SIGKILL");
    await eventually(async () => expect(await exists(shop, exchange)).toBe(false));
    expect(await operator.dlq("abort", "1")).toContain("2 messages that it sent are not known to be done");

    await shop.channel.purgeQueue("idle");
    expect(await operator.dlq("custody", "return", shop.dlq)).toContain("Returned 0 messages");
    expect(await operator.dlq("custody", "return", shop.dlq, "--replay", "1")).toContain("Returned 2 messages");
    await operator.sees({ depth: 5, upTo: 5, queues: [{ inCustody: 0, source: { depth: 5 } }] });
    await operator.product.kill();
    expect([(await shop.channel.get(shop.dlq)).fields.routingKey, originalsIn(operator)]).toEqual(["order.created", 0]);
  });

  test("whose second death looks just like its first is seen to have died", async () => {
    const { shop, operator } = await openShop(rabbit, { origin: "parking", replay: true });
    await shop.channel.assertQueue("parking");
    const park = ({ content, properties }) => shop.channel.sendToQueue(shop.dlq, content, properties);
    await shop.channel.consume("parking", park, { noAck: true });
    park({ content: Buffer.from("refresh") });
    await operator.sees({ depth: 1 });
    await replay(operator, "--all", ...OVERRIDE, "--unwatched");
    await operator.seesReplay(1, { counts: { died: 1 } });
    park({ content: Buffer.from("refresh") });
    await operator.sees({ depth: 2, upTo: 3 });
  });

  test("is refused, with nothing lost, if it may not declare its exchange", async () => {
    const { shop, operator } = await open(3, { url: rabbit.url.replace("shop", "limited") });
    expect(await replay(operator, "--all")).toMatch(
      /needs the configure, write and read permissions on goodput\..*\n3 waiting/,
    );
    await operator.sees({ verdicts: { safe: 3 }, queues: [{ source: { depth: 3, failure: null } }] });
    expect([shop.received.length, originalsIn(operator)]).toEqual([3, 0]);
    await operator.dlq("custody", "take", shop.dlq);
    expect(await operator.dlq("custody", "return", shop.dlq)).toContain("Returned 3 messages");
  });

  test("of work that was already done shows that in its plan, and stops at a canary that fails", async () => {
    const { shop, operator } = await open(29, { replay: { canary: 1 } });
    for (const { content, properties } of shop.received) shop.channel.sendToQueue(shop.queue, content, properties);
    await operator.sees({ verdicts: { already_done: 29 } });
    shop.carrier = () => 503;
    await unbind(shop);
    expect(await operator.dlq("plan", "--all", ...OVERRIDE)).toMatch(/in the plan: 29 already done\.\n.*do it again/);
    await operator.seesReplay(1, { replay: { state: "planned" }, verdicts: { already_done: 29, safe: 0 } });
    expect(await operator.dlq("start", "1", "--wait")).toContain("The canary failed again");
    await operator.seesReplay(1, { counts: { done: 0, died: 1, waiting: 28 }, kept: 1 });
    await operator.sees({ depth: 29 });
  });

  test.skipIf(lacksPostgres())("can be sent again after a move to PostgreSQL, a backup and a restore", async () => {
    const server = await new Postgres().start();
    onTestFinished(() => server.stop());
    const { shop, operator } = await open(2, { replay: { target: "sink" } });
    await shop.channel.assertQueue("sink");
    await replay(operator, "--all", ...OVERRIDE, "--unwatched");
    await shop.channel.purgeQueue("sink");

    const { product, config } = operator;
    const [first, second, restored, last] = ["1", "2", "3", "4"].map((name) => join(product.scratch, name));
    const succeeds = async (...args) => expect(await run(args)).toMatchObject({ status: 0 });
    await succeeds("backup", first, "--data", product.data);
    await product.kill();
    await succeeds("restore", first, "--data", restored);
    await succeeds("move", "--data", restored, "--database", server.url);
    await succeeds("backup", second, "--database", server.url);
    await succeeds("restore", second, "--data", last);

    for (const store of [
      ["--database", server.url],
      ["--data", last],
    ]) {
      await product.start(config, ["serve", ...store]);
      expect(await product.get("/api/replays/1")).toMatchObject({ kept: 2 });
      await operator.post("/api/replays", { filter: { replay: 1 }, override: "a test", unwatched: true });
      await operator.post("/api/replays/2", { action: "start" });
      await operator.seesReplay(2, { counts: { sent: 2 } });
      const { content, fields } = await shop.channel.get("sink", { noAck: true });
      expect([content, fields.routingKey]).toEqual([shop.received[0].content, "order.created"]);
      await shop.channel.purgeQueue("sink");
    }
  });
});
