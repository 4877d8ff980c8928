import { expect, test } from "vitest";
import { configSchema } from "../../lib/config/schema";
import { queryCoverage } from "../../lib/queries/coverage/coverage";
import { charge, checkout, handled, T0, trace } from "../support/spans";
import { TestLedger } from "../support/test-ledger";

const readCoverage = async (ledger, config) => queryCoverage(ledger.store, configSchema.parse(config), {});

test("each service's spans and shares are counted", async () => {
  const tagged = trace(
    checkout([0, 50], { "operation.deadline": T0 + 99 }, [charge([10, 20], 200, {}, [handled([1, 9], 200)])]),
  );
  const ledger = await (await TestLedger.open()).take(
    tagged,
    trace(charge([0, 5], 200)),
    trace(handled([0, 5], 200, { $id: "ab" })),
  );
  await ledger.take(tagged.slice(0, 1));
  await ledger.restart();
  expect((await readCoverage(ledger, { sources: { services: { payments: "complete" } } })).services).toMatchObject([
    {
      service: "shop",
      completeness: "unknown",
      received: 4,
      resent: 1,
      late: 4,
      refused: 0,
      taggedShare: 0.5,
      deadlineShare: 0.5,
      bothSidesShare: 0.5,
      skewed: 1,
    },
    { service: "payments", completeness: "complete", received: 1, resent: 0, refused: 1, taggedShare: 1 },
  ]);
});

test("what a sampler reports on the spans overrides the configuration", async () => {
  const ledger = await (await TestLedger.open()).take(trace(charge([0, 5], 200, { $state: "ot=th:c" })));
  expect(await readCoverage(ledger, { sources: { default: "complete" } })).toMatchObject({
    advice: "stopSampling",
    services: [{ completeness: "sampled", keptShare: 0.25 }],
  });
});

test("an attribute that comes again only after a failure is proposed as the id, and a customer's or a request's is not", async () => {
  const request = (n, at, how) =>
    trace(
      handled([at, at + 5], how, {
        "shop.basket": `b${n}`,
        "product.id": `p${n % 8}`,
        "http.request.header.x-request-id": [`r${at}`],
        "cart.weight": at,
      }),
    );
  const traces = Array.from({ length: 40 }, (_, n) =>
    n % 5 ? [request(n, 100 * n, 200)] : [request(n, 100 * n, 503), request(n, 100 * n + 50, 200)],
  );
  const ledger = await (await TestLedger.open()).take(...traces.flat());
  expect(await readCoverage(ledger)).toMatchObject({
    advice: "mapId",
    proposals: [{ key: "shop.basket", joins: 8, traceShare: 1, services: ["payments"] }],
  });

  await ledger.restart({ mapping: { "operation.id": ["shop.basket"] } });
  await ledger.settle();
  expect(await readCoverage(ledger)).toMatchObject({
    advice: "stateDeadlines",
    proposals: [],
    services: [{ operations: 40 }],
  });
});

test("an id that separate successful requests share is named, and one that is only retried is not", async () => {
  const requests = (id, count, how) =>
    Array.from({ length: count }, (_, at) =>
      trace(
        handled([100 * at, 100 * at + 9], how(at), { "operation.id": id }, [charge([100 * at + 1, 100 * at + 8], 200)]),
      ),
    );
  const ledger = await (await TestLedger.open()).take(
    ...requests("user-7", 30, () => 200),
    ...requests("order-1", 40, (at) => (at < 39 ? 500 : 200)),
    ...requests("undefined", 50, () => 200),
  );
  expect(await readCoverage(ledger, {})).toMatchObject({
    advice: "stopReusingIds",
    reusedIds: [{ id: "user-7", name: "POST /charge", traces: 30, attempts: 60 }],
  });
});
