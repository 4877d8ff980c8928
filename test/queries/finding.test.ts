import { expect, test } from "vitest";
import { sum } from "../../lib/collections";
import { makeLayer } from "../../lib/ledger/facts/layer";
import { queryComparison } from "../../lib/queries/compare/compare";
import { queryBreakdown } from "../../lib/queries/core/breakdown";
import { querySummary } from "../../lib/queries/core/summary";
import { resolveView } from "../../lib/queries/core/window";
import { queryLayerDetail } from "../../lib/queries/layers/detail";
import { queryLayers } from "../../lib/queries/layers/layers";
import { exportOperations } from "../../lib/queries/operations/export";
import { queryOperations } from "../../lib/queries/operations/list";
import { scan } from "../../lib/queries/operations/scan";
import { search } from "../../lib/queries/operations/search";
import { findSpanPositions } from "../../lib/store/id-index/span-filters";
import { randomSpans } from "../support/incident";
import { Random } from "../support/random";
import { charge, checkout, deliver, handled, publish, query, T0, trace } from "../support/spans";
import { TestLedger } from "../support/test-ledger";

const PAYMENTS = makeLayer("shop", "payments");
const committed = { "attempt.effect": "committed" };
const named = (id, start, children, values) =>
  trace(checkout([start, start + 900], { "operation.id": id, ...values }, children));

const sample = () => [
  named("clean", 0, [charge([1, 9], 200, { "attempt.cost": 9, "cart.items": 31 })], { "order.number": 1001 }),
  named("twice", 1000, [
    charge([1001, 1100], "TimeoutError", {}, [handled([1002, 1500], 200, committed)]),
    charge([1200, 1210], 200, {}, [handled([1201, 1209], 200, committed)]),
  ]),
  named(
    "refused",
    2000,
    [charge([2001, 2002], 503, { "url.full": "http://payments/rare?x=1" }), query([3010, 3020], { $error: true })],
    { $error: true },
  ),
  named("=queued", 4000, [publish([4001, 4002], { "messaging.message.id": "m-9" }, [deliver([4300, 4400])])]),
];
const open = async (traces = sample()) =>
  (await TestLedger.open({ mapping: { "operation.key": ["order.number"] } })).take(...traces);
const collect = async (parts) => {
  const all = [];
  for await (const part of parts) all.push(part);
  return all;
};

test.each([
  [{ with: ["duplicateEffects"] }, {}, ["twice"]],
  [{ with: ["refusal"] }, {}, ["refused"]],
  [{ error: "TimeoutError" }, {}, ["twice"]],
  [{ attemptOutcome: "failed" }, {}, ["refused"]],
  [{ attemptOutcome: "failed" }, { layer: PAYMENTS }, []],
  [{ outcome: ["failed", "late"] }, {}, ["refused"]],
  [{ when: "active" }, { from: T0 + 3000, to: T0 + 4000 }, ["refused"]],
  [{}, { from: T0 + 3000, to: T0 + 4000 }, []],
  [{ sort: "cost", limit: 1 }, {}, ["clean"]],
  [{ sort: "waste", limit: 2 }, {}, ["twice", "refused"]],
  [{ sort: "oldest", limit: 2 }, {}, ["clean", "twice"]],
])("%j in %j lists %j", async (options, selection, ids) => {
  const { store, now } = await open();
  expect((await queryOperations(store, selection, options, now)).operations.map(({ id }) => id)).toEqual(ids);
});

test("every kind of id finds its operation", async () => {
  const traces = sample();
  const { store, rules, now } = await open(traces);
  const { traceId, spanId } = traces[1].at(-1).span;
  const found = async (text) => {
    const { as, operations: matches } = await search(store, rules, text, now);
    return [as, ...matches.map(({ id }) => id)];
  };
  expect(await found(" clean ")).toEqual(["operation id", "clean"]);
  expect(await found("1001")).toEqual(["message id or business key", "clean"]);
  expect(await found("m-9")).toEqual(["message id or business key", "=queued"]);
  for (const text of [traceId.toUpperCase(), `00-${traceId}-${spanId}-01`])
    expect(await found(text)).toEqual(["trace id", "twice"]);
  expect(await found(spanId)).toEqual(["span id", "twice"]);
  expect(await found("f".repeat(16))).toEqual([null]);
});

test("every span is found by its id, across filters, a restart and a rebuild, and most blocks are then not read", async () => {
  const ledger = await TestLedger.open();
  const all = Array.from({ length: 150 }, (_, at) =>
    trace(checkout([at, at + 9], { "operation.id": `order-${at}` }, [charge([at + 1, at + 8], 200)])),
  );
  const send = async (from, to) => {
    for (let at = from; at < to; at += 5) await ledger.send(all.slice(at, Math.min(to, at + 5)).flat());
  };
  await send(0, 50);
  await ledger.rebuild();
  // New blocks are now taken between old ones.
  for (let at = 50; at < 100; at += 5) {
    await send(at, at + 5);
    for (const accountant of ledger.accountants) await accountant.work(ledger.now * 1000);
  }
  await ledger.restart();
  await send(100, 150);
  await ledger.settle();
  const { store, rules, now } = ledger;
  for (const [at, spans] of all.entries()) {
    const { operations: found } = await search(store, rules, spans[at % spans.length].span.spanId, now);
    expect(found.map(({ id }) => id)).toEqual([`order-${at}`]);
  }
  const [{ journal, readLatestTables }] = store.partitions;
  const end = await journal.end();
  const ranges = await findSpanPositions(readLatestTables(), "none", end + 1);
  expect(sum(ranges.map(({ from, to }) => to - from))).toBeLessThan(0.6 * end);
});

