import { expect, inject, test } from "vitest";
import { loadConfig } from "../../lib/config/load";
import { health } from "../../lib/queries/health";
import { summary } from "../../lib/queries/summary";
import { SEALING, sealingOf } from "../../lib/store/sealing";
import { QUICK } from "../support/books";
import { protobufOf } from "../support/ledger";
import { DAY, HOUR, listed, MINUTE, orderAt, Retained, storedSpans, withFakedDate } from "../support/retained";
import { T0 } from "../support/spans";
import { healthy, traffic } from "../support/traffic";

const log = withFakedDate();

const held = async ({ store, now }) => (await health(store, now)).heldRemoval;

/** One order an hour for a day, and nobody to say "go ahead". */
async function aDayOld(config) {
  const books = Object.assign(await Retained.open(config), { goesAhead: false });
  for (let hour = 0; hour < 24; hour++) {
    await books.at(T0 + hour * HOUR + MINUTE).take(orderAt(`o${hour}`, hour * HOUR));
    await books.retain();
  }
  return books;
}

async function runFor(books, minutes) {
  for (let minute = 0; minute < minutes; minute++) {
    books.uptime += MINUTE;
    await books.at(books.now + MINUTE).retain();
  }
}

test("a clock that is 30 days ahead for ten seconds removes nothing, and holds nothing up afterwards", async () => {
  const books = await aDayOld();
  const now = books.now;
  await books.at(now + 30 * DAY).take(orderAt("meanwhile", DAY));
  await books.retain();
  expect(await held(books)).toMatchObject({ what: expect.stringContaining("2026-06-01 00:01 UTC"), leftMs: HOUR });
  await books.at(now + 10_000).retain();
  expect([await held(books), await storedSpans(books)]).toEqual([null, 50]);
  expect(log).toEqual([expect.stringContaining("far more than usual"), expect.stringContaining("no longer due")]);

  // The block that was stored under the wrong clock goes in its turn.
  await books.at(T0 + DAY + HOUR).take(...Array.from({ length: 30 }, (_, at) => orderAt(`after ${at}`, DAY + at)));
  for (let time = T0 + 2 * DAY; time < T0 + 16 * DAY; time += 12 * HOUR) await books.at(time).retain();
  expect([await storedSpans(books), log.length]).toEqual([0, 2]);
});

test("a shorter setting waits for an hour of running time, through restarts, whatever the clock says", async () => {
  const books = await aDayOld();
  await books.configure({ retention: { spans: "12h" } });
  await books.retain();
  await runFor(books, 40);
  await books.restart();
  await books.retain();
  await runFor(books, 19);
  expect([(await held(books)).leftMs, await storedSpans(books)]).toEqual([MINUTE, 48]);
  await runFor(books, 1);
  expect([await held(books), await storedSpans(books)]).toEqual([null, 22]);
  expect((await summary(books.store, {})).demand).toBe(24);
});

test("a larger size applies at once, while a shorter time waits", async () => {
  const books = await aDayOld({ retention: { size: "100MB" } });
  await books.configure({ retention: { spans: "12h", size: "200MB" } });
  await books.retain();
  expect([await held(books), (await sealingOf(books.store)).applied.bytes]).toEqual([expect.anything(), 200e6]);
});

test("while a removal waits, uncertain operations still give way to keep the store within its size", async () => {
  const books = Object.assign(await Retained.open({ retention: { size: "1500KB" } }, { tuning: QUICK }), {
    goesAhead: false,
  });
  await books.retain();
  await books.at(T0 + MINUTE).take(orderAt("first", 0));
  for (let day = 1; day <= 17; day++) await books.at(T0 + day * DAY - HOUR * day).retain();
  await books.configure({ retention: { size: "1500KB", totals: "1h" } });
  const time = books.now - T0;
  await books.take(...Array.from({ length: 4000 }, (_, at) => orderAt(`o${at}`, time + at, "TimeoutError")));
  await books.at(books.now + 10 * MINUTE).retain();
  expect([(await held(books)).what, await storedSpans(books)]).toEqual([expect.stringContaining("totals of 1 day"), 0]);
  expect((await summary(books.store, {})).demand).toBe(4001);
});

test("the wait begins again when still more comes due", async () => {
  const books = await aDayOld();
  await books.configure({ retention: { spans: "12h" } });
  await books.retain();
  const first = await held(books);
  await runFor(books, 59);
  await books.at(books.now + DAY);
  await runFor(books, 2);
  await expect(books.ask("goAhead", { hold: first.id, actor: "ana" })).rejects.toThrow("has changed");
  expect([(await held(books)).leftMs, await storedSpans(books)]).toEqual([59 * MINUTE, 48]);
});

