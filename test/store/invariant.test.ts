import { expect, test, vi } from "vitest";
import { BufferedSpans } from "../../collector/accountant/incoming-spans";
import { groupBy, sum } from "../../lib/collections";
import { operationKey } from "../../lib/ledger/assembly/operation-key";
import { DIMENSIONS } from "../../lib/ledger/dimensions";
import { queryBreakdown } from "../../lib/queries/core/breakdown";
import { queryHealth } from "../../lib/queries/core/health";
import { querySeries } from "../../lib/queries/core/series";
import { querySummary } from "../../lib/queries/core/summary";
import { queryLayers } from "../../lib/queries/layers/layers";
import { queryOperation } from "../../lib/queries/operations/detail";
import { queryOperations } from "../../lib/queries/operations/list";
import { queryBackground } from "../../lib/queries/overview/background";
import { randomSpans } from "../support/incident";
import { buildOperations, summariseOperations } from "../support/ledger";
import { Random } from "../support/random";
import { charge, checkout, publish, query, T0, trace } from "../support/spans";
import { TestLedger } from "../support/test-ledger";

const SEEDS = Number(process.env.SEEDS ?? 9);
const attemptsIn = (one) => one.attempts.filter(({ wrapper }) => !wrapper);

/** Simulates a shard that commits, and a coordinator that then fails. */
async function workAndLoseTheAnswer(ledger, index) {
  const partition = ledger.store.partitions[index];
  const { write } = partition;
  partition.write = (work) => write(work).then(() => Promise.reject(new Error("lost")));
  await ledger.accountants[index].work(ledger.now * 1000).catch((error) => expect(error.message).toBe("lost"));
  partition.write = write;
}

/**
 * Sends the spans shuffled, in random batches and partly twice. Accounting, restarts, rebuilds and moves of the clock
 * happen at random moments.
 */
async function deliverBadly(ledger, spans, random, end) {
  const queue = random.shuffled([...spans, ...spans.filter(() => random.chance(0.2))]);
  if (random.chance(0.5)) queue.sort((a, b) => Number(BigInt(a.span.endTimeUnixNano) - BigInt(b.span.endTimeUnixNano)));
  const { rules } = ledger;
  ledger.now = T0;
  while (queue.length) {
    await ledger.send(queue.splice(0, 1 + random.below(40)));
    ledger.now += random.below((end - ledger.now) / 4);
    while (random.chance(0.6)) await random.pick(ledger.accountants).work(ledger.now * 1000);
    if (random.chance(0.2)) await workAndLoseTheAnswer(ledger, random.below(ledger.accountants.length));
    if (random.chance(0.05)) await ledger.restart();
    if (random.chance(0.01)) for (const next of [{ rates: [] }, rules]) await ledger.restart(next);
  }
  ledger.now = end;
}

async function listAll(ledger, selection, options) {
  const page = await queryOperations(ledger.store, selection, options, ledger.now);
  return page.next
    ? [...page.operations, ...(await listAll(ledger, selection, { ...options, cursor: page.next }))]
    : page.operations;
}

