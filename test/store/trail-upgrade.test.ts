// Version 0.5.0 wrote this store, on both databases. Dead letters 1 to 3 and 5 are in orders.dlq, and 5 died after their
// cause was marked fixed. 4 is in stock.dlq, and has no time. 6 and 7 are BullMQ jobs, which a real replay sent.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, inject, onTestFinished, test } from "vitest";
import { findStore, openEngine } from "../../lib/store/open";
import { moveStore } from "../../lib/store/sql/move";
import { createStore } from "../../lib/store/sql/store";
import { DataDirectory } from "../../lib/store/sqlite/directory";
import { ask, newDatabase } from "../support/postgres";
import { scratchDirectory } from "../support/product";
import { TestApp } from "../support/test-app";

const read = (name) => gunzipSync(readFileSync(join("test/dead-letters/trail-of-0.5.0", `${name}.gz`)));

function openReleased() {
  const directory = scratchDirectory();
  for (const name of ["journal.db", "dead-letters.db"]) writeFileSync(join(directory, name), read(name));
  return TestApp.open({}, { directory, dump: inject("postgres") && read("dump.sql").toString() });
}

async function expectUpgraded(app) {
  const describe = ({ actor, action, messages, inferred, startedBy }) =>
    [actor, action, ...messages.map(({ id }) => id), inferred && "inferred", startedBy].filter(Boolean).join(" ");
  const listTrail = async (filter) => (await app.ask("trail", filter)).trail.map(describe).reverse();
  expect(await listTrail({})).toEqual([
    "carol resolve 1",
    "ana mark fixed 2 3 inferred",
    "li claim 2 4",
    "ana plan replay with override 6 7",
    "sam start replay 6 7 inferred",
    "ana replay 6 7 sam",
    "Goodput finish replay 6 7 inferred",
  ]);
  expect(await listTrail({ queue: "stock.dlq" })).toEqual(["li claim 4"]);
  expect(await listTrail({ actor: "sam" })).toEqual(["sam start replay 6 7 inferred", "ana replay 6 7 sam"]);
  expect(await app.ask("replays")).toMatchObject({ replays: [{ actor: "ana", startedBy: "sam" }] });
  expect(await app.all({ status: "resolved" })).toMatchObject([
    { closedBy: "carol", closedReason: "refunded by hand" },
  ]);
  expect(await app.store.deadLetters.closedBefore({ closed: 2e12, withOriginal: 0 }, 9)).toMatchObject([{ id: 1 }]);
  expect(await app.ask("summary", { queue: "orders.dlq" })).toMatchObject({
    causes: [{ count: 3, recurred: { count: 1, undated: 0, fixedBy: "ana" } }],
  });
  expect(await app.ask("summary", { queue: "stock.dlq" })).toMatchObject({
    oldestAt: null,
    ages: [0, 0, 0, 0, 0],
    inflow: 0,
    undated: { depth: 1, inflow: 1 },
  });
}

test("the trail of an earlier release gains what its store still shows, and only once", async () => {
  const app = await openReleased();
  await expectUpgraded(app);
  await app.restart();
  await expectUpgraded(app);
});

if (inject("postgres"))
  test("a backup of an earlier release's database gets the same trail", async () => {
    const [database, directory] = [await newDatabase(inject("postgres")), scratchDirectory()];
    await ask(database, read("dump.sql").toString());
    const { location } = await findStore({ database });
    const handle = new DataDirectory(directory);
    const [from, to] = [await openEngine(location), await openEngine(await handle.prepare(location.rules))];
    await moveStore(from.databases, to.databases, undefined);
    const store = await createStore(to, location);
    onTestFinished(async () => {
      await Promise.all([from.close(), store.close()]);
      await handle.release();
      rmSync(directory, { recursive: true });
    });
    await expectUpgraded(Object.assign(new TestApp({}, { directory }), { store }));
  });
