import { expect, inject, test } from "vitest";
import { readRetention } from "../../lib/config/remembered";
import { searchEverything } from "../../lib/dead-letters/audit/search";
import { queryHealth } from "../../lib/queries/core/health";
import { PAUSES } from "../../lib/retention/pause";
import { RecordKind } from "../../lib/store/records";
import { readSealing, SEALING } from "../../lib/store/sealing/state";
import { envelope } from "../support/envelope";
import { Random } from "../support/random";
import { DAY, HOUR, MINUTE, RetentionTestApp, withFakedDate } from "../support/retained";
import { T0 } from "../support/spans";

withFakedDate();

const FILE = ["a", "b", "c"].map((id) => envelope("invalid postcode", { id, payload: { order: id } }));

const listIds = async (app, status = "any") => (await app.all({ status })).map(({ id }) => id);
const held = async ({ store, now }) => (await queryHealth(store, now)).heldRemoval?.what;

/** Opens a store in which dead letter 1 is resolved, 2 is discarded, and 3 is open. */
async function openWithClosed(retention = {}) {
  const app = await RetentionTestApp.open({ retention });
  await app.import(FILE, "orders.dlq");
  await app.ask("act", { action: "resolve", ids: [1], actor: "carol", note: "refunded" });
  await app.ask("act", { action: "discard", ids: [2], actor: "carol", note: "a test order" });
  await app.retain();
  return app;
}

const keepOriginal = (app, id) =>
  app.store.deadLetters.write((writer) => writer.putCustody([[id, Buffer.from("encrypted")]]));

test("a closed dead letter goes after 90 days, an open one stays, and the trail still names both", async () => {
  const app = await openWithClosed();
  await app.at(T0 + 89 * DAY).retain();
  expect(await listIds(app)).toEqual([1, 2, 3]);
  await app.at(T0 + 91 * DAY).retain();
  expect(await listIds(app)).toEqual([3]);
  expect(await app.store.deadLetters.content(1)).toBeUndefined();
  expect((await app.ask("trail", { queue: "orders.dlq" })).trail).toMatchObject([
    { actor: "Goodput", action: "remove", count: 2 },
    { action: "discard", note: "a test order", messages: [{ id: 2, messageId: "b" }] },
    { action: "resolve", actor: "carol", messages: [{ id: 1, messageId: "a" }] },
  ]);
  const removed = { id: 1, cause: "invalid postcode", reason: null, closedBy: "carol", removedAt: expect.any(Number) };
  expect((await app.ask("show", { id: 1 })).deadLetter).toMatchObject(removed);
  expect((await searchEverything(app, "a", app.now)).deadLetters).toMatchObject([removed]);
  expect(await app.ask("act", { action: "reopen", ids: [1], actor: "li" })).toEqual({ changed: 0, unchanged: 1 });
});

test.each(["export", "broker", "posted"])("a removed message that is read again (%s) adds nothing", async (place) => {
  const app = await openWithClosed();
  await app.at(T0 + 91 * DAY).retain();
  expect(await app.import(FILE, "orders.dlq", place)).toMatchObject({ deadLetters: 3, newDeadLetters: 0 });
  expect([await listIds(app), await app.store.deadLetters.content(1)]).toEqual([[3], undefined]);
  await app.import(envelope("invalid postcode", { id: "a", at: 91 * DAY }), "orders.dlq", place);
  expect(await listIds(app)).toEqual([3, 4]);
});

test("a removed message that is taken into custody is listed again, closed, so that it can be returned", async () => {
  const app = await openWithClosed();
  await app.at(T0 + 91 * DAY).retain();
  await app.import(FILE, "orders.dlq", "taking");
  await app.at(T0 + 92 * DAY).retain();
  expect(await app.all({ status: "resolved", place: "taking" })).toMatchObject([{ id: 1, removedAt: null }]);
  expect((await app.ask("show", { id: 1 })).deadLetter.cause).toBe("invalid postcode");
});

