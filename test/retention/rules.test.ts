import { expect, test } from "vitest";
import { operationKey } from "../../lib/ledger/operation-key";
import { breakdown } from "../../lib/queries/breakdown";
import { layers } from "../../lib/queries/layers";
import { operation } from "../../lib/queries/operation";
import { series } from "../../lib/queries/series";
import { summary } from "../../lib/queries/summary";
import { NOTICE_MS } from "../../lib/retention/steps";
import { randomSpans } from "../support/incident";
import { Random } from "../support/random";
import { DAY, HOUR, listed, MINUTE, orderAt, Retained, storedSpans, withFakedDate } from "../support/retained";
import { T0 } from "../support/spans";

withFakedDate();

const BY_ORDER = { mapping: { "operation.id": ["order.id"] } };
const OTHER_RULES = [
  { mapping: { "operation.id": ["operation.tenant"] } },
  { mapping: { "operation.id": ["messaging.message.id", "peer.service"] } },
  { mapping: { "operation.scope": ["operation.class"], "operation.name": ["peer.service"] } },
  { ignore: [{ service: "*" }] },
  {
    errors: [{ error: "TimeoutError", outcome: "succeeded" }],
    rates: [{ perAttempt: 1 }],
    deadlines: [{ afterMs: 1 }],
  },
];

const decide = ({ store, now }, key, outcome) =>
  store.journal.resolve({ key, outcome, at: now * 1000, actor: "on call", note: "" });

async function sealedOrders(count, valuesOf) {
  const books = await Retained.open();
  await books.retain();
  const how = (at) => (at % 10 === 0 ? "TimeoutError" : 200);
  await books
    .at(T0 + HOUR)
    .take(...Array.from({ length: count }, (_, at) => orderAt(undefined, 100 * at, how(at), valuesOf(at))));
  await books.at(T0 + 15 * DAY).retain();
  return books;
}

test("a new id mapping leaves 1,000 sealed operations as they were, with their 100 uncertain ones", async () => {
  const books = await sealedOrders(1000, (at) => ({ "order.id": `order-${Math.floor(at / 20)}` }));
  const kept = await listed(books);
  for (const rules of [BY_ORDER, {}, BY_ORDER]) {
    await books.restart(rules);
    await books.at(books.now + DAY).retain();
    expect(await summary(books.store, {})).toMatchObject({ demand: 1000, outcomes: { useful: 900, uncertain: 100 } });
    expect([await listed(books), await storedSpans(books)]).toEqual([kept, 200]);
  }

  // They can still be opened and decided under the ids that they were sealed with.
  expect((await operation(books.store, books.rules, { id: kept[0] }, books.now)).attempts).toHaveLength(1);
  await decide(books, operationKey("inferred", null, null, kept[0]), "failed");
  await books.restart({});
  await books.at(books.now + DAY).retain();
  expect(await summary(books.store, {})).toMatchObject({ demand: 1000, outcomes: { uncertain: 99, failed: 1 } });
  expect(await storedSpans(books)).toBe(198);
});

test("changes of rules while a period is partly archived leave its totals as they were", async () => {
  const books = await Retained.open();
  await books.retain();
  const tries = (at) =>
    [500, 200].map((how, n) => orderAt(`o${at}`, 30_000 * n + at, how, { "order.id": `${at} ${n}` }));
  await books.at(T0 + HOUR).take(...Array.from({ length: 90 }, (_, at) => tries(at)).flat());
  books.at(T0 + 15 * DAY);
  const cursor = async () => (await books.store.partitions[0].glance().progress()).order.cursor;
  while ((await cursor()) < T0 * 1000) {
    await books.at(books.now + NOTICE_MS).step();
    await books.accountants[0].work(books.now * 1000);
  }
  await books.restart(OTHER_RULES[0]);
  await books.restart(BY_ORDER);
  await books.retain();
  expect([await summary(books.store, {}), await storedSpans(books)]).toMatchObject([{ demand: 90, attempts: 180 }, 0]);
});

test("a kept operation still takes a later try, before and after a rebuild", async () => {
  const books = await Retained.open();
  await books.retain();
  await books.at(T0 + HOUR).take(orderAt("lost", 0, "TimeoutError"));
  await books.at(T0 + 15 * DAY).retain();
  await books.rebuild();
  await books.take(orderAt("lost", 15 * DAY));
  for (const _ of [1, 2]) {
    expect(await summary(books.store, {})).toMatchObject({ demand: 1, attempts: 2, outcomes: { useful: 1 } });
    await books.rebuild();
    await books.settle();
  }
});

test("an operation that a pin holds keeps its try in the sealed minutes after the pin", async () => {
  const books = await Retained.open();
  await books.retain();
  await books.at(T0 + HOUR).take(orderAt("a", 0, 500), orderAt("a", 5 * MINUTE), orderAt("b", 6 * MINUTE));
  await books.ask("pin", { from: T0, to: T0 + MINUTE, actor: "on call" });
  await books.at(T0 + 15 * DAY).retain();
  await books.rebuild();
  await books.settle();
  expect([await summary(books.store, {}), await storedSpans(books)]).toMatchObject([
    { demand: 2, attempts: 3, outcomes: { useful: 2 } },
    4,
  ]);
});

test.each(Array.from({ length: Number(process.env.SEEDS ?? 3) }, (_, seed) => seed))(
  "no change of rules changes the totals of a sealed period (seed %i)",
  async (seed) => {
    const random = new Random(seed);
    const books = await Retained.open({ retention: { spans: "5d" } });
    await books.retain();
    await books.at(T0 + HOUR).take(randomSpans(random, 120, 10 * MINUTE));
    const answers = () =>
      Promise.all([
        summary(books.store, {}),
        layers(books.store, {}),
        breakdown(books.store, {}, "tenant"),
        series(books.store, {}, MINUTE),
      ]);
    await books.at(T0 + 4 * DAY).retain();
    const before = await answers();
    await books.at(T0 + 6 * DAY).retain();
    const kept = await listed(books);
    expect(kept.length).toBeGreaterThan(0);
    for (const rules of [...OTHER_RULES, {}]) {
      await books.restart(rules);
      // A second rebuild may cut the first one short.
      if (random.chance(0.5)) await books.accountants[0].work(books.now * 1000).then(() => books.rebuild());
      await books.at(books.now + random.pick([0, DAY])).retain();
      expect([await answers(), await listed(books)]).toEqual([before, kept]);
    }
  },
);
