import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { sum } from "../../lib/collections";
import { queryDiagnosis } from "../../lib/findings/findings";
import { operationKey } from "../../lib/ledger/assembly/operation-key";
import { DIMENSION_TABLE, DIMENSIONS, filtersManyValued } from "../../lib/ledger/dimensions";
import { queryBreakdown } from "../../lib/queries/core/breakdown";
import { queryHealth } from "../../lib/queries/core/health";
import { querySeries } from "../../lib/queries/core/series";
import { querySummary } from "../../lib/queries/core/summary";
import { queryTimeResolution } from "../../lib/queries/core/time-resolution";
import { resolveView } from "../../lib/queries/core/window";
import { queryLayers } from "../../lib/queries/layers/layers";
import { queryOperation } from "../../lib/queries/operations/detail";
import { queryOperations } from "../../lib/queries/operations/list";
import { loadSpans } from "../../lib/queries/operations/spans";
import { SEAL_DELAY_MS } from "../../lib/retention/steps";
import { readSealing } from "../../lib/store/sealing/state";
import { findTraces } from "../../lib/store/traces";
import { envelope } from "../support/envelope";
import { dimensionValues, randomSpans } from "../support/incident";
import { toProtobuf } from "../support/ledger";
import { pinWindow, unpinWindow } from "../support/pins";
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
import { QUICK } from "../support/test-ledger";
import { healthy, planted, traffic } from "../support/traffic";

withFakedDate();

/** The call graph joins a queue to its consumer by a sample of the listed operations. That is not a total, and is not sealed. */
function withoutQueueJoins({ layers, ...rest }) {
  const isKept = ({ kind }) => kind !== "queue";
  return {
    ...rest,
    layers: layers.map((row) => ({ ...row, callers: row.callers.filter(isKept), callees: row.callees.filter(isKept) })),
  };
}

test.each(Array.from({ length: Number(process.env.SEEDS ?? 4) }, (_, seed) => seed))(
  "sealing changes no total, through any restarts and rebuilds (seed %i)",
  async (seed) => {
    const random = new Random(seed);
    const spread = random.pick([10 * MINUTE, 2 * HOUR, 2 * DAY]);
    const ledger = await RetentionTestApp.open({ retention: { spans: "5d" } });
    const spans = randomSpans(random, 150, spread).sort((a, b) =>
      Number(BigInt(a.span.endTimeUnixNano) - BigInt(b.span.endTimeUnixNano)),
    );
    const total = spans.length;
    await ledger.retain();
    while (spans.length > 0) {
      const some = spans.splice(0, 1 + random.below(30));
      await ledger.at(Number(some.at(-1).span.endTimeUnixNano) / 1e6).send(some);
    }
    await ledger.at(T0 + 4.9 * DAY).retain();
    const hours = [0, 0].map(() => T0 + HOUR * random.below(1 + spread / HOUR)).sort();
    const minutes = [0, 0].map(() => T0 + MINUTE * random.below(spread / MINUTE)).sort();
    const selections = [
      {},
      { from: minutes[0], to: minutes[1] },
      ...DIMENSIONS.map((each) => ({
        ...(DIMENSION_TABLE[each].hasManyValues ? { from: hours[0], to: hours[1] + HOUR } : { from: minutes[0] }),
        [each]: random.pick(dimensionValues(each)),
      })),
    ];
    const answers = () =>
      Promise.all(
        selections.flatMap((selection, at) => [
          querySummary(ledger.store, selection),
          queryLayers(ledger.store, selection).then(withoutQueueJoins),
          queryBreakdown(ledger.store, selection, DIMENSIONS[(at + 3) % DIMENSIONS.length]),
          querySeries(ledger.store, selection, filtersManyValued(selection) ? HOUR : MINUTE),
        ]),
      );
    const before = await answers();
    const counted = (await queryHealth(ledger.store, ledger.now)).spans;

    for (const share of [0.3, 0.7, 1.2, 1.2 + (7 * HOUR) / spread]) {
      await ledger.at(T0 + 5 * DAY + share * spread + (share > 1 ? 7 * HOUR : 0)).retain(async () => {
        if (random.chance(0.06)) await ledger.rebuild();
        else if (random.chance(0.05)) await ledger.restart();
        else if (random.chance(0.8)) return;
        await ledger.settle();
        expect(await answers()).toEqual(before);
      });
    }
    await ledger.rebuild();
    await ledger.settle();
    expect(await answers()).toEqual(before);
    const left = (await queryOperations(ledger.store, {}, { limit: 10_000 }, ledger.now)).operations;
    expect([left.length, left.every(({ outcome }) => outcome === "uncertain")]).toEqual([
      before[0].outcomes.uncertain,
      true,
    ]);
    expect([(await storedSpans(ledger)) < total, (await queryHealth(ledger.store, ledger.now)).spans]).toEqual([
      true,
      counted,
    ]);
  },
  180_000,
);

