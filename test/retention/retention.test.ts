import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { sum } from "../../lib/collections";
import { diagnosisOf } from "../../lib/findings/findings";
import { operationKey } from "../../lib/ledger/operation-key";
import { breakdown } from "../../lib/queries/breakdown";
import { tracesWithIds } from "../../lib/queries/find";
import { health } from "../../lib/queries/health";
import { layers } from "../../lib/queries/layers";
import { operation } from "../../lib/queries/operation";
import { operations } from "../../lib/queries/operations";
import { resolutionOf } from "../../lib/queries/resolution";
import { series } from "../../lib/queries/series";
import { spansOf } from "../../lib/queries/spans";
import { summary } from "../../lib/queries/summary";
import { viewOf } from "../../lib/queries/window";
import { NOTICE_MS } from "../../lib/retention/steps";
import { sealingOf } from "../../lib/store/sealing";
import { QUICK } from "../support/books";
import { envelope } from "../support/envelope";
import { NAMES, randomSpans, TENANTS } from "../support/incident";
import { protobufOf } from "../support/ledger";
import { Random } from "../support/random";
import { DAY, HOUR, listed, MINUTE, orderAt, Retained, storedSpans, withFakedDate } from "../support/retained";
import { T0 } from "../support/spans";
import { healthy, planted, traffic } from "../support/traffic";

withFakedDate();

test.each(Array.from({ length: Number(process.env.SEEDS ?? 4) }, (_, seed) => seed))(
  "sealing changes no total, through any restarts and rebuilds (seed %i)",
  async (seed) => {
    const random = new Random(seed);
    const spread = random.pick([10 * MINUTE, 2 * HOUR, 2 * DAY]);
    const books = await Retained.open({ retention: { spans: "5d" } });
    const spans = randomSpans(random, 150, spread).sort((a, b) =>
      Number(BigInt(a.span.endTimeUnixNano) - BigInt(b.span.endTimeUnixNano)),
    );
    const total = spans.length;
    await books.retain();
    while (spans.length > 0) {
      const some = spans.splice(0, 1 + random.below(30));
      await books.at(Number(some.at(-1).span.endTimeUnixNano) / 1e6).send(some);
    }
    await books.at(T0 + 4.9 * DAY).retain();
    const hours = [0, 0].map(() => T0 + HOUR * random.below(1 + spread / HOUR)).sort();
    const minutes = [0, 0].map(() => T0 + MINUTE * random.below(spread / MINUTE)).sort();
    const selections = [
      {},
      { from: minutes[0], to: minutes[1] },
      { from: minutes[0], name: random.pick(NAMES) },
      { from: hours[0], to: hours[1] + HOUR, tenant: random.pick(TENANTS) },
    ];
    const answers = () =>
      Promise.all(
        selections.flatMap((selection) => [
          summary(books.store, selection),
          layers(books.store, selection),
          breakdown(books.store, selection, "tenant"),
          series(books.store, selection, selection.tenant ? HOUR : MINUTE),
        ]),
      );
    const before = await answers();
    const counted = (await health(books.store, books.now)).spans;

    for (const share of [0.3, 0.7, 1.2, 1.2 + (7 * HOUR) / spread]) {
      await books.at(T0 + 5 * DAY + share * spread + (share > 1 ? 7 * HOUR : 0)).retain(async () => {
        if (random.chance(0.06)) await books.rebuild();
        else if (random.chance(0.05)) await books.restart();
        else if (random.chance(0.8)) return;
        await books.settle();
        expect(await answers()).toEqual(before);
      });
    }
    await books.rebuild();
    await books.settle();
    expect(await answers()).toEqual(before);
    const left = (await operations(books.store, {}, { limit: 10_000 }, books.now)).operations;
    expect([left.length, left.every(({ outcome }) => outcome === "uncertain")]).toEqual([
      before[0].outcomes.uncertain,
      true,
    ]);
    expect([(await storedSpans(books)) < total, (await health(books.store, books.now)).spans]).toEqual([true, counted]);
  },
  180_000,
);

