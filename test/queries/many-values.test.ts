// More values than any list or diagnosis holds, and few enough to be quick. test/collector/cardinality.test.ts has 100,000.
import { expect, test } from "vitest";
import { KINDS, variedRequests } from "../../bench/varied";
import { evaluateAlerts } from "../../lib/alerts/evaluate";
import { sum } from "../../lib/collections";
import { queryDiagnosis } from "../../lib/findings/findings";
import { makeLayer } from "../../lib/ledger/facts/layer";
import { Metrics } from "../../lib/metrics/metrics";
import { queryComparison } from "../../lib/queries/compare/compare";
import { queryBreakdown } from "../../lib/queries/core/breakdown";
import { queryAggregates } from "../../lib/queries/core/selection";
import { querySummary } from "../../lib/queries/core/summary";
import { loadTraitReader } from "../../lib/queries/core/traits";
import { resolveView } from "../../lib/queries/core/window";
import { queryLayerDetail } from "../../lib/queries/layers/detail";
import { queryLayers } from "../../lib/queries/layers/layers";
import { findChanges } from "../../lib/queries/overview/changes";
import { queryOverview } from "../../lib/queries/overview/overview";
import { RetentionTestApp, storedSpans, withFakedDate } from "../support/retained";
import { charge, checkout, T0, trace } from "../support/spans";
import { QUICK } from "../support/test-ledger";
import { END, ONSET, order, planted, RELIEF, traffic } from "../support/traffic";

withFakedDate();

const MANY = 3000;
const WINDOW = { from: T0, to: T0 + END };
const PAYMENTS = makeLayer("shop", "payments");

async function openApp(config = {}, tuning = {}) {
  return (await RetentionTestApp.open(config, { tuning: { ...QUICK, ...tuning } })).at(T0 + END + 60_000);
}

async function flood(app, kinds, options = {}) {
  for (const request of variedRequests({ kinds, calls: MANY, ...WINDOW, ...options }))
    await app.receiver.export("traces", request, "protobuf");
  await app.settle();
  return app;
}

const viewIn = ({ store, now }, more = {}) => resolveView(store, new URLSearchParams({ ...WINDOW, ...more }), now);

/** One operation that calls each of `hosts` hosts once. */
const fanOut = (t, hosts, how, more = {}) =>
  trace(
    checkout(
      [t, t + 20],
      { "operation.id": `fan-${t}` },
      Array.from({ length: hosts }, (_, n) => charge([t + 1, t + 9], how, { "peer.service": `host-${n}`, ...more })),
    ),
  );

test.each([300, MANY])("a list of %i layers has the busiest and the worst, and the rest add up", async (calls) => {
  const app = await flood(await openApp(), ["hosts"], { calls });
  await app.take(fanOut(1000, 200, 200), fanOut(2000, 200, 200), trace(charge([0, 5], 500)));
  const { layers: listed, other } = await queryLayers(app.store, {}, 100);
  expect(listed).toHaveLength(100);
  expect(listed.find(({ to }) => to === "payments")).toMatchObject({
    attempts: 1,
    errors: [{ name: "500", count: 1 }],
  });
  expect(other.layers).toBe(calls + 201 - 100);
  expect(sum(listed.map(({ attempts }) => attempts)) + other.attempts).toBe(calls + 401);
});

test("one layer or name among many can be asked for, or searched for", async () => {
  const app = await flood(await openApp(), ["hosts", "names"]);
  const { store } = app;
  const layer = makeLayer("notifier", "host-2999");
  expect(await queryLayers(store, { layer })).toMatchObject({
    layers: [{ to: "host-2999", attempts: 1 }],
    other: null,
  });
  expect(await querySummary(store, { layer })).toMatchObject({ demand: 1, attempts: 1 });
  expect((await queryLayerDetail(store, await viewIn(app, { layer: "notifier>host-2999" }))).tries).toMatchObject([
    { attempts: 1, succeeded: 1 },
  ]);
  expect(await queryLayers(store, {}, 20, { contains: "HOST-2999" })).toMatchObject({
    layers: [{ to: "host-2999" }],
    other: { layers: MANY - 1, attempts: MANY - 1 },
  });
  expect(await queryBreakdown(store, {}, "name", 20, { contains: "e-2999" })).toMatchObject({
    values: [{ value: "name-2999", demand: 1 }],
    other: { values: MANY - 1, demand: MANY - 1 },
  });
});