test("a partition that is rebuilt first seals nothing until the others have given it all of each operation", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.retain();
  const tries = [500, 500, 500, 200];
  const orders = Array.from({ length: 30 }, (_, id) => tries.map((how, at) => orderAt(`o${id}`, 1000 * at + id, how)));
  await ledger.at(T0 + HOUR).take(...orders.flat());
  const before = await querySummary(ledger.store, {});
  for (const wait of [0, SEAL_DELAY_MS]) await ledger.at(T0 + 15 * DAY + wait).step();
  expect((await readSealing(ledger.store)).order.kind).toBe("archive");
  await ledger.rebuild();
  for (let cycle = 0; cycle < 30; cycle++) await ledger.accountants[0].work(ledger.now * 1000);
  await ledger.retain();
  expect([await storedSpans(ledger), before.outcomes.useful, await querySummary(ledger.store, {})]).toEqual([
    0,
    30,
    before,
  ]);
});

test("uncertain operations, open dead letters and pinned windows keep their evidence until they are released", async () => {
  const ledger = await RetentionTestApp.open();
  const lost = orderAt("lost", 1000, "TimeoutError");
  await ledger
    .at(T0 + HOUR)
    .take(
      orderAt("plain", 0),
      lost,
      orderAt("dead", 2000, 500),
      orderAt("pinned", 10 * MINUTE),
      orderAt("later", 20 * MINUTE),
    );
  await ledger.import(envelope("boom", { operationId: "dead" }));
  const pin = await pinWindow(ledger, T0 + 10 * MINUTE, T0 + 11 * MINUTE);
  await ledger.retain();
  await ledger.at(T0 + 15 * DAY).retain();
  await ledger.rebuild();
  await ledger.settle();
  expect([await listOperationIds(ledger), await storedSpans(ledger)]).toEqual([["dead", "lost", "pinned"], 6]);
  const [{ facts }] = await findTraces(ledger.store, [lost[0].span.traceId]);
  expect([
    (await loadSpans(ledger.store, facts)).size,
    (await queryOperation(ledger.store, ledger.rules, { id: "lost" }, ledger.now)).attempts.length,
  ]).toEqual([2, 1]);

  await ledger.store.journal.resolve({
    key: operationKey("explicit", null, null, "lost"),
    outcome: "failed",
    at: ledger.now * 1000,
    actor: "on call",
    note: "",
  });
  await ledger.ask("act", { action: "resolve", filter: {}, actor: "on call" });
  await unpinWindow(ledger, pin);
  await ledger.at(T0 + 16 * DAY).retain();
  expect([await listOperationIds(ledger), await storedSpans(ledger)]).toEqual([[], 0]);
  expect(await querySummary(ledger.store, {})).toMatchObject({
    demand: 5,
    outcomes: { useful: 3, failed: 2, uncertain: 0 },
  });
});

test("a sealed period refuses spans, states its resolution, and is forgotten after 13 months", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.retain();
  await ledger.at(T0 + HOUR).take(orderAt("a", 5000));
  await ledger.at(T0 + 15 * DAY).retain();
  await ledger.restart();
  expect(await ledger.send([...orderAt("late", 6000), ...orderAt("new", 15 * DAY)])).toMatchObject({
    rejected: 2,
    errorMessage: expect.stringContaining("sealed"),
  });
  await ledger.settle();
  const old = { from: T0, to: T0 + HOUR };
  expect([
    (await querySummary(ledger.store, {})).demand,
    await queryTimeResolution(ledger.store, old),
    await queryTimeResolution(ledger.store, { from: T0 + DAY }),
  ]).toEqual([2, MINUTE, 1000]);
  expect(await querySeries(ledger.store, old, 1000)).toMatchObject({ stepMs: MINUTE, points: [{ t: T0, demand: 1 }] });
  expect(
    (await resolveView(ledger.store, new URLSearchParams({ from: T0 + 4000, to: T0 + 9000 }), ledger.now)).window,
  ).toMatchObject({ from: T0, to: T0 + MINUTE, resolutionMs: MINUTE });
  await expect(querySummary(ledger.store, { name: "checkout", class: "batch" })).rejects.toThrow("sealed");
  await ledger.at(T0 + 410 * DAY).retain();
  expect((await querySummary(ledger.store, old)).demand).toBe(1);
  await ledger.at(T0 + 416 * DAY).retain();
  expect([(await querySummary(ledger.store, old)).demand, await queryTimeResolution(ledger.store, old)]).toEqual([
    0, 1000,
  ]);
});