test("a partition that is rebuilt first seals nothing until the others have given it all of each operation", async () => {
  const books = await Retained.open();
  await books.retain();
  const tries = [500, 500, 500, 200];
  const orders = Array.from({ length: 30 }, (_, id) => tries.map((how, at) => orderAt(`o${id}`, 1000 * at + id, how)));
  await books.at(T0 + HOUR).take(...orders.flat());
  const before = await summary(books.store, {});
  for (const wait of [0, NOTICE_MS]) await books.at(T0 + 15 * DAY + wait).step();
  expect((await sealingOf(books.store)).order.kind).toBe("archive");
  await books.rebuild();
  for (let turn = 0; turn < 30; turn++) await books.accountants[0].work(books.now * 1000);
  await books.retain();
  expect([await storedSpans(books), before.outcomes.useful, await summary(books.store, {})]).toEqual([0, 30, before]);
});

test("uncertain operations, open dead letters and pinned windows keep their evidence until they are let go", async () => {
  const books = await Retained.open();
  const lost = orderAt("lost", 1000, "TimeoutError");
  await books
    .at(T0 + HOUR)
    .take(
      orderAt("plain", 0),
      lost,
      orderAt("dead", 2000, 500),
      orderAt("pinned", 10 * MINUTE),
      orderAt("later", 20 * MINUTE),
    );
  await books.import(envelope("boom", { operationId: "dead" }));
  const pin = await books.ask("pin", { from: T0 + 10 * MINUTE, to: T0 + 11 * MINUTE, actor: "on call" });
  await books.retain();
  await books.at(T0 + 15 * DAY).retain();
  await books.rebuild();
  await books.settle();
  expect([await listed(books), await storedSpans(books)]).toEqual([["dead", "lost", "pinned"], 6]);
  const [{ facts }] = await tracesWithIds(books.store, [lost[0].span.traceId]);
  expect([
    (await spansOf(books.store, facts)).size,
    (await operation(books.store, books.rules, { id: "lost" }, books.now)).attempts.length,
  ]).toEqual([2, 1]);

  await books.store.journal.resolve({
    key: operationKey("explicit", null, null, "lost"),
    outcome: "failed",
    at: books.now * 1000,
    actor: "on call",
    note: "",
  });
  await books.ask("act", { action: "resolve", filter: {}, actor: "on call" });
  await books.ask("unpin", { id: pin.id, actor: "on call" });
  await books.at(T0 + 16 * DAY).retain();
  expect([await listed(books), await storedSpans(books)]).toEqual([[], 0]);
  expect(await summary(books.store, {})).toMatchObject({ demand: 5, outcomes: { useful: 3, failed: 2, uncertain: 0 } });
});

test("a sealed period refuses spans, states its resolution, and is forgotten after 13 months", async () => {
  const books = await Retained.open();
  await books.retain();
  await books.at(T0 + HOUR).take(orderAt("a", 5000));
  await books.at(T0 + 15 * DAY).retain();
  await books.restart();
  expect(await books.send([...orderAt("late", 6000), ...orderAt("new", 15 * DAY)])).toMatchObject({
    rejected: 2,
    errorMessage: expect.stringContaining("sealed"),
  });
  await books.settle();
  const old = { from: T0, to: T0 + HOUR };
  expect([
    (await summary(books.store, {})).demand,
    await resolutionOf(books.store, old),
    await resolutionOf(books.store, { from: T0 + DAY }),
  ]).toEqual([2, MINUTE, 1000]);
  expect(await series(books.store, old, 1000)).toMatchObject({ stepMs: MINUTE, points: [{ t: T0, demand: 1 }] });
  expect(
    (await viewOf(books.store, new URLSearchParams({ from: T0 + 4000, to: T0 + 9000 }), books.now)).window,
  ).toMatchObject({ from: T0, to: T0 + MINUTE, resolutionMs: MINUTE });
  await expect(summary(books.store, { name: "checkout", class: "batch" })).rejects.toThrow("sealed");
  await books.at(T0 + 410 * DAY).retain();
  expect((await summary(books.store, old)).demand).toBe(1);
  await books.at(T0 + 416 * DAY).retain();
  expect([(await summary(books.store, old)).demand, await resolutionOf(books.store, old)]).toEqual([0, 1000]);
});

