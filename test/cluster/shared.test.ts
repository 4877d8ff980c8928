import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Queue, Worker } from "bullmq";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { claimStore, openStore } from "../../lib/store/open";
import { MOVED_TABLES } from "../../lib/store/sql/move";
import { lacksPostgres } from "../../scripts/postgres.js";
import { collectAnswers } from "../support/answers";
import { envelope } from "../support/envelope";
import { startBackend } from "../support/forwarding";
import { startInbox } from "../support/inbox";
import { randomSpans } from "../support/incident";
import { toProtobuf } from "../support/ledger";
import { eventually } from "../support/operator";
import { ask, newDatabase, Postgres } from "../support/postgres";
import { Product, run } from "../support/product";
import { Random } from "../support/random";
import { lacksProgram, startRedis } from "../support/servers";
import { charge, checkout, trace } from "../support/spans";

describe.skipIf(lacksPostgres())("processes that share a database", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await new Postgres().start();
  });
  afterAll(() => server.stop());

  async function startProduct(config, command) {
    const product = new Product();
    onTestFinished(() => product.stop());
    return product.start(config, command);
  }
  const serveOn = (database, config, ...flags) => startProduct(config, ["serve", "--database", database, ...flags]);
  const post = (product, path, body) => fetch(product.dashboard + path, { method: "POST", body: JSON.stringify(body) });
  const order = (id, how = 200, values = {}) =>
    toProtobuf(trace(checkout([0, 9], { "operation.id": id, $error: how !== 200 }, [charge([1, 8], how, values)])));

  test("while the database is down, senders are told to retry and pages say why; then all recover, and live pages follow", async () => {
    const database = await newDatabase(server.url);
    const [collector, rest] = await Promise.all([
      serveOn(database, undefined, "--role", "collector"),
      serveOn(database, undefined, "--role", "accountant,dashboard"),
    ]);
    expect([collector.dashboard, rest.otlpHttp, (await collector.send(order("a"))).status]).toEqual(["", "", 200]);
    const stream = (await fetch(`${rest.dashboard}/api/live?view=overview`)).body
      .pipeThrough(new TextDecoderStream())
      .getReader();
    await server.crash();
    const refusal = await collector.send(order("b"));
    expect([
      refusal.status,
      refusal.headers.has("retry-after"),
      (await fetch(`${rest.dashboard}/api/summary`)).status,
    ]).toEqual([503, true, 503]);
    expect(await (await fetch(rest.dashboard)).text()).toContain("the database is not answering");
    await server.start();
    await eventually(async () => expect((await collector.send(order("b"))).status).toBe(200));
    for (let heard = ""; !heard.includes('"summary":{"demand":2,'); ) heard += (await stream.read()).value;
    await stream.cancel();
  });

  test("one process forwards each span, and another goes on from its position when it dies", async () => {
    const [database, backend] = [await newDatabase(server.url), await startBackend()];
    const config = { forward: [{ url: backend.url }] };
    const first = await serveOn(database, config);
    const sendOrders = async (product, from) => {
      for (let at = from; at < from + 10; at++) await product.send(order(`order-${at}`));
      await eventually(async () =>
        expect((await product.get("/api/forwarding")).destinations).toMatchObject([
          { counts: { sent: 2 * (from + 10) }, waiting: 0 },
        ]),
      );
    };
    await sendOrders(first, 0);
    const second = await serveOn(database, config);
    await sendOrders(second, 10);
    await first.kill("SIGKILL");
    await sendOrders(second, 20);
    expect([backend.spans.length, new Set(backend.spans.map(({ spanId }) => spanId)).size]).toEqual([60, 60]);
  });

  test("an accountant that has lost its lock cannot commit", async () => {
    const database = await newDatabase(server.url);
    const store = await openStore(await (await claimStore({ database })).prepare());
    onTestFinished(() => store.close());
    const first = await store.lease(0);
    expect(await store.lease(0)).toBeUndefined();
    const written = first.store.partitions[0].write(async (writer) => {
      await writer.putProgress({ ...(await writer.progress()), spans: 99 });
      await ask(database, "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory'");
    });
    await expect(written).rejects.toThrow("not answering");
    const second = await store.lease(0);
    await expect(first.store.partitions[0].write((writer) => writer.progress())).rejects.toThrow("not answering");
    expect([first.lost.aborted, (await second.store.partitions[0].write((writer) => writer.progress())).spans]).toEqual(
      [true, 0],
    );
    await second.release();
  });

  test("accountants share the partitions out, and all follow a change of rules", async () => {
    const database = await newDatabase(server.url);
    const [a, b] = await Promise.all([serveOn(database), serveOn(database)]);
    const holders =
      "SELECT count(*)::int FROM pg_locks WHERE locktype = 'advisory' AND objid < 4 AND classid = x'600d0002'::int";
    await eventually(async () => expect(await ask(database, holders)).toEqual([[4]]));
    await a.send(order("a"));
    const config = join(a.scratch, "priced.yml");
    writeFileSync(config, "cost: { rates: [{ perAttempt: 2 }] }");
    expect(await run(["rebuild", "--database", database, "--config", config])).toMatchObject({ status: 0 });
    for (const node of [a, b])
      await eventually(async () => expect((await node.get("/api/summary")).cost.total).toBe(2));
    expect(await ask(database, "SELECT count(*)::int FROM pg_namespace WHERE nspname LIKE 'goodput%'")).toEqual([[2]]);
  });

  test.skipIf(lacksProgram("redis-server"))(
    "one alert is sent and one replay runs, and another process takes over",
    async () => {
      const [database, redis, inbox] = await Promise.all([newDatabase(server.url), startRedis(), startInbox()]);
      const connection = { url: redis.url };
      const [queue, tries] = [new Queue("mail", { connection }), []];
      const worker = new Worker(
        "mail",
        async ({ data }) => {
          if (tries.push(data.to) <= 20) throw new Error("connect ECONNREFUSED");
        },
        { connection },
      );
      onTestFinished(() => Promise.all([queue.close(), worker.close()]).then(redis.stop));
      for (let to = 0; to < 20; to++) await Promise.all([once(worker, "failed"), queue.add("send", { to })]);
      const config = {
        deadLetters: { sources: [{ type: "bullmq", url: redis.url, queue: "mail", pollSeconds: 0.3, replay: true }] },
        alerts: {
          every: "100ms",
          digest: false,
          rules: [{ name: "dead-letter-depth", above: 5 }],
          channels: [{ type: "webhook", url: inbox.url }],
        },
      };
      const first = await serveOn(database, config);
      await eventually(async () =>
        expect((await first.get("/api/alerts")).channels[0].last).toMatchObject({ failure: null }),
      );
      await Promise.all([serveOn(database, config), serveOn(database, config)]);
      await first.kill("SIGKILL");
      const dlq = (...args) =>
        run(["dlq", ...args, "--database", database, "--config", join(first.scratch, "config.json")]);
      await dlq("plan", "--all", "--override", "a test", "--unwatched");
      // The request is refused until another process has taken over, which takes up to a second.
      await eventually(async () => expect(await dlq("start", "1", "--wait")).toMatchObject({ status: 0 }));
      await setTimeout(500);
      expect([tries.length, new Set(tries.slice(20)).size, inbox.received.length]).toEqual([40, 20, 1]);
    },
  );

  test("a directory moves into the database with the same answers, and with what was masked still matching", async () => {
    const [database, single] = await Promise.all([
      newDatabase(server.url),
      startProduct({ cost: { rates: [{ perAttempt: 0.5 }] } }),
    ]);
    const secret = { "url.full": "http://payments/?token=s3cret" };
    const [wrapper, tried, retried] = trace(
      checkout([0, 50], { "operation.id": "masked" }, [charge([1, 9], 503, secret), charge([20, 30], 200, secret)]),
    );
    await single.send(toProtobuf([...randomSpans(new Random(3), 500, 600_000), wrapper, tried]));
    await single.send(order("lost", "TimeoutError"));
    await single.settled();
    await post(single, "/api/operations/lost/resolution", { tookEffect: true, actor: "on call" });
    await post(single, "/api/dead-letters?queue=orders.dlq", [envelope("boom"), envelope("bang", { id: "m2" })]);
    await post(single, "/api/dead-letters/actions", { action: "claim", filter: { messageId: "m2" }, actor: "on call" });

    const before = await collectAnswers(single);
    const move = () => run(["move", "--data", single.data, "--database", database]);
    expect((await move()).stderr).toContain("another Goodput is using");
    await single.kill();
    expect(await move()).toMatchObject({ status: 0, stdout: expect.stringContaining("the totals agree") });
    expect((await move()).stderr).toContain("already holds data");
    const moved = await serveOn(database);
    expect(await collectAnswers(moved)).toEqual(before);
    expect(before["dead-letters?queue=orders.dlq"].deadLetters).toMatchObject([{ owner: null }, { owner: "on call" }]);
    await moved.send(toProtobuf([retried]));
    await moved.settled();
    expect((await moved.get("/api/operations/masked")).operation).toMatchObject({ attempts: 2, steps: 1 });

    const columns =
      "SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema = 'goodput' AND table_name !~ '^(block|applied|setting)'";
    const copied = Object.values(MOVED_TABLES)
      .flat()
      .flatMap(({ name, columns: own }) => own.map((column) => `${name}.${column}`.toLowerCase()));
    // A move leaves out the marks of a search for unused strings, and starts that search again.
    const leftOut = ["term.usedin"];
    expect((await ask(database, columns)).flat().sort()).toEqual([...copied, ...leftOut].sort());
  });

  test("a later format is refused untouched, and a password is never shown", async () => {
    const database = await newDatabase(server.url);
    await (await claimStore({ database })).prepare();
    await ask(database, "UPDATE goodput.setting SET value = '999' WHERE name = 'format'");
    expect((await run(["rebuild", "--database", database])).stderr).toContain("has format 999");
    const { status, stderr } = await run([
      "rebuild",
      "--database",
      server.url.replace("@", ":s3cret@").replace(/postgres$/, "none"),
    ]);
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/^goodput: cannot use the database none at 127.0.0.1: database "none" does not exist\n$/),
    ]);
  });
});