test("an original goes only once retention.originals is set and has passed, and after a hold", async () => {
  const app = await openWithClosed();
  await keepOriginal(app, 1);
  await app.at(T0 + 500 * DAY).retain();
  expect(await listIds(app)).toEqual([1, 3]);
  await app.configure({ retention: { originals: "600d" } });
  await app.retain();
  expect(await listIds(app)).toEqual([1, 3]);

  app.goesAhead = false;
  await app.configure({ retention: { originals: "100d" } });
  await app.retain();
  expect([await held(app), await listIds(app)]).toEqual([expect.stringContaining("may be the only copies"), [1, 3]]);
  await app.ask("goAhead", { actor: "ana" });
  await app.retain();
  expect([await listIds(app), await app.store.deadLetters.hasCustody()]).toEqual([[3], false]);
  expect((await app.ask("trail")).trail[0]).toMatchObject({ action: "remove with original", messages: [{ id: 1 }] });
});

test("a shorter setting waits for an hour of running time, and a longer one calls the removal off", async () => {
  const app = await openWithClosed();
  await app.at(T0 + 30 * DAY).retain();
  app.goesAhead = false;
  for (const [deadLetters, what] of [
    ["9d", expect.stringContaining("the dead letters that were closed from 2026-06-01 00:01 UTC")],
    ["90d", undefined],
    ["9d", expect.any(String)],
  ]) {
    await app.configure({ retention: { deadLetters } });
    await app.retain();
    expect([await held(app), await listIds(app)]).toEqual([what, [1, 2, 3]]);
  }
  for (; app.uptime <= HOUR; app.uptime += MINUTE) await app.at(app.now + MINUTE).step();
  expect(await listIds(app)).toEqual([3]);
});

test("a store of an earlier release gets the default, and its first removal waits", async () => {
  const app = await openWithClosed({ deadLetters: "never" });
  await app.at(T0 + 200 * DAY).retain();
  expect(await listIds(app)).toEqual([1, 2, 3]);
  const { records } = app.store;
  const state = await readSealing(app.store);
  const { spansBefore, totalsBefore, bytes } = state.applied;
  await records.commit([
    SEALING.put({ ...state, applied: { spansBefore, totalsBefore, bytes } }),
    new RecordKind("remembered", () => 0).put({ id: "settings", retention: { spans: 14 * DAY, totals: 400 * DAY } }),
  ]);
  app.goesAhead = false;
  await app.retain();
  expect(await readRetention(records)).toMatchObject({ deadLetters: 90 * DAY, originals: null });
  expect([await held(app), await listIds(app)]).toEqual([expect.stringContaining("dead letters"), [1, 2, 3]]);
});

test("nothing is removed during a backup, and a reopened dead letter starts its time again", async () => {
  const app = await openWithClosed();
  await app.store.records.commit([PAUSES.put({ id: "backup", until: T0 + 92 * DAY })]);
  await app.at(T0 + 91 * DAY).retain();
  for (const action of ["reopen", "resolve"]) await app.ask("act", { action, ids: [1], actor: "li" });
  expect(await listIds(app)).toEqual([1, 2, 3]);
  await app.at(T0 + 93 * DAY).retain();
  expect(await listIds(app)).toEqual([1, 3]);
});

// The size of PostgreSQL is estimated from its spans alone.
if (!inject("postgres"))
  test("a store past its size removes the earliest closed, but no original and nothing closed within a day", async () => {
    const [app, random] = [await RetentionTestApp.open(), new Random(1)];
    const makeMessage = (_, id) => envelope("deadlock", { id, payload: { text: random.bytes(1500).toString("hex") } });
    await app.import(Array.from({ length: 3000 }, makeMessage));
    await keepOriginal(app, 1);
    const close = (upTo) => app.ask("act", { action: "resolve", filter: { upTo }, actor: "ana" });
    await close(1001);
    await app.at(T0 + HOUR).retain();
    await close(2001);
    await app.at(T0 + 2 * DAY).retain();
    await close(3000);
    const { usedBytes } = await app.ask("storage");

    await app.configure({ retention: { size: `${0.85 * usedBytes * 1e-6}MB` } });
    await app.retain();
    expect((await listIds(app)).slice(0, 2)).toEqual([1, 1002]);
    await app.configure({ retention: { size: "1MB" } });
    await app.at(app.now + MINUTE).retain();
    await app.retain();
    expect((await listIds(app)).slice(0, 2)).toEqual([1, 2002]);
    expect((await app.ask("storage")).usedBytes).toBeLessThan(usedBytes / 2);
  });