test("the overview, a comparison and a layer's errors are short and exact when everything varies", async () => {
  const app = await flood(await openApp(), KINDS);
  const view = await viewIn(app);
  for (const by of ["name", "tenant", "class", "environment", "policy", "layer"]) {
    const { summary: totals, split, sources, changes } = await queryOverview(app.store, app.config, view, by);
    expect([totals.attempts, split.rows.length, changes]).toEqual([MANY, 8, []]);
    expect(split.other).toMatchObject({ values: MANY - 8, attempts: MANY - 8 });
    expect(sources).toEqual({ counts: { complete: 0, sampled: 0, unknown: MANY }, sampled: [] });
  }
  const halves = [T0, T0 + END / 2].map((from) => ({ from, to: from + END / 2 }));
  expect(await queryComparison(app.store, ...halves)).toMatchObject({ names: { length: 30 }, moreNames: MANY - 30 });

  const single = await flood(await openApp(), ["errors", "others"]);
  expect(await queryLayerDetail(single.store, await viewIn(single, { layer: "notifier>hooks" }))).toMatchObject({
    layer: { errors: { length: 20 }, otherErrors: { errors: MANY - 20, count: MANY - 20 } },
    breakers: { names: { length: 5 }, more: MANY - 5 },
  });
});

test("a deploy is still marked beside a service whose version is different on every span", () => {
  const report = (service, version) => ({ service, version, policy: null, layer: 1, calling: 1, receiving: 0 });
  const buckets = Array.from({ length: 100 }, (_, t) => ({
    t,
    traits: [report("shop", t < 10 ? "1" : "2"), report("noisy", `pod-${t}`)],
  }));
  expect(findChanges(buckets)).toEqual([{ t: 10, service: "shop", what: "version", to: "2" }]);
});

const FAULTS = {
  retry_storm: () => planted(({ random }) => random.chance(0.6) && [500, 500, 200]),
  error_shift: () => traffic((at) => order(at, [at.random.chance(at.faulty ? 0.2 : 0.02) ? 500 : 200])),
  bulkhead_saturated: () => planted(() => [{ how: 200, serve: { "bulkhead.active": 9, "bulkhead.limit": 10 } }]),
  duplicate_effects: () => {
    const committed = { serve: { "attempt.effect": "committed" } };
    const twice = [
      { how: "TimeoutError", ms: 200, served: 20, ...committed },
      { how: 200, ...committed },
    ];
    return traffic((at) => order(at, twice), { from: ONSET, to: ONSET + 1 });
  },
};

test.each(Object.keys(FAULTS))("%s in one layer is found among many others that fail", async (kind) => {
  const app = await (await openApp()).take(FAULTS[kind]());
  const found = async () =>
    (await queryDiagnosis(app, WINDOW, app.now)).findings
      .filter((finding) => finding.kind === kind)
      .map(({ to, evidence }) => ({ to, evidence }));
  const alone = await found();
  expect(alone).toMatchObject([{ to: "payments" }]);
  expect(await found(await flood(app, KINDS))).toEqual(alone);
});

test("an error that rises is found among many distinct errors in its own layer", async () => {
  let n = 0;
  const spans = traffic((at) => order(at, [at.faulty && at.random.chance(0.2) ? "EPIPE" : `error-${n++}`]));
  const app = await (await openApp()).take(spans);
  const { findings } = await queryDiagnosis(app, WINDOW, app.now);
  expect(findings.filter(({ kind }) => kind === "error_shift")).toMatchObject([{ evidence: { error: "EPIPE" } }]);
});

test("where not all traits can be read, the commonest are", async () => {
  const app = await flood(await openApp(), ["errors"], { calls: 50 });
  await app.take(trace(charge([0, 5], "EPIPE")), trace(charge([5, 9], "EPIPE")));
  const { traits } = await queryAggregates(app.store, {}, ["traits"]);
  const read = await loadTraitReader(app.store, [traits], ["error"], 1);
  expect(read(traits)).toMatchObject([{ error: "EPIPE", calling: 2 }]);
});

