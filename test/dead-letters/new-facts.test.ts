// Each line of the fixture has a file, and what the reader of version 0.5.0 made of it. Never remake it.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Reconciler } from "../../lib/dead-letters/ingest/reconciler";
import { revise } from "../../lib/dead-letters/records";
import { describeLacking } from "../../lib/queries/overview/imported";
import { CARRIERS, iso } from "../support/exports";
import { T0 } from "../support/spans";
import { TestApp } from "../support/test-app";

const RELEASED = readFileSync("test/dead-letters/read-by-0.5.0.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const load = async (app, id = 1) => (await app.store.deadLetters.letters([id]))[0];
const ask = (app, name, input, now) => Object.assign(app, { now }).ask(name, { actor: "ana", ...input });

test.each(RELEASED)("$name, as 0.5.0 stored it, gains its facts and is not added again", async (stored) => {
  const app = await TestApp.open();
  const described = { ...stored.described, reading: { aliases: [] } };
  await new Reconciler(app, "export").reconcile([{ described, content: stored.content }], T0);
  await app.ask("act", { action: "claim", ids: [1], actor: "ana" });
  for (const _ of [1, 2]) expect(await app.import(stored.file)).toMatchObject({ deadLetters: 1, newDeadLetters: 0 });
  expect(await app.all()).toMatchObject([
    { origin: "orders", cause: expect.stringMatching(/boom$/), deadAt: T0, owner: "ana" },
  ]);
  expect((await load(app)).messageId).toMatch(/^(?:m1|1:44)$/);
  expect((await load(app)).fingerprint).toBe(stored.described.fingerprint);
  expect((await app.ask("show", { id: 1 })).content.payload).toBe("{}");
  expect(await app.ask("summary")).toMatchObject({ depth: 1, oldestAt: T0, causes: [{ count: 1 }] });
});

const undated = "id,queue,error\nm1,orders,boom\n";
const dated = (time) => `id,queue,error,failed_at\nm1,orders,boom,${iso(time)}\n`;

test("an import says which facts how many messages lack", async () => {
  const imported = await (await TestApp.open()).import(
    `id,source,error,time,body\na,q,,,x\n,,boom,,x\nc,q,boom,${T0},\n`,
  );
  expect(imported.lacking).toEqual({ reason: 1, origin: 1, time: 2, id: 1, payload: 1 });
  expect(describeLacking([imported])).toContain("2 dead letters have no time, so the time of death is unknown.");
});

test("a later import fills in an unknown time, and a death at another time is another dead letter", async () => {
  const app = await TestApp.open();
  await app.import(undated);
  expect(await app.all()).toMatchObject([{ timeOf: "sighting" }]);
  for (const file of [dated(T0), undated, dated(T0), dated(T0 + 60_000)]) await app.import(file);
  expect(await app.all()).toMatchObject([
    { id: 1, deadAt: T0, timeOf: "death" },
    { id: 2, deadAt: T0 + 60_000 },
  ]);
});

test("a message that MassTransit gives up on twice is two dead letters", async () => {
  const app = await TestApp.open();
  for (const time of [T0, T0 + 60_000, T0])
    await app.import(CARRIERS.RabbitMQ({ "MT-Fault-Message": "boom", "MT-Fault-Timestamp": iso(time) }));
  expect((await app.all()).map(({ deadAt }) => deadAt)).toEqual([T0, T0 + 60_000]);
});

const markFixed = async (app, now) => ask(app, "markCause", { id: (await load(app)).cause, fixed: true }, now);
const isFixed = async (app, id) => (await app.ask("show", { id })).defect.answer === "fixed";

test("a mark covers a message without a time only if it was seen before the mark, or once its time shows that", async () => {
  const app = await TestApp.open();
  await app.import("id,queue,error,failed_at\nm0,orders,boom,2026-01-01\n");
  await markFixed(app, T0);
  await app.import(undated);
  expect(await isFixed(app, 2)).toBe(false);
  await app.import(dated(T0 - 1000));
  expect(await isFixed(app, 2)).toBe(true);
});

test("a message without a time that comes back to its queue is no longer covered by a mark", async () => {
  const app = await TestApp.open();
  const file = [
    { payload: "{}", payload_encoding: "string", properties: { headers: { "x-exception-message": "boom" } } },
  ];
  await app.import(file, "dead", "broker");
  await app.store.deadLetters.write((writer) => revise(writer, [1], () => ({ deadAt: T0 - 1000, place: "gone" })));
  await markFixed(app, T0);
  expect(await isFixed(app, 1)).toBe(true);
  expect((await app.import(file, "dead", "broker")).newDeadLetters).toBe(0);
  expect(await isFixed(app, 1)).toBe(false);
});

test("a dead letter that retention removed is not added again, and gains nothing", async () => {
  const app = await TestApp.open();
  await app.import(undated);
  await app.ask("act", { action: "resolve", ids: [1], actor: "ana" });
  await app.store.deadLetters.write(async (writer) => writer.remove(await writer.letters([1]), T0));
  expect((await app.import(dated(T0))).newDeadLetters).toBe(0);
  expect([(await load(app)).reason, await app.store.deadLetters.content(1)]).toEqual([null, undefined]);
});