test("last year's file is as young as its import, and 1970 and 2099 disturb nothing", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.retain();
  await ledger.at(T0 + HOUR).take(orderAt("first", 0), orderAt("1970", 100 - T0));
  await ledger.receiver.import(
    toProtobuf([...orderAt("2099", Date.UTC(2099, 0) - T0), ...orderAt("skewed", 15 * DAY)]),
  );
  await ledger.at(T0 + 15 * DAY).retain();
  await ledger.receiver.import(toProtobuf(orderAt("last year", -365 * DAY)));
  await ledger.take(orderAt("now", 15 * DAY));
  await ledger.at(T0 + 16 * DAY).retain();
  expect(await listOperationIds(ledger)).toEqual(["last year", "now", "skewed"]);
  expect((await resolveView(ledger.store, new URLSearchParams(), T0 + 15 * DAY + MINUTE)).window.from).toBeGreaterThan(
    T0 + 14.9 * DAY,
  );
  await ledger.at(T0 + 30 * DAY).retain();
  expect([await listOperationIds(ledger), (await querySummary(ledger.store, {})).demand]).toEqual([[], 6]);
});

test("a storm and its cause are still found once they are sealed, and nothing else is", async () => {
  const ledger = await RetentionTestApp.open({}, { tuning: QUICK });
  await ledger.retain();
  await ledger
    .at(T0 + HOUR)
    .take(planted(() => [500, 500, 200], { from: -10 * MINUTE, to: 10 * MINUTE, rateAt: () => 3 }));
  await ledger.at(T0 + 15 * DAY).retain();
  const { findings } = await queryDiagnosis(ledger, { from: T0, to: T0 + 2 * MINUTE }, ledger.now);
  const during = { startedAt: T0, endedAt: T0 + 2 * MINUTE };
  expect(findings.filter(({ cause }) => !cause)).toMatchObject([{ kind: "dependency_failing", ...during }]);
  expect(findings.filter(({ kind }) => kind === "retry_storm")).toMatchObject([during]);
});

test("past its size the oldest spans are removed first, and their space is returned", async () => {
  // Use few epochs, because the filter of even the smallest epoch takes 256 KB.
  const [limit, epochKeys] = inject("postgres") ? ["5MB", 4096] : ["2.5MB", 12_288];
  const ledger = await RetentionTestApp.open(
    { retention: { size: limit } },
    { tuning: { ...QUICK, epochKeys, attemptsPerRollup: 256 } },
  );
  for (let minute = 0; minute < 20; minute++)
    await ledger
      .at(T0 + (minute + 1) * MINUTE)
      .take(
        traffic(healthy, { from: minute * MINUTE, to: (minute + 1) * MINUTE - 100, seed: minute, rateAt: () => 15 }),
      );
  const bytes = () =>
    ledger
      .restart()
      .then(() => sum(readdirSync(ledger.directory).map((name) => statSync(join(ledger.directory, name)).size)));
  const [before, size, firstEpochs] = [
    await querySummary(ledger.store, {}),
    await bytes(),
    () =>
      Promise.all(ledger.store.partitions.map(async ({ readLatest }) => (await readLatest().progress()).firstEpoch)),
  ];
  await ledger.retain();
  await ledger.at(T0 + 26 * MINUTE).retain();
  const { usedBytes, limitBytes } = await ledger.ask("storage");
  expect([usedBytes <= limitBytes, usedBytes > limitBytes / 2, await querySummary(ledger.store, {})]).toEqual([
    true,
    true,
    before,
  ]);
  const [oldest] = (await queryOperations(ledger.store, {}, { sort: "oldest", limit: 1 }, ledger.now)).operations;
  expect(oldest.startedAt).toBeGreaterThan(T0 + 5 * MINUTE);
  await ledger.at(T0 + DAY).retain();
  expect([
    Math.min(...(await firstEpochs())) > 0,
    (await queryOperation(ledger.store, ledger.rules, { id: oldest.id }, ledger.now)).attempts.length,
  ]).toEqual([true, 1]);
  if (!inject("postgres")) expect(await bytes()).toBeLessThan(0.7 * size);
});
