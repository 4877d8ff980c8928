// A store remembers its settings until a server or `rebuild` is given another configuration.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Connection } from "../../lib/store/sqlite/connection";
import { lacksPostgres } from "../../scripts/postgres.js";
import { envelope } from "../support/envelope";
import { fixtureAnswers, fixtureFile, unpackFixture } from "../support/fixtures";
import { toProtobuf } from "../support/ledger";
import { eventually } from "../support/operator";
import { ask, newDatabase, Postgres } from "../support/postgres";
import { Product, run } from "../support/product";
import { DAY, orderAt } from "../support/retained";

const CONFIG = {
  retention: { spans: "365d" },
  attributes: { "operation.id": "order.id" },
  deadLetters: { payloads: "omitted" },
};
/** Two tries of one order. They count as one operation only under the attribute mapping in CONFIG. */
const TRIES = toProtobuf([500, 200].flatMap((how, at) => orderAt(undefined, 1000 * at, how, { "order.id": "o1" })));

function createProduct() {
  const product = new Product();
  onTestFinished(() => product.stop());
  return product;
}

function writeConfigFile({ scratch }, config) {
  const file = join(scratch, "other.json");
  writeFileSync(file, JSON.stringify(config));
  return file;
}

async function readRetentionDaysAndDemand(product) {
  await product.settled();
  return [(await product.get("/api/storage")).spansMs / DAY, (await product.get("/api/summary")).demand];
}

const reportDemand = async (...args) => JSON.parse((await run(["report", "--json", ...args])).stdout).summary.demand;

const checksumDatabases = (directory) =>
  readdirSync(directory)
    .filter((name) => name.endsWith(".db"))
    .map((name) => [
      name,
      createHash("sha256")
        .update(readFileSync(join(directory, name)))
        .digest("hex"),
    ]);

test("a start without --config keeps the store's retention and rules, and an empty file brings back the defaults", async () => {
  const product = await createProduct().start(CONFIG);
  await product.send(TRIES);
  await product.start();
  expect(product.log).toMatch(/no --config.*\n +Spans are kept for 365\sd.*\n +Its counting rules/);
  expect((await fetch(`${product.dashboard}/api/rebuild`, { method: "POST" })).status).toBe(200);
  expect(await readRetentionDaysAndDemand(product)).toEqual([365, 1]);
  await fetch(`${product.dashboard}/api/dead-letters?queue=q`, {
    method: "POST",
    body: JSON.stringify(envelope("boom", { street: "Privet Drive" })),
  });
  expect(JSON.stringify(await product.get("/api/dead-letters/1"))).not.toContain("Privet Drive");

  expect(await readRetentionDaysAndDemand(await product.start({}))).toEqual([14, 2]);
  expect((await product.start()).log).not.toContain("--config");
});

test("spans of 30 days ago outlast a start without --config, and a shorter setting waits for the operator", async () => {
  const product = await createProduct().start(CONFIG);
  await product.send(TRIES);
  await product.settled();
  await product.kill();
  const journal = new Connection(join(product.data, "journal.db"));
  journal.exec(`UPDATE Block SET receivedAt = receivedAt - ${30 * DAY * 1000}`);
  journal.exec("UPDATE Record SET json = json_set(json, '$.since', 1) WHERE kind = 'sealing'");
  journal.close();
  const countOperations = async () => (await product.get("/api/operations")).operations.length;
  await product.start();
  expect([(await product.get("/api/health")).heldRemoval, await countOperations()]).toEqual([null, 1]);

  await product.start({ ...CONFIG, retention: { spans: "14d" } });
  await eventually(() => expect(product.log).toContain("goodput retention go-ahead"));
  expect((await run(["retention", "--data", product.data])).stdout).toMatch(/kept for 14\sd[\s\S]*about to remove all/);
  expect(await (await fetch(`${product.dashboard}/?from=0`)).text()).toContain("Remove now");
  expect(await countOperations()).toBe(1);
  expect((await run(["retention", "go-ahead", "--data", product.data])).status).toBe(0);
  await eventually(async () => expect(await countOperations()).toBe(0));
  expect(await readRetentionDaysAndDemand(product)).toEqual([14, 1]);
});

test("commands that read leave every byte of a stopped directory as it was", async () => {
  const product = await createProduct().start(CONFIG);
  await product.send(TRIES);
  await product.settled();
  const [data, other] = [
    ["--data", product.data],
    ["--config", writeConfigFile(product, {})],
  ];
  expect(await reportDemand(...data, ...other)).toBe(2);
  await product.kill();
  const before = checksumDatabases(product.data);
  expect([await reportDemand(...data, ...other), await reportDemand(...data)]).toEqual([2, 1]);
  for (const command of [["check", "--max-amplification", "9"], ["dlq"], ["dlq", "list"], ["dlq", "export"]])
    expect((await run([...command, ...data, ...other])).status).toBe(0);
  for (const command of [["user"], ["retention"]]) expect((await run([...command, ...data])).status).toBe(0);
  expect(checksumDatabases(product.data)).toEqual(before);

  // A command that changes other data leaves the counting rules alone.
  expect((await run(["dlq", "resolve", "--all", ...data, ...other])).stderr).toContain("whose own rules apply");
  expect(await readRetentionDaysAndDemand(await product.start())).toEqual([365, 1]);
  const nowhere = join(product.scratch, "nowhere");
  expect([(await run(["dlq", "--data", nowhere])).status, existsSync(nowhere)]).toEqual([0, false]);
});

const readFixtureDemand = (format) => fixtureAnswers(format).answers.summary.demand;

test.each(["format-5-sealed", "format-7-sealed"])("a report on a store of %s does not upgrade it", async (format) => {
  const data = unpackFixture(format, createProduct().data);
  const before = checksumDatabases(data);
  expect([await reportDemand("--data", data), checksumDatabases(data)]).toEqual([readFixtureDemand(format), before]);
});

test.skipIf(lacksPostgres())(
  "on PostgreSQL no report, backup or process without --config changes the settings",
  async () => {
    const server = await new Postgres().start();
    onTestFinished(() => server.stop());
    const [database, product] = [await newDatabase(server.url), createProduct()];
    const serving = ["serve", "--database", database];
    await (await product.start(CONFIG, serving)).send(TRIES);
    await product.settled();
    expect(await reportDemand("--database", database, "--config", writeConfigFile(product, {}))).toBe(2);
    expect(await readRetentionDaysAndDemand(await product.start(undefined, serving))).toEqual([365, 1]);

    for (const format of ["format-5-sealed-postgres", "format-7-sealed-postgres"]) {
      const old = await newDatabase(server.url);
      await ask(old, fixtureFile(format, "dump.sql.gz").toString());
      const readSettings = () => ask(old, "SELECT name, value FROM goodput.setting ORDER BY 1");
      const before = await readSettings();
      expect([await reportDemand("--database", old), await readSettings()]).toEqual([
        readFixtureDemand(format),
        before,
      ]);
    }
  },
);

test.each([{ access: { required: true } }, { publicUrl: "https://goodput.example.com" }])(
  "a start without --config does not turn off the sign-in of %j",
  async (config) => {
    const product = await (await createProduct().start(config)).start();
    expect([(await fetch(`${product.dashboard}/api/summary`)).status, (await product.send(TRIES)).status]).toEqual([
      401, 401,
    ]);
  },
);
