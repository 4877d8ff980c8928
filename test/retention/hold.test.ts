import { expect, inject, test } from "vitest";
import { loadConfig } from "../../lib/config/load";
import { queryHealth } from "../../lib/queries/core/health";
import { querySummary } from "../../lib/queries/core/summary";
import { readSealing, SEALING } from "../../lib/store/sealing/state";
import { toProtobuf } from "../support/ledger";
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
import { T0 } from "../support/spans";
import { QUICK } from "../support/test-ledger";
import { healthy, traffic } from "../support/traffic";

const log = withFakedDate();

const held = async ({ store, now }) => (await queryHealth(store, now)).heldRemoval;

/** Opens a store with one order for each hour of a day, and with no operator to say "go ahead". */
async function openDayOldStore(config) {
  const ledger = Object.assign(await RetentionTestApp.open(config), { goesAhead: false });
  for (let hour = 0; hour < 24; hour++) {
    await ledger.at(T0 + hour * HOUR + MINUTE).take(orderAt(`o${hour}`, hour * HOUR));
    await ledger.retain();
  }
  return ledger;
}

async function runFor(ledger, minutes) {
  for (let minute = 0; minute < minutes; minute++) {
    ledger.uptime += MINUTE;
    await ledger.at(ledger.now + MINUTE).retain();
  }
}

test("a clock that is 30 days ahead for ten seconds removes nothing, and holds nothing up afterwards", async () => {
  const ledger = await openDayOldStore();
  const now = ledger.now;
  await ledger.at(now + 30 * DAY).take(orderAt("meanwhile", DAY));
  await ledger.retain();
  expect(await held(ledger)).toMatchObject({ what: expect.stringContaining("2026-06-01 00:01 UTC"), leftMs: HOUR });
  await ledger.at(now + 10_000).retain();
  expect([await held(ledger), await storedSpans(ledger)]).toEqual([null, 50]);
  expect(log).toEqual([expect.stringContaining("far more than usual"), expect.stringContaining("no longer due")]);

  // The block that was stored under the wrong clock is removed when it comes due.
  await ledger.at(T0 + DAY + HOUR).take(...Array.from({ length: 30 }, (_, at) => orderAt(`after ${at}`, DAY + at)));
  for (let time = T0 + 2 * DAY; time < T0 + 16 * DAY; time += 12 * HOUR) await ledger.at(time).retain();
  expect([await storedSpans(ledger), log.length]).toEqual([0, 2]);
});

test("a shorter setting waits for an hour of running time, through restarts, whatever the clock says", async () => {
  const ledger = await openDayOldStore();
  await ledger.configure({ retention: { spans: "12h" } });
  await ledger.retain();
  await runFor(ledger, 40);
  await ledger.restart();
  await ledger.retain();
  await runFor(ledger, 19);
  expect([(await held(ledger)).leftMs, await storedSpans(ledger)]).toEqual([MINUTE, 48]);
  await runFor(ledger, 1);
  expect([await held(ledger), await storedSpans(ledger)]).toEqual([null, 22]);
  expect((await querySummary(ledger.store, {})).demand).toBe(24);
});

test("a larger size applies at once, while a shorter time waits", async () => {
  const ledger = await openDayOldStore({ retention: { size: "100MB" } });
  await ledger.configure({ retention: { spans: "12h", size: "200MB" } });
  await ledger.retain();
  expect([await held(ledger), (await readSealing(ledger.store)).applied.bytes]).toEqual([expect.anything(), 200e6]);
});

test("while a removal waits, uncertain operations still give way to keep the store within its size", async () => {
  const ledger = Object.assign(await RetentionTestApp.open({ retention: { size: "1500KB" } }, { tuning: QUICK }), {
    goesAhead: false,
  });
  await ledger.retain();
  await ledger.at(T0 + MINUTE).take(orderAt("first", 0));
  for (let day = 1; day <= 17; day++) await ledger.at(T0 + day * DAY - HOUR * day).retain();
  await ledger.configure({ retention: { size: "1500KB", totals: "1h" } });
  const time = ledger.now - T0;
  await ledger.take(...Array.from({ length: 4000 }, (_, at) => orderAt(`o${at}`, time + at, "TimeoutError")));
  await ledger.at(ledger.now + 10 * MINUTE).retain();
  expect([(await held(ledger)).what, await storedSpans(ledger)]).toEqual([
    expect.stringContaining("totals of 1 day"),
    0,
  ]);
  expect((await querySummary(ledger.store, {})).demand).toBe(4001);
});

test("the wait begins again when still more comes due", async () => {
  const ledger = await openDayOldStore();
  await ledger.configure({ retention: { spans: "12h" } });
  await ledger.retain();
  const first = await held(ledger);
  await runFor(ledger, 59);
  await ledger.at(ledger.now + DAY);
  await runFor(ledger, 2);
  await expect(ledger.ask("goAhead", { hold: first.id, actor: "ana" })).rejects.toThrow("has changed");
  expect([(await held(ledger)).leftMs, await storedSpans(ledger)]).toEqual([59 * MINUTE, 48]);
});

