// No sender can fill the store with spans that retention cannot remove.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { operationKey } from "../../lib/ledger/assembly/operation-key";
import { queryBreakdown } from "../../lib/queries/core/breakdown";
import { querySummary } from "../../lib/queries/core/summary";
import { queryLayers } from "../../lib/queries/layers/layers";
import { queryOperation } from "../../lib/queries/operations/detail";
import { queryOperations } from "../../lib/queries/operations/list";
import { envelope } from "../support/envelope";
import { COMPLETE, refused } from "../support/ghost-order";
import { toProtobuf } from "../support/ledger";
import { pinWindow } from "../support/pins";
import { ask } from "../support/postgres";
import {
  DAY,
  HOUR,
  listOperationIds,
  MINUTE,
  orderAt,
  RetentionTestApp,
  storedSpans,
  withFakedDate,
} from "../support/retained";
import { charge, checkout, T0, trace } from "../support/spans";
import { QUICK } from "../support/test-ledger";

const log = withFakedDate();

const TRACE = "a".repeat(32);
const ENDLESS = {
  "one operation id that is used for ever": (at) => orderAt("the same", at),
  "a trace that never ends": (at) => orderAt(undefined, at, 200, { $trace: TRACE }),
  "a trace that never ends and holds many operations": (at) => orderAt(`o${at}`, at, 200, { $trace: TRACE }),
};

test.each(Object.keys(ENDLESS))("%s loses its old spans, and each attempt counts once", async (name) => {
  const ledger = await RetentionTestApp.open({ retention: { spans: "2d" } }, { tuning: QUICK });
  const stored = [];
  for (let step = 0; step < 40; step++) {
    const time = step * 6 * HOUR;
    await ledger.at(T0 + time + HOUR).take(...Array.from({ length: 20 }, (_, at) => ENDLESS[name](time + 1000 * at)));
    if (step % 13 === 12) await ledger.rebuild();
    await ledger.retain();
    stored.push(await storedSpans(ledger));
    expect((await querySummary(ledger.store, {})).attempts).toBe(20 * (step + 1));
  }
  // Two days hold 360 spans.
  expect(Math.max(...stored)).toBeLessThanOrEqual(500);
  const [newest] = (await queryOperations(ledger.store, {}, { limit: 1 }, ledger.now)).operations;
  expect((await queryOperation(ledger.store, ledger.rules, { id: newest.id }, ledger.now)).attempts).toHaveLength(
    newest.attempts,
  );
});

test("uncertain operations take at most a quarter of the size, and the oldest give way with their totals intact", async () => {
  const ledger = await RetentionTestApp.open({ retention: { size: "4MB" } }, { tuning: QUICK });
  await ledger.retain();
  for (let step = 0; step < 30; step++) {
    const time = step * 10 * MINUTE;
    await ledger
      .at(T0 + time + MINUTE)
      .take(...Array.from({ length: 500 }, (_, at) => orderAt(`${step} ${at}`, time + at, "TimeoutError")));
    await ledger.retain();
  }
  const { usedBytes, limitBytes, full } = await ledger.ask("storage");
  expect([usedBytes < 1.25 * limitBytes, full]).toEqual([true, null]);
  expect(await querySummary(ledger.store, {})).toMatchObject({ demand: 15_000, outcomes: { uncertain: 15_000 } });
  const left = await listOperationIds(ledger);
  expect([left.includes("0 0"), left.includes("29 0")]).toEqual([false, true]);
  expect(log).toContainEqual(expect.stringContaining("unresolved operations take over a quarter"));
});

const buildTraceId = (at) => `b${String(at).padStart(31, "0")}`;
const CROWDING = {
  "a clock that is nine minutes ahead": (time, at) => orderAt(`${time} ${at}`, time + 9 * MINUTE),
  "operations that stay uncertain": (time, at) => orderAt(`${time} ${at}`, time + at, "TimeoutError"),
  "many traces that never end": (time, at) => orderAt(`${time} ${at}`, time + at, 200, { $trace: buildTraceId(at) }),
};

test.each(Object.keys(CROWDING))("a sender with %s leaves another its share of a full store", async (name) => {
  const ledger = await RetentionTestApp.open({ retention: { size: "2MB" } }, { tuning: QUICK });
  await ledger.retain();
  const history = [];
  for (let step = 0; step < 22; step++) {
    const time = step * 10 * MINUTE;
    await ledger.at(T0 + time + 1000).take(orderAt(`healthy ${step}`, time, 200, { "operation.tenant": "healthy" }));
    await ledger.take(...Array.from({ length: 400 }, (_, at) => CROWDING[name](time, at)));
    await ledger.retain();
    history.push(
      (await queryOperations(ledger.store, { tenant: "healthy" }, { limit: 100 }, ledger.now)).operations.length,
    );
  }
  expect(history.at(-1)).toBeLessThan(22);
  expect(Math.min(...history.slice(10))).toBeGreaterThanOrEqual(4);
  expect((await querySummary(ledger.store, {})).attempts).toBe(22 * 401);
});

test("a trace that never ends leaves no row behind for each of its sealed operations", async () => {
  const ledger = await RetentionTestApp.open({ retention: { spans: "1d" } }, { tuning: QUICK });
  const take = (time, length) =>
    ledger
      .at(T0 + time + MINUTE)
      .take(...Array.from({ length }, (_, at) => orderAt(`${time} ${at}`, time + at, 200, { $trace: TRACE })));
  await ledger.retain();
  for (let day = 0; day < 8; day += 0.5) await (await take(day * DAY, 10)).retain();
  const rows = await Promise.all(
    ledger.store.partitions.map(({ readLatestTables }) => readLatestTables().listUncountedRows(0, 1000)),
  );
  expect(rows.flat().length).toBeLessThanOrEqual(50);
});

