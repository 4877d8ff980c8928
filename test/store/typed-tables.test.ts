import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { findSessionHolder, findTokenHolder, signIn } from "../../lib/access/credentials";
import { isUnavailable } from "../../lib/errors";
import { openEngine } from "../../lib/store/open";
import { createClientLoader } from "../../lib/store/prisma/client";
import { fixtureAnswers, fixtureFile, unpackFixture } from "../support/fixtures";
import { ask } from "../support/postgres";
import { scratchDirectory } from "../support/product";
import { DAY, listOperationIds, orderAt, RetentionTestApp, withFakedDate } from "../support/retained";
import { T0 } from "../support/spans";
import { TestApp } from "../support/test-app";

withFakedDate();

const onPostgres = Boolean(inject("postgres"));
const PIN = { id: "pin", from: 1, to: 2, at: 3, actor: "ana", note: "" };

// Release 0.5.0 wrote this store. It kept users, tokens, pins and silences as JSON records.
const FIXTURE = onPostgres ? "format-7-access-postgres" : "format-7-access";
const released = fixtureAnswers(FIXTURE);

async function openReleasedStore() {
  const directory = unpackFixture(FIXTURE, scratchDirectory());
  const dump = onPostgres && fixtureFile(FIXTURE, "dump.sql.gz").toString();
  return (await RetentionTestApp.open({}, { directory, dump })).at(released.now);
}

test("the passwords, tokens, sessions and silences of release 0.5.0 still work", async () => {
  const app = await openReleasedStore();
  const { store, now } = app;
  const { passwords, tokens, session, ended, answers } = released;
  const adminSession = await signIn(store, "admin", passwords.admin, now);
  expect(await findSessionHolder(store, adminSession, undefined, now)).toEqual({ name: "admin", role: "operator" });
  expect(await signIn(store, "admin", passwords.zoë, now)).toBeUndefined();
  expect(await findSessionHolder(store, session, undefined, now)).toEqual({ name: "zoë", role: "viewer" });
  expect(await findTokenHolder(store, tokens.ingest)).toEqual({ name: "ingest", role: "ingest" });
  expect(await findTokenHolder(store, tokens.deploy)).toEqual({ name: "deploy", role: "operator" });
  expect((await app.ask("alerts")).silences).toStrictEqual(answers.silences);
  expect(await store.silences.find(ended.id)).toEqual({ ...ended, note: ended.note.toWellFormed() });
});

test("a pin of release 0.5.0 still keeps its spans", async () => {
  const app = await openReleasedStore();
  const [pin] = released.answers.pins;
  expect((await app.ask("storage")).pins).toStrictEqual([pin]);
  await app.retain();
  await app.take(orderAt("pinned", pin.to - 100_000 - T0), orderAt("other", pin.to + 120_000 - T0));
  await app.at(app.now + 15 * DAY).retain();
  expect(await listOperationIds(app)).toEqual(["pinned"]);
});

test("what is removed after the upgrade does not come back from the old records", async () => {
  const app = await openReleasedStore();
  await app.ask("revoke", { kind: "user", name: "Zoë" });
  await app.ask("revoke", { kind: "token", name: "deploy" });
  await app.ask("unpin", { id: released.answers.pins[0].id, actor: "ana" });
  await app.restart();
  const { store, now } = app;
  expect(await app.ask("credentials")).toEqual({
    users: [{ name: "admin", role: "operator", at: expect.any(Number) }],
    tokens: [{ name: "ingest", role: "ingest", at: expect.any(Number) }],
  });
  expect(await findSessionHolder(store, released.session, undefined, now)).toBeUndefined();
  expect(await store.pins.list()).toEqual([]);
  for (const kind of ["user", "token", "pin", "silence"])
    expect(await store.records.list(kind, { from: 0, to: Number.MAX_SAFE_INTEGER }, 1)).toEqual([]);
});