test.each([
  ["/rare?x=1", {}, ["refused"]],
  ["cart.items=31", {}, ["clean"]],
  ["31", {}, ["clean"]],
  ["cart.items=3", {}, []],
  ["/rare", { to: T0 + 1000 }, []],
  ["/rare", { name: "other" }, []],
])("a scan for %j in %j finds %j", async (text, selection, ids) => {
  const { store, now } = await open();
  expect(
    (await collect(scan(store, selection, text, now))).flatMap((report) => report.operations.map(({ id }) => id)),
  ).toEqual(ids);
});

test("calls with a secret and an address are counted as they were sent, and the address still finds them", async () => {
  const call = (at, how, email) =>
    charge([at, at + 5], how, { "url.full": `http://app:fake/pw@payments/users/${email}`, "peer.service": undefined });
  const calls = [call(1, 503, "ann@example.com"), call(10, 200, "ann@example.com"), call(20, 200, "bo@example.com")];
  const { store, now } = await open([named("mailed", 0, calls)]);
  expect((await queryOperations(store, { layer: makeLayer("shop", "payments:80") }, {}, now)).operations).toMatchObject(
    [{ attempts: 3, steps: 2 }],
  );
  const found = async (text) => (await collect(scan(store, {}, text, now))).flatMap((report) => report.operations);
  expect([await found("bo@example.com"), await found("cy@example.com")]).toMatchObject([[{ id: "mailed" }], []]);
});

test("an export holds every page, and a formula stays text", async () => {
  const { store, now } = await open([
    ...sample(),
    ...Array.from({ length: 2100 }, (_, at) => named(`o${at}`, -1 - at, [])),
  ]);
  const text = async (format) => (await collect(exportOperations(store, {}, {}, format, now))).join("");
  expect(new Set(JSON.parse(await text("json")).map(({ id }) => id)).size).toBe(2104);
  expect((await text("csv")).split("\n")[1]).toMatch(/^'=queued,.*,2026-06-01T00:00:04.000Z,/);
});

test("a layer knows its own retries from inherited ones, and where its time goes", async () => {
  const attempt = (start, how) =>
    charge([start, start + 100], how, {}, [
      handled([start + 5, start + 95], how, { "attempt.queued_ms": 20, "queue.depth": 4 }, [
        query([start + 40, start + 70]),
      ]),
    ]);
  const { store, now } = await open([named("a", 0, [attempt(0, 500), attempt(300, 200)])]);
  expect((await queryLayers(store, {})).layers).toMatchObject([
    { to: "postgresql", attempts: 2, steps: 1, retries: 0 },
    { to: "payments", attempts: 2, steps: 1, retries: 1, wastedMs: 90, errors: [{ name: "500", count: 1 }] },
  ]);
  const detail = await queryLayerDetail(
    store,
    await resolveView(store, new URLSearchParams({ from: T0, to: T0 + 1000, layer: "shop>payments" }), now),
  );
  expect(detail).toMatchObject({
    placesMs: { admission: 20, waiting: 40, executing: 80, inDependency: 60 },
    timeline: { values: { queueDepth: [4] } },
  });
  expect(
    detail.tries.map(({ succeeded, backoffMs }) => [succeeded, backoffMs.p50 && Math.round(backoffMs.p50 / 20)]),
  ).toEqual([
    [0, null],
    [1, 10],
  ]);
});

test("a filter by layer gives the same from rollups as from reading every operation", async () => {
  const { store } = await open([randomSpans(new Random(1), 150, 5000)]);
  const { demand, attempts, steps, workMs, outcomes } = await querySummary(store, { layer: PAYMENTS });
  const { other } = await queryBreakdown(store, { layer: PAYMENTS }, "name", 0);
  expect(demand).toBeGreaterThan(10);
  expect(other).toMatchObject({ demand, attempts, steps, workMs, useful: outcomes.useful });
});

test("a comparison warns of unlike demand or mix, and of too little data", async () => {
  const minute = (at, count, name) =>
    Array.from({ length: count }, (_, n) =>
      named(`${at}-${n}`, 60_000 * (at + n / count), [], { "operation.name": name }),
    );
  const { store } = await open([
    ...minute(0, 120, "pay"),
    ...minute(1, 120, "pay"),
    ...minute(2, 240, "pay"),
    ...minute(3, 120, "quote"),
    ...minute(4, 5, "pay"),
  ]);
  const window = (at) => ({ from: T0 + 60_000 * at, to: T0 + 60_000 * (at + 1) });
  const warnings = async (at) => (await queryComparison(store, window(0), window(at))).warnings;
  expect(await warnings(1)).toEqual([]);
  expect(await warnings(2)).toEqual([expect.stringContaining("A ran under 2/s of demand and B under 4/s")]);
  expect(await warnings(3)).toEqual([expect.stringContaining("100% of demand has another name")]);
  expect(await warnings(4)).toEqual(["B has only 5 operations, too few to compare."]);
});
