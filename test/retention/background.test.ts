import { expect, test } from "vitest";
import { querySummary } from "../../lib/queries/core/summary";
import { queryOperations } from "../../lib/queries/operations/list";
import { queryBackground } from "../../lib/queries/overview/background";
import { DAY, MINUTE, orderAt, RetentionTestApp, storedSpans, withFakedDate } from "../support/retained";
import { ending, query, server, T0, trace } from "../support/spans";

withFakedDate();

test("sealing keeps the totals and the names of background work, and removes its runs", async () => {
  const ledger = await RetentionTestApp.open({ retention: { spans: "5d" } });
  const $resource = { "deployment.environment.name": "staging" };
  const stream = { "http.request.method": "GET", "http.route": "/events", "url.path": "/events", ...ending(200) };
  await ledger.retain();
  await ledger
    .at(T0 + 10 * MINUTE)
    .take(
      orderAt("order-1", 0),
      trace(server("GET /events", [0, 9 * MINUTE], stream)),
      ...Array.from({ length: 60 }, (_, n) => trace(query([5000 * n, 5000 * n + 5], { $error: n < 7, $resource }))),
    );
  const readTotals = () =>
    Promise.all([{}, { environment: "staging" }].map((selection) => queryBackground(ledger.store, selection)));
  const before = await readTotals();
  expect(before).toMatchObject([{ runs: 61, failures: 7 }, { runs: 60 }]);

  await ledger.at(T0 + 6 * DAY).retain();
  await ledger.rebuild();
  await ledger.settle();
  expect(await storedSpans(ledger)).toBe(0);
  expect((await queryOperations(ledger.store, {}, { background: "all" }, ledger.now)).operations).toEqual([]);
  expect(await readTotals()).toEqual(before);
  expect((await querySummary(ledger.store, {})).demand).toBe(1);
});