async function expectAnswers(ledger, truth, selection, random) {
  const { store } = ledger;
  const inWindow = (micros) => micros >= (selection.from ?? 0) * 1000 && micros < (selection.to ?? Infinity) * 1000;
  const selected = truth.filter(({ operation: one }) =>
    DIMENSIONS.every((each) => (selection[each] ?? one.dimensions[each]) === one.dimensions[each]),
  );
  const runs = selected.flatMap(({ operation: one }) => (one.background && inWindow(one.startedAt) ? one : []));
  expect(await queryBackground(store, selection)).toMatchObject({
    runs: runs.length,
    failures: runs.filter(({ decision }) => decision.outcome === "failed").length,
    attempts: runs.flatMap(attemptsIn).length,
  });
  expect(await listAll(ledger, selection, { background: "all", limit: 7 })).toHaveLength(runs.length);

  const matching = selected.filter(({ operation: one }) => !one.background);
  const counted = matching.filter(({ operation: one }) => inWindow(one.startedAt));
  const cohort = counted.map(({ operation: one }) => one);

  const totals = await querySummary(store, selection);
  expect(totals).toEqual(summariseOperations(counted));
  expect([totals.demand, sum(Object.values(totals.outcomes))]).toEqual([cohort.length, cohort.length]);

  const tried = cohort.flatMap((one) => attemptsIn(one).map(({ layer, step }) => ({ one, layer: layer.text, step })));
  const distinct = (items, key) => new Set(items.map((item) => item[key])).size;
  expect(
    new Map(
      (await queryLayers(store, selection)).layers.map((row) => [
        JSON.stringify([row.from, row.to]),
        [row.attempts, row.steps, row.operations],
      ]),
    ),
  ).toEqual(
    new Map(
      [...groupBy(tried, ({ layer }) => layer)].map(([layer, own]) => [
        layer,
        [own.length, distinct(own, "step"), distinct(own, "one")],
      ]),
    ),
  );

  for (const by of DIMENSIONS) {
    const { values } = await queryBreakdown(store, selection, by);
    expect(new Map(values.map(({ value, demand }) => [value, demand]))).toEqual(
      new Map([...groupBy(cohort, ({ dimensions }) => dimensions[by])].map(([value, own]) => [value, own.length])),
    );
  }

  const step = random.pick([250, 1000, 10_000, 60_000, 3_600_000]);
  const events = matching.flatMap(({ operation: one }) => [
    ["demand", one.startedAt],
    ["useful", one.decision.usefulAt ?? -1],
    ...attemptsIn(one).map(({ outer }) => ["attempts", outer.fact.start]),
  ]);
  const buckets = [
    ...groupBy(
      events.filter(([, at]) => inWindow(at)),
      ([, at]) => Math.floor(at / 1000 / step) * step,
    ),
  ].sort(([a], [b]) => a - b);
  const count = (own, measure) => own.filter(([each]) => each === measure).length;
  expect((await querySeries(store, selection, step)).points).toMatchObject(
    buckets.map(([t, own]) => ({
      t,
      demand: count(own, "demand"),
      attempts: count(own, "attempts"),
      useful: count(own, "useful"),
    })),
  );

  const options = {
    limit: 17,
    sort: random.pick(["started", "attempts"]),
    outcome: random.pick([undefined, ["useful"], ["failed", "late"]]),
    minAttempts: random.pick([undefined, 2]),
  };
  const listed = await listAll(ledger, selection, options);
  const wanted = cohort.filter(
    (one) =>
      (options.outcome?.includes(one.decision.outcome) ?? true) && attemptsIn(one).length >= (options.minAttempts ?? 0),
  );
  expect(listed.map((item) => operationKey(item.identity, item.environment, item.scope, item.id).text).sort()).toEqual(
    wanted.map(({ key }) => key.text).sort(),
  );
  const order = listed.map((item) => (options.sort === "started" ? item.startedAt : item.attempts));
  expect(order).toEqual(order.toSorted((a, b) => b - a));
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
  "any order, batching, duplication or restart gives the answers of one pass (seed %d)",
  async (seed) => {
    const random = new Random(seed);
    const spread = random.pick([5000, 200_000, 3 * 86_400_000]);
    const spans = randomSpans(random, 100, spread);
    const rates = [{ to: "payments", perAttempt: 0.01, perSecond: 0.3 }];
    const ledger = await TestLedger.open({ rates, threaded: seed % 4 === 3 });
    const now = Math.round(spread * random.pick([0.6, 3]));
    const resolved = buildOperations(spans).find(
      ({ operation: { key } }) => key.identity === "inferred" && key.scope === null && key.environment === null,
    );
    const { key } = resolved.operation;
    await ledger.store.journal.resolve({ key, outcome: "superseded", at: (T0 + now) * 1000, actor: "test", note: "" });

    await deliverBadly(ledger, spans, random, T0 + now);
    await ledger.settle();

    const truth = buildOperations(spans, { now, rates, resolutions: { [key.id]: { outcome: "superseded", at: now } } });
    expect((await queryHealth(ledger.store, ledger.now)).spans).toBe(
      new Set(spans.map(({ span }) => span.spanId)).size,
    );
    await expectAnswers(ledger, truth, {}, random);
    const filterBy = (dimensions) => {
      const { operation: one } = random.pick(
        truth.filter(({ operation }) => dimensions.every((each) => operation.dimensions[each] !== null)),
      );
      return Object.fromEntries(dimensions.map((each) => [each, one.dimensions[each]]));
    };
    const filters = [[], ...DIMENSIONS.map((each) => [each]), ...DIMENSIONS.map((each) => [each, "name"])].map(
      filterBy,
    );
    for (const filter of filters) {
      const [from, to] = [0, 0].map(() => T0 + random.below(spread * 1.2)).sort();

      await expectAnswers(ledger, truth, { from, to, ...filter }, random);
    }
    for (const { operation: one } of random.shuffled(truth).slice(0, 10)) {
      const address = { ...one.key, scope: one.key.scope ?? "", environment: one.key.environment ?? "" };
      const found = await queryOperation(ledger.store, ledger.rules, address, ledger.now);
      expect([found.operation.outcome, found.attempts.length]).toEqual([one.decision.outcome, attemptsIn(one).length]);
    }
  },
);