test("odd text and odd times are stored, refused or not found, and never fail", async () => {
  const app = await TestApp.open();
  const [name, note] = ["停".repeat(200), `'"; ? $1 Record users ${"🔌".repeat(2000)}`];
  const { password } = await app.ask("putUser", { name });
  expect(await signIn(app.store, name, password, app.now)).toBeDefined();
  for (const other of [`${name}\0`, "\ud83d", "x".repeat(100_000)])
    expect(await signIn(app.store, other, password, app.now)).toBeUndefined();

  const pin = await app.ask("pin", { from: "-1.5", to: "9".repeat(30), actor: name, note });
  expect(await app.store.pins.list()).toEqual([{ ...pin, from: -1.5, to: 1e30, note }]);
  await expect(app.ask("pin", { from: 1, to: "9".repeat(400), actor: name })).rejects.toThrow("too large");
  await expect(async () => app.ask("pin", { from: 1, to: 2, actor: "a\0b" })).rejects.toThrow("NUL");
  await expect(app.ask("unpin", { id: `${pin.id}\0`, actor: name })).rejects.toThrow("there is no pin");

  const silence = await app.ask("silence", { for: "1.5ms", actor: name, note: "half: \ud83d" });
  expect(await app.store.silences.listActive(app.now)).toEqual([{ ...silence, note: "half: \ufffd" }]);
});

test("a silence is active until its end, and is removed only after its end", async () => {
  const { silences } = (await TestApp.open()).store;
  const silence = { id: "a", rule: null, from: 0, until: 10, actor: "ana", note: "" };
  await silences.put(silence);
  expect([await silences.listActive(9), await silences.listActive(10)]).toEqual([[silence], []]);
  await silences.removeEndedBefore(10);
  expect(await silences.find("a")).toEqual(silence);
  await silences.removeEndedBefore(11);
  expect(await silences.find("a")).toBeUndefined();
});

test("writes through Prisma take turns with the other writes of the same thread", async () => {
  const { store } = await TestApp.open();
  const ids = Array.from({ length: 20 }, (_, index) => String(index));
  await Promise.all(
    ids.flatMap((id) => [
      store.pins.add({ ...PIN, id }),
      store.records.commit([{ kind: "other", id, at: 0, json: "{}" }]),
    ]),
  );
  expect((await Promise.all(ids.map((id) => store.pins.find(id)))).map(({ id }) => id)).toEqual(ids);
});

test("a Prisma transaction commits all of its writes or none", async () => {
  const app = await TestApp.open();
  const engine = await openEngine(await app.claim.prepare());
  onTestFinished(() => engine.close());
  const prisma = await createClientLoader(engine.databases.records)();
  const addTogether = (...ids) => prisma.$transaction(ids.map((id) => prisma.pin.create({ data: { ...PIN, id } })));
  await addTogether("a", "b");
  await expect(addTogether("c", "a")).rejects.toThrow();
  expect((await app.store.pins.list()).map(({ id }) => id)).toEqual(["b", "a"]);
  expect(await prisma.pin.deleteMany()).toEqual({ count: 2 });
});

if (onPostgres)
  test("a scheduler that has lost its lease cannot write to a typed table", async () => {
    const app = await TestApp.open();
    const lease = await app.store.lease("scheduler");
    await lease.store.pins.add(PIN);
    await lease.release();
    await expect(lease.store.pins.remove(PIN.id)).rejects.toSatisfy(isUnavailable);
    expect(await ask(app.where.database, "SELECT id FROM goodput.pins")).toEqual([[PIN.id]]);
  });
else
  test("a removed row is wiped from the files, and the files stay private", async () => {
    const app = await TestApp.open();
    await app.store.pins.add({ ...PIN, note: "a private remark" });
    await app.restart();
    await app.store.pins.remove(PIN.id);
    await app.restart();
    for (const file of readdirSync(app.directory).map((name) => join(app.directory, name))) {
      expect(statSync(file).mode & 0o777).toBe(0o600);
      expect(readFileSync(file).includes("a private remark")).toBe(false);
    }
  });