test("with too many layers in trouble, it says how many were left out, and any one can still be diagnosed", async () => {
  const app = await openApp();
  const slow = { "attempt.timeout_ms": 9 };
  await app.take(...Array.from({ length: 25 }, (_, at) => fanOut(1000 * at, 260, 200, slow)));
  const { warnings, omitted } = await queryDiagnosis(app, WINDOW, app.now);
  expect([warnings.length, omitted]).toEqual([50, { findings: 150, layers: 60 }]);
  expect(Math.max(...warnings.map(({ around }) => around.length))).toBeLessThanOrEqual(42);
  expect(await queryDiagnosis(app, { ...WINDOW, layer: makeLayer("shop", "host-259") }, app.now)).toMatchObject({
    warnings: [{ to: "host-259" }],
    omitted: { findings: 0, layers: 0 },
  });
});

test("an alert names a quiet layer among many busier ones, and sees it recover", async () => {
  const rules = [{ name: "own", measure: "exhausted", above: 0, over: "1m", for: "0s", recoverAfter: "0s" }];
  const app = await openApp({ alerts: { defaults: false, digest: false, rules } });
  const evaluated = async (from, plan) => {
    app.at(T0 + from + 60_000);
    await app.take(
      ...Array.from({ length: 4 }, (_, at) => fanOut(from + 1000 * at, 1100, 200)),
      traffic((at) => order(at, plan), { from: from + 1000, to: from + 1001 }),
    );
    await evaluateAlerts(app, app.now, T0 - END);
    return (await app.ask("alerts")).alerts;
  };
  expect(await evaluated(0, [500, 500])).toMatchObject([{ rule: "own", layer: "shop>payments" }]);
  expect(await evaluated(120_000, [200])).toEqual([]);
});

test("metrics add up, and a layer that fails later gets labels although a flood took the first ones", async () => {
  const app = await flood(await openApp(), ["hosts", "names"]);
  const metrics = new Metrics(T0);
  const scraped = async (name) => {
    const text = await metrics.scrape(app, app.now);
    const samples = [...text.matchAll(new RegExp(`^goodput_${name}_total(\\S+) (\\S+)$`, "gm"))];
    return Object.fromEntries(samples.map(([, labels, value]) => [labels, Number(value)]));
  };
  expect(await scraped("steps")).toMatchObject({ '{from="(other)",to="(other)"}': MANY - 100 });
  for (const from of [ONSET, RELIEF]) {
    await app.take(...Array.from({ length: 30 }, (_, n) => trace(charge([from + n, from + n + 1], 500))));
    await scraped("steps");
  }
  const [steps, demand] = [await scraped("steps"), await scraped("demand")];
  expect([Object.keys(steps).length, steps['{from="shop",to="payments"}']]).toEqual([102, 30]);
  expect([sum(Object.values(steps)), sum(Object.values(demand))]).toEqual([MANY + 60, MANY + 60]);
});

const readAnswers = ({ store }) =>
  Promise.all([
    querySummary(store, {}),
    queryLayers(store, {}, 100_000),
    queryLayers(store, { layer: PAYMENTS }),
    queryBreakdown(store, {}, "name", 100_000),
  ]);

test("a period with too many layers for a wide rollup gives the same answers from narrower ones", async () => {
  const [usual, limited] = [await openApp(), await openApp({}, { largestRollupBytes: 200_000 })];
  const minuteRollups = async ({ store }) =>
    (await Promise.all(store.partitions.map((each) => each.readLatestTables().listRollups(60, [T0 / 60_000])))).flat()
      .length;
  for (const app of [usual, limited]) {
    await flood(app, ["hosts"]);
    await app.take(trace(charge([END + 50_000, END + 50_001], 200)));
    for (let cycle = 0; cycle < 5; cycle++) for (const each of app.accountants) await each.work(app.now * 1000);
  }
  expect(await minuteRollups(usual)).toBeGreaterThan(0);
  expect(await minuteRollups(limited)).toBe(0);
  expect(await readAnswers(limited)).toEqual(await readAnswers(usual));
});

test("sealing many layers and names a batch at a time changes no total, nor does a rebuild", {
  timeout: 180_000,
}, async () => {
  const app = await openApp({ retention: { spans: "1d" } }, { pass: 1024 });
  await flood(app, ["hosts", "names"], { calls: 14_000 });
  await app.take(trace(charge([0, 5], 500)));
  const before = await readAnswers(app);
  for (const hours of [1, 72]) await app.at(T0 + hours * 3_600_000).retain();
  expect(await storedSpans(app)).toBe(0);
  expect(await readAnswers(app)).toEqual(before);
  await app.rebuild();
  await app.settle();
  expect(await readAnswers(app)).toEqual(before);
});