test("an operator can let a restored store's old spans go at once", async () => {
  const books = await aDayOld();
  await expect(books.ask("goAhead", { actor: "ana" })).rejects.toThrow("holding nothing back");
  await books.at(T0 + 20 * DAY).restart();
  await books.retain();
  expect(await storedSpans(books)).toBe(48);
  await books.ask("goAhead", { actor: "ana" });
  await books.retain();
  expect([await held(books), await storedSpans(books)]).toEqual([null, 0]);
});

test("a store that has no limits on record is held back too", async () => {
  const books = await aDayOld();
  await books.store.records.commit([SEALING.put({ ...(await sealingOf(books.store)), applied: undefined })]);
  await books.at(T0 + 30 * DAY).retain();
  expect([(await held(books))?.leftMs, await storedSpans(books)]).toEqual([HOUR, 48]);
});

test("sealed totals outlast a jump of the clock", async () => {
  const books = await aDayOld();
  books.goesAhead = true;
  await books.at(T0 + 16 * DAY).retain();
  books.goesAhead = false;
  await books.at(T0 + 1000 * DAY).retain();
  expect((await held(books)).what).toBe("Retention is about to remove the totals of 1 day.");
  expect((await summary(books.store, {})).demand).toBe(24);
});

async function busyStore() {
  const books = Object.assign(await Retained.open({}, { tuning: QUICK }), { goesAhead: false });
  await books.retain();
  for (let minute = 0; minute < 10; minute++)
    await books
      .at(T0 + (minute + 1) * MINUTE)
      .take(
        traffic(healthy, { from: minute * MINUTE, to: (minute + 1) * MINUTE - 100, seed: minute, rateAt: () => 10 }),
      );
  return books.at(T0 + HOUR);
}

test("a smaller size waits too, and senders are not refused meanwhile", async () => {
  const books = await busyStore();
  const spans = await storedSpans(books);
  await books.configure({ retention: { size: "1MB" } });
  await books.retain();
  expect([(await held(books)).what, await storedSpans(books)]).toEqual([expect.stringMatching(/to 1\sMB/), spans]);
  await books.receiver.admit();
  await books.ask("goAhead", { actor: "ana" });
  await books.retain();
  expect(await storedSpans(books)).toBeLessThan(spans / 2);
});

test.skipIf(inject("postgres"))("another program that fills the disk costs no spans", async () => {
  const books = await busyStore();
  books.goesAhead = true;
  const [spans, { limitBytes }, { measure }] = [await storedSpans(books), await books.ask("storage"), books.store.disk];
  books.store.disk.measure = () => measure().then((disk) => ({ ...disk, room: disk.used }));
  await books.retain();
  expect(await storedSpans(books)).toBe(spans);
  expect((await books.ask("storage")).limitBytes).toBeGreaterThan(0.9 * limitBytes);

  // On a smaller disk the limit is half of that disk.
  books.store.disk.measure = () => measure().then((disk) => ({ ...disk, room: 50e6, capacity: 100e6 }));
  await books.retain();
  expect((await books.ask("storage")).limitBytes).toBe(50e6);
});

test("m is refused in retention, as it could mean minutes or months", () => {
  expect(() => loadConfig(undefined, { retention: { spans: "12m", totals: "13M" } })).toThrow(
    /retention.spans: 12m could mean minutes or months. Write 12min for minutes, or 365d for months\n.*retention.totals: 13M could/,
  );
  expect(() => loadConfig(undefined, { retention: { totals: "1y" } })).toThrow("Write months and years as days");
  expect(loadConfig(undefined, { retention: { spans: "12min" } }).retention.spans).toBe(12 * MINUTE);
});

test("a file that overlaps live traffic stays for 14 days from its import", async () => {
  const books = await Retained.open();
  await books.retain();
  await books.at(T0 + HOUR).take(orderAt("live", 0), orderAt("live later", 30 * MINUTE));
  await books.at(T0 + 10 * DAY).receiver.import(protobufOf(orderAt("imported", 1000)));
  await books.at(T0 + 23.9 * DAY).retain();
  expect(await listed(books)).toEqual(["imported", "live"]);
  await books.at(T0 + 24.05 * DAY).retain();
  expect([await listed(books), await storedSpans(books), (await summary(books.store, {})).demand]).toEqual([[], 0, 3]);
});
