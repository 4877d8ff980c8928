import { expect, inject, test } from "vitest";
import { Metrics } from "../../lib/metrics/metrics";
import { querySeries } from "../../lib/queries/core/series";
import { queryOperation } from "../../lib/queries/operations/detail";
import { queryOperations } from "../../lib/queries/operations/list";
import { fixtureAnswers, fixtureFile, unpackFixture } from "../support/fixtures";
import { scratchDirectory } from "../support/product";
import { RetentionTestApp } from "../support/retained";
import { charge, checkout, client, ending, handled, query, server, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";

const request = (times, status, calls) =>
  trace(server("POST /pay", times, { "http.request.method": "POST", ...ending(status) }, calls));

async function readOnlyOperation({ store, rules, now }, sign) {
  const { operations } = await queryOperations(store, {}, { with: [sign] }, now);
  expect(operations).toHaveLength(1);
  return queryOperation(store, rules, { id: operations[0].id }, now);
}

test("a series counts a retry, and the call that is made again beneath it, as extra when they happen", async () => {
  const attempt = (at, status) =>
    charge([at, at + 9], status, {}, [handled([at, at + 9], status, {}, [query([at + 1, at + 2])])]);
  const app = await (await TestApp.open()).take(trace(checkout([0, 1600], {}, [attempt(1, 500), attempt(1500, 200)])));
  expect((await querySeries(app.store, {}, 1000)).points).toMatchObject([
    { attempts: 2, steps: 2, extraAttempts: 0 },
    { attempts: 2, steps: 0, extraAttempts: 2 },
  ]);
});

test("totals that an earlier release sealed do not say which attempts were extra", async () => {
  const format = inject("postgres") ? "format-7-sealed-postgres" : "format-7-sealed";
  const dump = inject("postgres") && fixtureFile(format, "dump.sql.gz").toString();
  const app = await RetentionTestApp.open({}, { directory: unpackFixture(format, scratchDirectory()), dump });
  app.now = fixtureAnswers(format).now;
  await app.settle();
  for (const stepMs of [60_000, 86_400_000]) {
    const [first] = (await querySeries(app.store, {}, stepMs)).points;
    expect(first).toMatchObject({ steps: null, extraAttempts: null });
    expect(first.attempts).toBeGreaterThan(0);
  }
});

test("a 4xx answer is explained, and is counted in the metrics", async () => {
  const app = await (await TestApp.open()).take(request([0, 5], 401), request([10, 15], 200));
  expect((await readOnlyOperation(app, "clientError")).operation.explanation).toMatch(/answered with 401 .* useful/);
  expect(await new Metrics(T0).scrape(app, app.now)).toContain('goodput_client_errors_total{name="POST /pay"} 1');
});

// POST /pay  |------------ 200 ------------|
// connect     |---------|
// INSERT                |------------------------ error --|
test("a hang-up and a wait for a connection are explained", async () => {
  const connect = client("pg-pool.connect", [1, 1201], { "db.system.name": "postgresql" });
  const app = await (await TestApp.open()).take(
    request([0, 2000], 200, [connect, query([1201, 3000], { $error: true })]),
  );
  const { operation, attempts } = await readOnlyOperation(app, "hangUp");
  expect(operation.explanation).toMatch(/^Its caller hung up after 2\ss.* waited 1.2\ss for a connection\.$/);
  expect(attempts).toMatchObject([{ waitedFor: null }, { waitedFor: "connection", waitedMs: 1200 }]);
  expect(await new Metrics(T0).scrape(app, app.now)).toContain("goodput_hang_ups_total 1");
});
