import { appendFileSync, existsSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findTokenHolder, signIn } from "../../lib/access/credentials";
import { querySummary } from "../../lib/queries/core/summary";
import { lacksPostgres } from "../../scripts/postgres.js";
import { collectAnswers } from "../support/answers";
import { envelope } from "../support/envelope";
import { fixtureAnswers, fixtureFile } from "../support/fixtures";
import { toProtobuf } from "../support/ledger";
import { eventually } from "../support/operator";
import { ask, newDatabase, Postgres } from "../support/postgres";
import { FREE_PORTS, Product, run } from "../support/product";
import { RetentionTestApp } from "../support/retained";
import { T0 } from "../support/spans";
import { TestApp } from "../support/test-app";
import { END, healthy, planted, traffic } from "../support/traffic";

function createProduct() {
  const product = new Product();
  onTestFinished(() => product.stop());
  return product;
}

test("a backup made under load restores to the same answers, and a damaged one is refused", async () => {
  const [live, restored] = [await createProduct().start(), createProduct()];
  await live.send(toProtobuf(planted(() => [500, "TimeoutError"])));
  await fetch(`${live.dashboard}/api/dead-letters?queue=orders.dlq`, {
    method: "POST",
    body: JSON.stringify(envelope("boom")),
  });
  const before = await collectAnswers(live, `to=${T0 + END}`);
  const backup = join(live.scratch, "backup");
  let made = null;
  const backingUp = run(["backup", backup, "--data", live.data]).then((result) => {
    made = result;
  });
  let sent = 0;
  for (; !made; sent++)
    expect(
      (await live.send(toProtobuf(traffic(healthy, { from: 1e7 + 5000 * sent, to: 1e7 + 5000 * (sent + 1) })))).status,
    ).toBe(200);
  await backingUp;
  expect([made.status, sent > 3]).toEqual([0, true]);
  expect((await run(["restore", backup, "--data", live.data])).stderr).toContain("is not empty");
  expect((await run(["restore", backup, "--data", restored.data])).status).toBe(0);
  const after = await collectAnswers(await restored.start(), `to=${T0 + END}`);
  expect([{ ...after, spans: 0 }, after.spans > before.spans]).toEqual([{ ...before, spans: 0 }, true]);

  appendFileSync(join(backup, "journal.db"), "x");
  const refused = await run(["restore", backup, "--data", join(live.scratch, "other")]);
  expect([refused.status, refused.stderr, existsSync(join(live.scratch, "other"))]).toEqual([
    1,
    expect.stringContaining("journal.db in the backup is missing or damaged"),
    false,
  ]);
});

test.skipIf(lacksPostgres())(
  "sealed totals and kept evidence survive a backup, a move to PostgreSQL, and a backup from there",
  async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: T0 });
    const ledger = await RetentionTestApp.open();
    await ledger.retain();
    await ledger.at(T0 + END).take(planted(({ random }) => random.chance(0.05) && ["TimeoutError"]));
    await ledger.at(T0 + 15 * 86_400_000).retain();
    vi.useRealTimers();
    const server = await new Postgres().start();
    onTestFinished(() => server.stop());
    const [database, shared, back] = [await newDatabase(server.url), createProduct(), createProduct()];
    const [first, second] = [join(shared.scratch, "first"), join(shared.scratch, "second")];
    for (const command of [
      ["backup", first, "--data", ledger.directory],
      ["restore", first, "--database", database],
      ["backup", second, "--database", database],
      ["restore", second, "--data", back.data],
    ])
      expect(await run(command)).toMatchObject({ status: 0, stderr: "" });
    const totals = await querySummary(ledger.store, {});
    for (const product of [await shared.start(undefined, ["serve", "--database", database]), await back.start()]) {
      expect(await product.get("/api/summary")).toEqual({ ...totals, resolutionMs: 60_000 });
      expect((await product.get("/api/operations?limit=1000")).operations).toHaveLength(totals.outcomes.uncertain);
    }
    expect((await run(["doctor", "--database", database, ...FREE_PORTS])).stdout).toMatch(
      /^ok +Database: PostgreSQL .* 4 partitions on 1 server$/m,
    );
  },
);

