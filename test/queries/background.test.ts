import { expect, test } from "vitest";
import { queryBreakdown } from "../../lib/queries/core/breakdown";
import { queryExtent } from "../../lib/queries/core/extent";
import { querySummary } from "../../lib/queries/core/summary";
import { queryOperation } from "../../lib/queries/operations/detail";
import { queryOperations } from "../../lib/queries/operations/list";
import { search } from "../../lib/queries/operations/search";
import { ending, handled, query, server, T0, trace } from "../support/spans";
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