test("an operator can let a restored store's old spans go at once", async () => {
  const ledger = await openDayOldStore();
  await expect(ledger.ask("goAhead", { actor: "ana" })).rejects.toThrow("holding nothing back");
  await ledger.at(T0 + 20 * DAY).restart();
  await ledger.retain();
  expect(await storedSpans(ledger)).toBe(48);
  await ledger.ask("goAhead", { actor: "ana" });
  await ledger.retain();
  expect([await held(ledger), await storedSpans(ledger)]).toEqual([null, 0]);
});

test("a store that has no limits on record is held back too", async () => {
  const ledger = await openDayOldStore();
  await ledger.store.records.commit([SEALING.put({ ...(await readSealing(ledger.store)), applied: undefined })]);
  await ledger.at(T0 + 30 * DAY).retain();
  expect([(await held(ledger))?.leftMs, await storedSpans(ledger)]).toEqual([HOUR, 48]);
});

test("sealed totals outlast a jump of the clock", async () => {
  const ledger = await openDayOldStore();
  ledger.goesAhead = true;
  await ledger.at(T0 + 16 * DAY).retain();
  ledger.goesAhead = false;
  await ledger.at(T0 + 1000 * DAY).retain();
  expect((await held(ledger)).what).toBe("Retention is about to remove the totals of 1 day.");
  expect((await querySummary(ledger.store, {})).demand).toBe(24);
});

async function busyStore() {
  const ledger = Object.assign(await RetentionTestApp.open({}, { tuning: QUICK }), { goesAhead: false });
  await ledger.retain();
  for (let minute = 0; minute < 10; minute++)
    await ledger
      .at(T0 + (minute + 1) * MINUTE)
      .take(
        traffic(healthy, { from: minute * MINUTE, to: (minute + 1) * MINUTE - 100, seed: minute, rateAt: () => 10 }),
      );
  return ledger.at(T0 + HOUR);
}

test("a smaller size waits too, and senders are not refused meanwhile", async () => {
  const ledger = await busyStore();
  const spans = await storedSpans(ledger);
  await ledger.configure({ retention: { size: "1MB" } });
  await ledger.retain();
  expect([(await held(ledger)).what, await storedSpans(ledger)]).toEqual([expect.stringMatching(/to 1\sMB/), spans]);
  await ledger.receiver.admit();
  await ledger.ask("goAhead", { actor: "ana" });
  await ledger.retain();
  expect(await storedSpans(ledger)).toBeLessThan(spans / 2);
});

// Goodput measures only the disk of a data directory.
if (!inject("postgres"))
  test("another program that fills the disk costs no spans", async () => {
    const ledger = await busyStore();
    ledger.goesAhead = true;
    const [spans, { limitBytes }, { measure }] = [
      await storedSpans(ledger),
      await ledger.ask("storage"),
      ledger.store.disk,
    ];
    ledger.store.disk.measure = () => measure().then((disk) => ({ ...disk, room: disk.used }));
    await ledger.retain();
    expect(await storedSpans(ledger)).toBe(spans);
    expect((await ledger.ask("storage")).limitBytes).toBeGreaterThan(0.9 * limitBytes);

    // On a smaller disk the limit is half of that disk.
    ledger.store.disk.measure = () => measure().then((disk) => ({ ...disk, room: 50e6, capacity: 100e6 }));
    await ledger.retain();
    expect((await ledger.ask("storage")).limitBytes).toBe(50e6);
  });

test("m is refused in retention, as it could mean minutes or months", () => {
  expect(() => loadConfig(undefined, { retention: { spans: "12m", totals: "13M" } })).toThrow(
    /retention.spans: 12m could mean minutes or months. Write 12min for minutes, or 365d for months\n.*retention.totals: 13M could/,
  );
  expect(() => loadConfig(undefined, { retention: { totals: "1y" } })).toThrow("Write months and years as days");
  expect(loadConfig(undefined, { retention: { spans: "12min" } }).retention.spans).toBe(12 * MINUTE);
});

test("a file that overlaps live traffic stays for 14 days from its import", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.retain();
  await ledger.at(T0 + HOUR).take(orderAt("live", 0), orderAt("live later", 30 * MINUTE));
  await ledger.at(T0 + 10 * DAY).receiver.import(toProtobuf(orderAt("imported", 1000)));
  await ledger.at(T0 + 23.9 * DAY).retain();
  expect(await listOperationIds(ledger)).toEqual(["imported", "live"]);
  await ledger.at(T0 + 24.05 * DAY).retain();
  expect([
    await listOperationIds(ledger),
    await storedSpans(ledger),
    (await querySummary(ledger.store, {})).demand,
  ]).toEqual([[], 0, 3]);
});