test("expired totals are removed although spans are always coming due", async () => {
  const ledger = await RetentionTestApp.open({ retention: { spans: "1h", totals: "1h" } });
  // Retention takes one step for each new block, so another block is always due.
  for (let time = 0; time < 36 * HOUR; time += 9 * MINUTE) {
    await ledger.at(T0 + time + MINUTE).take(orderAt(`o${time}`, time));
    await ledger.step();
    for (let cycle = 0; cycle < 3; cycle++) await ledger.settle();
  }
  expect((await querySummary(ledger.store, { to: T0 + DAY })).demand).toBe(0);
});

test("spans that were stored a year ahead are removed with their block, and their minutes open again in time", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.retain();
  await ledger.receiver.import(toProtobuf(orderAt("ahead", 365 * DAY)));
  await ledger.at(T0 + 15 * DAY).retain();
  expect(await storedSpans(ledger)).toBe(0);
  await ledger.at(T0 + 364 * DAY).retain();
  await ledger.at(T0 + 365 * DAY).restart();
  await ledger.take(orderAt("on time", 365 * DAY));
  expect([await listOperationIds(ledger), (await querySummary(ledger.store, {})).demand]).toEqual([["on time"], 1]);
});

async function allStoredText({ directory, where }) {
  if (!inject("postgres"))
    return readdirSync(directory)
      .filter((name) => name.includes(".db") && !name.endsWith("-shm"))
      .map((name) => readFileSync(join(directory, name), "latin1"))
      .join();
  const tables = ["term", "resolution", "refusal", "record"];
  return JSON.stringify(
    await Promise.all(tables.map((table) => ask(where.database, `SELECT * FROM goodput.${table}`))),
  );
}

test("names are removed from the disk after their spans and their totals, and names that are still in use stay", async () => {
  const ledger = await RetentionTestApp.open({ retention: { spans: "1d", totals: "2d" } }, { tuning: QUICK });
  const named = (who, at, how = 200) =>
    trace(
      checkout(
        [at, at + 9],
        {
          "operation.id": `id-${who}`,
          "operation.name": `mail-${who}`,
          "operation.tenant": who,
          $service: `for-${who}`,
        },
        [charge([at + 1, at + 8], how, { "peer.service": `host-${who}` })],
      ),
    );
  const people = (domain, at) => Array.from({ length: 500 }, (_, one) => named(`${one}.${domain}`, at + one));
  await ledger.retain();
  await ledger
    .at(T0 + HOUR)
    .take(...people("gone.example", 0), named("a.gone.example", 0, "TimeoutError"), named("pinned", 30 * MINUTE));
  await pinWindow(ledger, T0 + 30 * MINUTE, T0 + 31 * MINUTE, "ana");
  const decision = { outcome: "failed", at: ledger.now * 1000, actor: "ana", note: "" };
  for (const id of ["id-pinned", "id-1.gone.example"])
    await ledger.store.journal.resolve({ ...decision, key: operationKey("explicit", null, null, id) });
  await ledger.at(T0 + 1.1 * DAY).retain();
  await ledger.at(T0 + 2 * DAY).take(...people("sealed.example", 2 * DAY - HOUR));
  await ledger.at(T0 + 3.05 * DAY).retain();
  await ledger.take(...people("live.example", 3 * DAY));
  expect(await allStoredText(ledger)).toContain("gone.example");

  await ledger.at(T0 + 3.5 * DAY).retain();
  expect((await allStoredText(ledger)).split("gone.example").length - 1).toBe(0);
  await ledger.take(named("0.gone.example", 3.4 * DAY));
  for (const _ of [1, 2]) {
    await ledger.restart();
    expect(await querySummary(ledger.store, {})).toMatchObject({ demand: 1002, outcomes: { failed: 1 } });
    for (const tenant of ["7.sealed.example", "7.live.example", "pinned", "0.gone.example"]) {
      expect((await queryBreakdown(ledger.store, { tenant }, "name")).values).toMatchObject([
        { value: `mail-${tenant}`, demand: 1 },
      ]);
      expect((await queryLayers(ledger.store, { tenant })).layers).toMatchObject([
        { from: `for-${tenant}`, to: `host-${tenant}` },
      ]);
    }
    await ledger.rebuild();
    await ledger.settle();
  }
});

test("a dead letter is not safe once retention has split its operation, whose earlier spans may have written", async () => {
  const ledger = await RetentionTestApp.open({ ...COMPLETE, retention: { spans: "2d" } }, { tuning: QUICK });
  await ledger.retain();
  const others = Array.from({ length: 60 }, (_, at) => orderAt("order-1", 1000 * at));
  const verdict = async () => (await ledger.ask("show", { id: 1 })).deadLetter.verdict;
  await ledger.at(T0 + HOUR).take(...others);
  await ledger
    .at(T0 + 2.1 * DAY)
    .take(trace({ ...refused(2.05 * DAY), values: { ...refused().values, "operation.id": "order-1" } }));
  await ledger.import(envelope("connection refused", { operationId: "order-1", at: 2.06 * DAY }));
  await ledger.retain();
  await ledger.at(T0 + 2.5 * DAY).retain();
  expect([await verdict(), (await ledger.ask("show", { id: 1 })).effect.evidence]).toEqual([
    "unknown",
    expect.stringContaining("retention has removed"),
  ]);
});
