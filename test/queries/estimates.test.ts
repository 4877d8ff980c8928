import { expect, test } from "vitest";
import { configSchema, countingRules } from "../../lib/config/schema";
import { queryBreakdown } from "../../lib/queries/core/breakdown";
import { computeMargin } from "../../lib/queries/core/estimates";
import { querySeries } from "../../lib/queries/core/series";
import { querySummary } from "../../lib/queries/core/summary";
import { Random } from "../support/random";
import { DAY, MINUTE, orderAt, RetentionTestApp, storedSpans, withFakedDate } from "../support/retained";
import { charge, checkout, handled, T0, trace } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";

withFakedDate();

const ESTIMATED = { estimated: true };
const MARKS = { 1: undefined, 2: "ot=th:8", 4: "ot=th:c", 10: "ot=th:e666" };
const declare = (sources) => ({ tuning: QUICK, ...countingRules(configSchema.parse({ sources })) });

async function readFigures({ store }, selection) {
  const { sampled, estimates, estimatedFrom, ...summary } = await querySummary(store, selection);
  return [summary, await querySeries(store, selection, MINUTE), await queryBreakdown(store, selection, "tenant")];
}

test.each([0, 1, 2])(
  "an estimate counts each operation as often as its weight, also once sealed (seed %i)",
  async (seed) => {
    const random = new Random(seed);
    const orders = Array.from({ length: 80 }, () => ({
      at: random.below(3 * MINUTE),
      how: random.pick([200, 200, 503, "TimeoutError"]),
      weight: random.pick([1, 2, 4, 10]),
      tenant: random.pick(["a", "b"]),
    }));
    const build = (copies, mark) =>
      orders.flatMap(({ at, how, weight, tenant }, n) =>
        Array.from({ length: copies(weight) }, (_, copy) =>
          orderAt(`o${n}-${copy}`, at, how, { "operation.tenant": tenant, $state: mark(weight) }),
        ).flat(),
      );
    const open = async (spans) => {
      const ledger = (await RetentionTestApp.open({ retention: { spans: "1d" } })).at(T0 + 10 * MINUTE);
      await ledger.retain();
      // An operation that arrives in two parts is taken out of the totals, and added again.
      for (const left = random.shuffled(spans); left.length > 0; ) await ledger.take(left.splice(0, 60));
      return ledger;
    };
    const none = () => undefined;
    const sample = await open(
      build(
        () => 1,
        (weight) => MARKS[weight],
      ),
    );
    const [whole, arrived] = [await open(build((weight) => weight, none)), await open(build(() => 1, none))];

    for (const isSealed of [false, true]) {
      if (isSealed) await sample.at(T0 + 2 * DAY).retain();
      expect((await storedSpans(sample)) < 160).toBe(isSealed);
      for (const selection of [{}, { tenant: "a" }]) {
        const step = isSealed && selection.tenant ? 1 : 3;
        const read = async (ledger, more) => (await readFigures(ledger, { ...selection, ...more })).slice(0, step);
        expect(await read(sample, ESTIMATED)).toEqual(await read(whole));
        expect(await read(sample)).toEqual(await read(arrived));
      }
      const { demand, attempts } = await querySummary(whole.store, {});
      for (const selection of [{}, ESTIMATED])
        expect((await querySummary(sample.store, selection)).estimates).toEqual({ demand, attempts });
    }
  },
);

test("a declared rate applies where a trace begins, and a sampler's own mark overrides it", async () => {
  const ledger = await TestLedger.open(declare({ default: "10%", services: { batch: "complete" } }));
  const order = (values) =>
    trace(
      checkout([0, 20], { ...values, "operation.id": values["operation.tenant"] }, [
        charge([1, 19], 200, {}, [handled([2, 18], 200)]),
      ]),
    );
  await ledger.take(
    order({ "operation.tenant": "declared" }),
    order({ "operation.tenant": "complete", $service: "batch" }),
  );
  await ledger.take(order({ "operation.tenant": "marked", $state: "ot=th:c" }));
  expect((await queryBreakdown(ledger.store, ESTIMATED, "tenant")).values).toMatchObject([
    { value: "declared", demand: 10 },
    { value: "marked", demand: 4 },
    { value: "complete", demand: 1 },
  ]);
  expect(await querySummary(ledger.store, {})).toMatchObject({ demand: 3, sampled: 2, estimates: { demand: 15 } });
});

test("the margin holds the true demand in about 19 of 20 samples, at a rate whose weight is not whole", async () => {
  const [random, RUNS, DEMAND] = [new Random(1), 60, 200];
  const ledger = await TestLedger.open(declare({ default: "30%" }));
  for (let run = 0; run < RUNS; run++)
    await ledger.send(
      Array.from({ length: DEMAND }, (_, n) =>
        random.chance(0.3) ? orderAt(`${run}-${n}`, 1000 * run + n) : [],
      ).flat(),
    );
  await ledger.settle();
  const errors = [];
  for (let run = 0; run < RUNS; run++) {
    const summary = await querySummary(ledger.store, {
      ...ESTIMATED,
      from: T0 + 1000 * run,
      to: T0 + 1000 * (run + 1),
    });
    errors.push(Math.abs(summary.demand - DEMAND) / computeMargin(summary.demand, summary));
  }
  expect(errors.filter((error) => error > 1).length).toBeLessThanOrEqual(6);
  expect(errors.filter((error) => error > 0.5).length).toBeGreaterThanOrEqual(10);
  expect((await querySummary(ledger.store, ESTIMATED)).demand / (RUNS * DEMAND)).toBeCloseTo(1, 1);
});

test.each([0.1, "0%", "150%"])("the rate %s is refused", (rate) => {
  expect(configSchema.safeParse({ sources: { default: rate } }).error.issues).toMatchObject([
    { path: ["sources", "default"], message: expect.stringContaining("from 0.0001% to 100%") },
  ]);
});