test.skipIf(lacksPostgres())(
  "users, tokens, pins and silences survive a backup of an older database, a move, and another backup",
  async () => {
    const { now, passwords, tokens, answers } = fixtureAnswers("format-7-access-postgres");
    const server = await new Postgres().start();
    onTestFinished(() => server.stop());
    const [older, newer, { scratch, data }] = [
      await newDatabase(server.url),
      await newDatabase(server.url),
      createProduct(),
    ];
    await ask(older, fixtureFile("format-7-access-postgres", "dump.sql.gz").toString());
    const [first, second, last] = ["first", "second", "last"].map((name) => join(scratch, name));
    for (const command of [
      ["backup", first, "--database", older],
      ["restore", first, "--data", data],
      ["move", "--data", data, "--database", newer],
      ["backup", second, "--database", newer],
      ["restore", second, "--data", last],
    ])
      expect(await run(command)).toMatchObject({ status: 0, stderr: "" });
    expect(await ask(older, "SELECT value FROM goodput.setting WHERE name = 'format'")).toEqual([["7"]]);

    const { store } = await TestApp.open({}, { directory: last });
    expect(await signIn(store, "admin", passwords.admin, now)).toBeDefined();
    expect(await findTokenHolder(store, tokens.deploy)).toEqual({ name: "deploy", role: "operator" });
    expect({ pins: await store.pins.list(), silences: await store.silences.listActive(now) }).toEqual(answers);
  },
);

test("Prisma Client is loaded only where a user, a token, a pin or a silence is used", async () => {
  const { scratch } = createProduct();
  const [log, hooks, preload, spans] = ["log", "hooks.mjs", "preload.mjs", "spans.pb"].map((name) =>
    join(scratch, name),
  );
  // Every thread and child process writes a line to the log when it loads Prisma Client.
  writeFileSync(
    hooks,
    `import { appendFileSync } from "node:fs";
export function resolve(name, context, next) {
  if (name.startsWith("@prisma/")) appendFileSync(${JSON.stringify(log)}, name + "\\n");
  return next(name, context);
}`,
  );
  writeFileSync(preload, 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);');
  writeFileSync(spans, toProtobuf(traffic(healthy, { to: 1000 })));

  const product = new Product(["--import", preload]);
  onTestFinished(() => product.stop());
  await product.start();
  await product.send(readFileSync(spans));
  await product.settled();
  for (const path of ["/api/alerts", "/api/storage"]) await product.get(path);
  expect(existsSync(log)).toBe(false);
  const body = JSON.stringify({ from: "now-1h", to: "now", actor: "ana" });
  expect((await fetch(`${product.dashboard}/api/pins`, { method: "POST", body })).ok).toBe(true);
  expect(existsSync(log)).toBe(true);
  await product.kill();

  rmSync(log);
  const env = { NODE_OPTIONS: `--import ${preload}` };
  for (const command of [["--help"], ["import", spans, "--data", product.data], ["report", "--data", product.data]])
    expect((await run(command, env)).status).toBe(0);
  expect(existsSync(log)).toBe(false);
  expect((await run(["user", "list", "--data", product.data], env)).status).toBe(0);
  expect(existsSync(log)).toBe(true);
});

test("a server that is far past its size refuses spans and says why, until it is given room", async () => {
  const product = await createProduct().start({ retention: { size: "1MB" } });
  const padding = () => ({ note: Buffer.from(crypto.getRandomValues(new Uint8Array(45_000))).toString("base64") });
  await product.send(toProtobuf(planted(() => [{ how: 200, call: padding() }])));
  await product.send(toProtobuf(planted(() => [{ how: 200, call: padding() }], { seed: 2 })));
  const more = toProtobuf(traffic(healthy, { to: 1000 }));
  await eventually(async () => expect((await product.send(more)).status).toBe(503));
  expect(await product.get("/api/health")).toMatchObject({
    status: "failing",
    fault: expect.stringContaining("raise retention.size"),
  });
  await product.start({});
  await eventually(async () => expect((await product.send(more)).status).toBe(200));
});

test("doctor passes a running server, and names a taken port, a mistake, a broker that is down and a damaged file", async () => {
  const product = await createProduct().start();
  await product.send(toProtobuf(traffic(healthy)));
  expect(await run(["doctor", "--data", product.data])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("journal.db: sound"),
  });
  const config = join(product.scratch, "doctor.yml");
  const doctor = async (written, data, ...flags) => {
    writeFileSync(config, written);
    const { status, stdout } = await run(["doctor", "--data", data, "--config", config, ...FREE_PORTS, ...flags]);
    return [status, stdout.split("\n").filter((line) => line.startsWith("FAILED"))];
  };
  const broker = "deadLetters: { sources: [{ type: rabbitmq, url: 'amqp://a:s3cret@127.0.0.1:1', queue: q }] }";
  expect(await doctor(broker, join(product.scratch, "new"), "--port", new URL(product.dashboard).port)).toEqual([
    1,
    [expect.stringMatching(/in use.*--port/), expect.stringMatching(/rabbitmq q: connect ECONNREFUSED/)],
  ]);
  await product.kill();
  const journal = join(product.data, "journal.db");
  writeSync(openSync(journal, "r+"), Buffer.alloc(8192, 7), 0, 8192, 4096 * 3);
  const before = readFileSync(journal);
  expect(await doctor("retension: {}", product.data)).toEqual([
    1,
    [expect.stringContaining("Configuration"), expect.stringContaining("journal.db")],
  ]);
  expect(readFileSync(journal).equals(before)).toBe(true);
});
