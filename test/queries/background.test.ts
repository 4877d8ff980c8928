import { expect, test } from "vitest";
import { queryBreakdown } from "../../lib/queries/core/breakdown";
import { queryExtent } from "../../lib/queries/core/extent";
import { querySummary } from "../../lib/queries/core/summary";
import { resolveView } from "../../lib/queries/core/window";
import { queryOperation } from "../../lib/queries/operations/detail";
import { queryOperations } from "../../lib/queries/operations/list";
import { search } from "../../lib/queries/operations/search";
import { queryBackground } from "../../lib/queries/overview/background";
import { describeBackground } from "../../lib/report/background";
import { checkout, ending, handled, query, server, T0, trace } from "../support/spans";
import { TestLedger } from "../support/test-ledger";

const probe = (at, how = 200, values = {}) =>
  trace(
    server("GET /healthz", [at, at + 2], {
      "http.request.method": "GET",
      "http.route": "/healthz",
      "url.path": "/healthz",
      ...ending(how),
      ...values,
    }),
  );
const staging = { $service: "cart", $resource: { "deployment.environment.name": "staging" } };

/** Two requests, among 40 probes of which 4 fail, 3 more probes in staging, and 20 statements of a poller. */
const buildTraffic = () => [
  trace(handled([5000, 5010], 200)),
  trace(handled([6000, 6010], 500)),
  ...Array.from({ length: 40 }, (_, n) => probe(250 * n, n % 10 ? 200 : 503)),
  ...Array.from({ length: 3 }, (_, n) => probe(1000 * n, 200, staging)),
  ...Array.from({ length: 20 }, (_, n) => trace(query([500 * n, 500 * n + 5]))),
];

test("background work is not demand in any list, total, filter value or extent", async () => {
  const { store, now } = await (await TestLedger.open()).take(...buildTraffic());
  const listNames = async (options) =>
    (await queryOperations(store, {}, options, now)).operations.map(({ name }) => name);
  expect(await listNames({})).toEqual(["POST /charge", "POST /charge"]);
  expect(await listNames({ outcome: ["failed"], when: "active", sort: "work" })).toEqual(["POST /charge"]);
  expect(await querySummary(store, {})).toMatchObject({ demand: 2, attempts: 2, workMs: 20 });
  expect(await queryBreakdown(store, {}, "name")).toMatchObject({ values: [{ value: "POST /charge" }], other: null });
  expect(await queryBreakdown(store, {}, "environment")).toMatchObject({
    values: [{ value: null, demand: 2 }],
    other: null,
  });
  expect(await queryExtent(store, {})).toEqual({ from: T0 + 5000, to: T0 + 7000 });
});

test("runs are listed by kind, service, name and outcome", async () => {
  const { store, now } = await (await TestLedger.open()).take(...buildTraffic());
  const count = async (options, selection = {}) =>
    (await queryOperations(store, selection, { limit: 100, ...options }, now)).operations.length;
  expect(await count({ background: "all" })).toBe(63);
  expect(await count({ background: "database" })).toBe(20);
  expect(await count({ background: "probe", outcome: ["failed"] })).toBe(4);
  expect(await count({ background: "probe", service: "cart" }, { name: "GET /healthz" })).toBe(3);
  await expect(count({ service: "cart" })).rejects.toThrow("add background=all");
});

test("a run is found by its trace id, and says what it is", async () => {
  const spans = probe(0, 503);
  const { store, rules, now } = await (await TestLedger.open()).take(spans);
  const id = spans[0].span.traceId;
  expect((await search(store, rules, id, now)).operations).toMatchObject([{ background: "probe", outcome: "failed" }]);
  expect((await queryOperation(store, rules, { id }, now)).operation.explanation).toMatch(
    /^This is background work, and is not counted as demand\. It is a probe.* It failed/,
  );
});

test("runs, failures, attempts and work add up by kind and by source, with failures first", async () => {
  const { store } = await (await TestLedger.open()).take(...buildTraffic());
  const background = await queryBackground(store, {}, { limit: 2 });
  expect(background).toEqual({
    ...{ runs: 63, failures: 4, attempts: 63, workMs: 178 },
    kinds: [
      { kind: "probe", runs: 43, failures: 4, attempts: 43, workMs: 78 },
      { kind: "database", runs: 20, failures: 0, attempts: 20, workMs: 100 },
    ],
    sources: [
      { kind: "probe", service: "shop", name: "GET /healthz", runs: 40, failures: 4, attempts: 40, workMs: 72 },
      { kind: "database", service: "shop", name: "INSERT", runs: 20, failures: 0, attempts: 20, workMs: 100 },
    ],
    other: { sources: 1, runs: 3, failures: 0, attempts: 3, workMs: 6 },
  });
  expect(describeBackground(background)).toBe(
    "Not counted as demand: 43 probes and 20 database calls outside any request. Of these, 4 probes failed.",
  );
  expect((await queryBackground(store, { environment: "staging" })).runs).toBe(3);
  expect((await queryBackground(store, {}, { background: "probe", service: "shop" })).runs).toBe(40);
  expect((await queryBackground(store, { from: T0 + 5000 })).runs).toBe(30);
});

test("a call stops being background work when its tagged trace arrives", async () => {
  const $trace = "ab".repeat(16);
  const ledger = await (await TestLedger.open()).take(trace(query([0, 5], { $trace })));
  expect((await queryBackground(ledger.store, {})).runs).toBe(1);
  await ledger.take(trace(checkout([0, 9], { $trace })));
  expect((await queryBackground(ledger.store, {})).runs).toBe(0);
  expect((await queryOperations(ledger.store, {}, { background: "all" }, ledger.now)).operations).toEqual([]);
});

test("a store with only background work says so, in a window that holds that work", async () => {
  const { store } = await (await TestLedger.open()).take(probe(0), probe(9000));
  const { window, selection } = await resolveView(store, new URLSearchParams(), T0 + 86_400_000);
  expect(window).toMatchObject({ data: null, hasOnlyBackground: true });
  expect((await queryBackground(store, selection)).runs).toBe(2);
});
