import { expect, test } from "vitest";
import { operationKey } from "../../lib/ledger/assembly/operation-key";
import { queryBreakdown } from "../../lib/queries/core/breakdown";
import { querySeries } from "../../lib/queries/core/series";
import { querySummary } from "../../lib/queries/core/summary";
import { queryLayers } from "../../lib/queries/layers/layers";
import { queryOperation } from "../../lib/queries/operations/detail";
import { SEAL_DELAY_MS } from "../../lib/retention/steps";
import { randomSpans } from "../support/incident";
import { pinWindow } from "../support/pins";
import { Random } from "../support/random";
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

async function sealedOrders(count, buildValues) {
  const ledger = await RetentionTestApp.open();
  await ledger.retain();
  const how = (at) => (at % 10 === 0 ? "TimeoutError" : 200);
  await ledger
    .at(T0 + HOUR)
    .take(...Array.from({ length: count }, (_, at) => orderAt(undefined, 100 * at, how(at), buildValues(at))));
  await ledger.at(T0 + 15 * DAY).retain();
  return ledger;
}

test("a new id mapping leaves 1,000 sealed operations as they were, with their 100 uncertain ones", async () => {
  const ledger = await sealedOrders(1000, (at) => ({ "order.id": `order-${Math.floor(at / 20)}` }));
  const kept = await listOperationIds(ledger);
  for (const rules of [BY_ORDER, {}, BY_ORDER]) {
    await ledger.restart(rules);
    await ledger.at(ledger.now + DAY).retain();
    expect(await querySummary(ledger.store, {})).toMatchObject({
      demand: 1000,
      outcomes: { useful: 900, uncertain: 100 },
    });
    expect([await listOperationIds(ledger), await storedSpans(ledger)]).toEqual([kept, 200]);
  }

  // The operations can still be opened and resolved under the ids that they were sealed with.
  expect((await queryOperation(ledger.store, ledger.rules, { id: kept[0] }, ledger.now)).attempts).toHaveLength(1);
  await decide(ledger, operationKey("inferred", null, null, kept[0]), "failed");
  await ledger.restart({});
  await ledger.at(ledger.now + DAY).retain();
  expect(await querySummary(ledger.store, {})).toMatchObject({ demand: 1000, outcomes: { uncertain: 99, failed: 1 } });
  expect(await storedSpans(ledger)).toBe(198);
});

test("changes of rules while a period is partly archived leave its totals as they were", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.retain();
  const tries = (at) =>
    [500, 200].map((how, n) => orderAt(`o${at}`, 30_000 * n + at, how, { "order.id": `${at} ${n}` }));
  await ledger.at(T0 + HOUR).take(...Array.from({ length: 90 }, (_, at) => tries(at)).flat());
  ledger.at(T0 + 15 * DAY);
  const cursor = async () => (await ledger.store.partitions[0].readLatest().progress()).order.cursor;
  while ((await cursor()) < T0 * 1000) {
    await ledger.at(ledger.now + SEAL_DELAY_MS).step();
    await ledger.accountants[0].work(ledger.now * 1000);
  }
  await ledger.restart(OTHER_RULES[0]);
  await ledger.restart(BY_ORDER);
  await ledger.retain();
  expect([await querySummary(ledger.store, {}), await storedSpans(ledger)]).toMatchObject([
    { demand: 90, attempts: 180 },
    0,
  ]);
});

test("a kept operation still takes a later try, before and after a rebuild", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.retain();
  await ledger.at(T0 + HOUR).take(orderAt("lost", 0, "TimeoutError"));
  await ledger.at(T0 + 15 * DAY).retain();
  await ledger.rebuild();
  await ledger.take(orderAt("lost", 15 * DAY));
  for (const _ of [1, 2]) {
    expect(await querySummary(ledger.store, {})).toMatchObject({ demand: 1, attempts: 2, outcomes: { useful: 1 } });
    await ledger.rebuild();
    await ledger.settle();
  }
});

test("an operation that a pin holds keeps its try in the sealed minutes after the pin", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.retain();
  await ledger.at(T0 + HOUR).take(orderAt("a", 0, 500), orderAt("a", 5 * MINUTE), orderAt("b", 6 * MINUTE));
  await pinWindow(ledger, T0, T0 + MINUTE);
  await ledger.at(T0 + 15 * DAY).retain();
  await ledger.rebuild();
  await ledger.settle();
  expect([await querySummary(ledger.store, {}), await storedSpans(ledger)]).toMatchObject([
    { demand: 2, attempts: 3, outcomes: { useful: 2 } },
    4,
  ]);
});

test.each(Array.from({ length: Number(process.env.SEEDS ?? 3) }, (_, seed) => seed))(
  "no change of rules changes the totals of a sealed period (seed %i)",
  async (seed) => {
    const random = new Random(seed);
    const ledger = await RetentionTestApp.open({ retention: { spans: "5d" } });
    await ledger.retain();
    await ledger.at(T0 + HOUR).take(randomSpans(random, 120, 10 * MINUTE));
    const answers = () =>
      Promise.all([
        querySummary(ledger.store, {}),
        queryLayers(ledger.store, {}),
        queryBreakdown(ledger.store, {}, "tenant"),
        querySeries(ledger.store, {}, MINUTE),
      ]);
    await ledger.at(T0 + 4 * DAY).retain();
    const before = await answers();
    await ledger.at(T0 + 6 * DAY).retain();
    const kept = await listOperationIds(ledger);
    expect(kept.length).toBeGreaterThan(0);
    for (const rules of [...OTHER_RULES, {}]) {
      await ledger.restart(rules);
      // A second rebuild may cut the first one short.
      if (random.chance(0.5)) await ledger.accountants[0].work(ledger.now * 1000).then(() => ledger.rebuild());
      await ledger.at(ledger.now + random.pick([0, DAY])).retain();
      expect([await answers(), await listOperationIds(ledger)]).toEqual([before, kept]);
    }
  },
);