test("last year's file is as young as its import, and 1970 and 2099 disturb nothing", async () => {
  const books = await Retained.open();
  await books.retain();
  await books.at(T0 + HOUR).take(orderAt("first", 0), orderAt("1970", 100 - T0));
  await books.receiver.import(protobufOf([...orderAt("2099", Date.UTC(2099, 0) - T0), ...orderAt("skewed", 15 * DAY)]));
  await books.at(T0 + 15 * DAY).retain();
  await books.receiver.import(protobufOf(orderAt("last year", -365 * DAY)));
  await books.take(orderAt("now", 15 * DAY));
  await books.at(T0 + 16 * DAY).retain();
  expect(await listed(books)).toEqual(["last year", "now", "skewed"]);
  expect((await viewOf(books.store, new URLSearchParams(), T0 + 15 * DAY + MINUTE)).window.from).toBeGreaterThan(
    T0 + 14.9 * DAY,
  );
  await books.at(T0 + 30 * DAY).retain();
  expect([await listed(books), (await summary(books.store, {})).demand]).toEqual([[], 6]);
});

test("a storm is still found once it is sealed, and nothing else is", async () => {
  const books = await Retained.open({}, { tuning: QUICK });
  await books.retain();
  await books
    .at(T0 + HOUR)
    .take(planted(() => [500, 500, 200], { from: -10 * MINUTE, to: 10 * MINUTE, rateAt: () => 3 }));
  await books.at(T0 + 15 * DAY).retain();
  const { findings } = await diagnosisOf(books, { from: T0, to: T0 + 2 * MINUTE }, books.now);
  expect(findings.filter(({ cause }) => !cause)).toMatchObject([
    { kind: "retry_storm", startedAt: T0, endedAt: T0 + 2 * MINUTE },
  ]);
});

test("past its size the oldest spans go first, and their space is returned", async () => {
  // Few epochs, as even the smallest one's filter takes 256 KB.
  const [limit, epochKeys] = inject("postgres") ? ["5MB", 4096] : ["2.5MB", 12_288];
  const books = await Retained.open(
    { retention: { size: limit } },
    { tuning: { ...QUICK, epochKeys, attemptsPerCell: 256 } },
  );
  for (let minute = 0; minute < 20; minute++)
    await books
      .at(T0 + (minute + 1) * MINUTE)
      .take(
        traffic(healthy, { from: minute * MINUTE, to: (minute + 1) * MINUTE - 100, seed: minute, rateAt: () => 15 }),
      );
  const bytes = () =>
    books
      .restart()
      .then(() => sum(readdirSync(books.directory).map((name) => statSync(join(books.directory, name)).size)));
  const [before, size, firstEpochs] = [
    await summary(books.store, {}),
    await bytes(),
    () => Promise.all(books.store.partitions.map(async ({ glance }) => (await glance().progress()).firstEpoch)),
  ];
  await books.retain();
  await books.at(T0 + 26 * MINUTE).retain();
  const { usedBytes, limitBytes } = await books.ask("storage");
  expect([usedBytes <= limitBytes, usedBytes > limitBytes / 2, await summary(books.store, {})]).toEqual([
    true,
    true,
    before,
  ]);
  const [oldest] = (await operations(books.store, {}, { sort: "oldest", limit: 1 }, books.now)).operations;
  expect(oldest.startedAt).toBeGreaterThan(T0 + 5 * MINUTE);
  await books.at(T0 + DAY).retain();
  expect([
    Math.min(...(await firstEpochs())) > 0,
    (await operation(books.store, books.rules, { id: oldest.id }, books.now)).attempts.length,
  ]).toEqual([true, 1]);
  if (!inject("postgres")) expect(await bytes()).toBeLessThan(0.7 * size);
});