test.each([false, true])(
  "a backlog is taken in large passes, with the answers of one (writer on a thread: %s)",
  async (threaded) => {
    const random = new Random(7);
    const whole = (id, at) => trace(checkout([at, at + 9], { "operation.id": id }, [charge([at + 1, at + 8], 200)]));
    const sent = [
      // One operation of many traces makes passes large, and spans in no order make them gather their traces.
      ...Array.from({ length: 600 }, (_, at) => whole(at % 2 ? "busy" : `order-${at % 500}`, at)).flat(),
      ...random.shuffled(randomSpans(random, 200, 5000)),
    ];
    const ledger = await TestLedger.open({ threaded });
    for (let at = 0; at < sent.length; at += 10) await ledger.send(sent.slice(at, at + 10));
    const gathering = vi.spyOn(BufferedSpans.prototype, "add");
    await ledger.settle();
    expect(gathering).toHaveBeenCalled();
    gathering.mockRestore();
    await expectAnswers(ledger, buildOperations(sent), {}, random);
  },
);

test("a late parent moves spans to its operation and retracts the inferred one", async () => {
  const [parent, ...calls] = trace(
    checkout([0, 50], {}, [charge([5, 10], 503), charge([20, 30], 200), query([35, 40])]),
  );
  const ledger = await (await TestLedger.open()).take(calls);
  expect(await querySummary(ledger.store, {})).toMatchObject({ demand: 1, inferred: 1, attempts: 3 });

  await ledger.restart();
  await ledger.take([parent]);
  expect(await querySummary(ledger.store, {})).toMatchObject({ demand: 1, inferred: 0, attempts: 3, steps: 2 });
  expect(await queryOperation(ledger.store, ledger.rules, { id: parent.span.traceId }, ledger.now)).toEqual({
    matches: [],
  });
});

test("a deadline that passes with no new span expires the operation, across a restart", async () => {
  const ledger = await (await TestLedger.open()).take(
    trace(publish([0, 5], { "operation.id": "a", "operation.deadline": T0 + 100_000 })),
  );
  expect((await querySummary(ledger.store, {})).outcomes).toMatchObject({ pending: 1, expired: 0 });

  await ledger.restart();
  ledger.now = T0 + 100_001;
  expect((await queryHealth(ledger.store, ledger.now)).backlog).toBe(1);
  await ledger.settle();
  expect((await querySummary(ledger.store, {})).outcomes).toMatchObject({ pending: 0, expired: 1 });
});

test("a changed rate reaches spans that were stored before it", async () => {
  const ledger = await (await TestLedger.open()).take(trace(charge([0, 5], 200)));
  await ledger.restart({ rates: [{ perAttempt: 2 }] });
  expect((await queryHealth(ledger.store, ledger.now)).rebuilding).toBe(1);
  await ledger.settle();
  expect((await querySummary(ledger.store, {})).cost.total).toBe(2);
});

test("busy periods get rollups of every width, which the answers above then rest on", async () => {
  const ledger = await (await TestLedger.open()).take(
    ...Array.from({ length: 200 }, (_, at) => trace(charge([at, at + 5], 200))),
  );
  ledger.now += 2 * 86_400_000;
  await ledger.settle();
  const found = await ledger.store.partitions[0].readTables((reader) =>
    Promise.all([1, 60, 86_400].map((width) => reader.listRollups(width, [T0 / 1000 / width]))),
  );
  expect(found.map((rollups) => rollups.length)).toEqual([2, 2, 2]);
});
