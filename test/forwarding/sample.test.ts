import { expect, test } from "vitest";
import { groupBy, sum } from "../../lib/collections";
import { rankTrace, withThreshold } from "../../lib/forwarding/threshold";
import { parseSamplingWeight } from "../../lib/ledger/facts/span-hints";
import { openForwarding, traceIdWithRank } from "../support/forwarding";
import { Random } from "../support/random";
import { MINUTE, orderAt, withFakedDate } from "../support/retained";
import { charge, checkout, deliver, publish, server, T0, trace } from "../support/spans";

withFakedDate();
let traces = 0;
const ranked = (rank) => ({ $trace: traceIdWithRank(++traces, rank) });
const order = (id, at, how = 200, rank = 0.9) => orderAt(id, at, how, ranked(rank));
const listIds = ({ spans }) => spans.flatMap(({ attributes }) => attributes["operation.id"] ?? []).sort();
const listSpanIds = (spans) => spans.map((each) => (each.span ?? each).spanId).sort();
const TENTH = { sample: { rest: "10%" } };

test("operations that matter are sent with threshold 0, and a share of the rest with its own threshold", async () => {
  const { backend, pass } = await openForwarding({ ...TENTH, pricePerMillionSpans: 2_000_000 });
  const retried = trace(
    checkout([0, 20], { "operation.id": "retried", ...ranked(0.9) }, [charge([1, 5], 503), charge([8, 12], 200)]),
  );
  const state = await pass(
    order("failed", 0, 500),
    retried,
    order("kept", 0, 200, 0.09),
    order("dropped", 0, 200, 0.11),
  );
  const states = backend.spans.flatMap(({ attributes, traceState }) =>
    attributes["operation.id"] ? [[attributes["operation.id"], traceState]] : [],
  );
  expect(Object.fromEntries(states)).toEqual({ failed: "ot=th:0", retried: "ot=th:0", kept: "ot=th:e666" });
  expect(state).toMatchObject({ counts: { received: 9, sent: 7 }, saved: { spans: 2, money: 4 } });
});

test("nothing is judged before the wait has passed, or before it is counted, and that is no lag", async () => {
  const { app, backend, run } = await openForwarding(TENTH);
  await app.take(order("first", 0, 500));
  app.at(T0 + 29_000);
  expect(await run()).toMatchObject({ lagMs: 0, counts: { received: 0 } });
  await app.send(order("second", 0, 500));
  app.at(T0 + MINUTE);
  await run();
  expect(listIds(backend)).not.toContain("second");
  await app.settle();
  await run();
  expect(listIds(backend)).toEqual(["first", "second"]);
});

test("when a late trace turns an operation bad, its earlier traces are sent then, once", async () => {
  const { app, backend, pass } = await openForwarding(TENTH);
  const link = { $trace: traceIdWithRank(++traces, 0.9), $id: "00000000000000aa" };
  const request = trace(server("POST /orders", [0, 9], { $trace: link.$trace }, [publish([1, 2], { $id: link.$id })]));
  await pass(request);
  expect(backend.spans).toEqual([]);
  const deliveries = [5, 10].map((minute) =>
    trace(deliver([minute * MINUTE, minute * MINUTE + 9], { ...ranked(0.9), $links: [link], $error: "no stock" })),
  );
  app.at(T0 + 5 * MINUTE);
  await pass(deliveries[0]);
  expect(listSpanIds(backend.spans)).toEqual(listSpanIds([request, deliveries[0]].flat()));
  app.at(T0 + 10 * MINUTE);
  expect(await pass(deliveries[1])).toMatchObject({ counts: { received: 4, sent: 4 }, saved: { spans: 0 } });
  expect(listSpanIds(backend.spans)).toEqual(listSpanIds([request, ...deliveries].flat()));
});

test("an operation is slow only beside others of its own name", async () => {
  const { backend, pass } = await openForwarding(TENTH);
  const timed = (name, id, ms) => trace(server(name, [0, ms], { "operation.id": id, ...ranked(0.9) }));
  const usual = Array.from({ length: 100 }, (_, at) => [
    timed("GET /cart", `cart-${at}`, 20 + (at % 10)),
    timed("GET /report", `report-${at}`, 2000 + 5 * at),
  ]);
  await pass(...usual.flat(), timed("GET /cart", "slow", 500), timed("GET /cart", "a little slow", 40));
  expect(listIds(backend)).toEqual(["slow"]);
});

test("the cap leaves out whole operations, says so, and writes thresholds by which the counts still scale", async () => {
  const { app, backend, createForwarder, run } = await openForwarding({
    sample: { rest: "10%", maxSpansPerSecond: 100 },
  });
  const random = new Random(1);
  const rank = () => (1 + random.below(1e6)) / (1e6 + 2);
  for (let second = 0; second < 4; second++)
    await app
      .at(T0 + 1000 * second)
      .take(
        ...Array.from({ length: 400 }, (_, at) => [
          order(`bad-${second}-${at}`, 1000 * second, 503, rank()),
          order(`bad-${second}-${at}`, 1000 * second + 100, 503, rank()),
          order(`good-${second}-${at}`, 1000 * second, 200, rank()),
        ]).flat(),
      );
  app.at(T0 + MINUTE);
  const { counts, cappedAt } = await run(createForwarder());
  expect(counts.sent).toBeLessThanOrEqual(1000);
  expect(counts.sent).toBeGreaterThan(600);
  expect([counts.capped > 5400, cappedAt]).toEqual([true, app.now]);
  const roots = backend.spans.filter(({ parentSpanId }) => !parentSpanId);
  const [bad, good] = ["bad", "good"].map((kind) =>
    roots.filter(({ attributes }) => attributes["operation.id"].startsWith(kind)),
  );
  expect(
    new Set(Array.from(groupBy(bad, ({ attributes }) => attributes["operation.id"]).values(), ({ length }) => length)),
  ).toEqual(new Set([2]));
  const scale = (spans) => sum(spans.map(({ traceState }) => parseSamplingWeight(traceState)));
  expect(Math.abs(scale(bad) / 3200 - 1)).toBeLessThan(0.2);
  expect(Math.abs(scale(good) / 1600 - 1)).toBeLessThan(0.4);
});

test.each([1, 2, 3])(
  "in any order of arrival, each bad operation arrives whole and no span twice: seed %i",
  async (seed) => {
    const { app, backend, run } = await openForwarding({ sample: { rest: "25%" } });
    const random = new Random(seed);
    const operations = Array.from({ length: 150 }, (_, at) => {
      const endings = random.pick([[200], [200], [500], [503, 200], [200, 200], [503, 503, 500]]);
      const spans = endings.flatMap((how, tried) =>
        order(`order-${at}`, 100 * tried, how, (1 + random.below(98)) / 100),
      );
      return { isBad: endings.length > 1 || endings[0] !== 200, spans };
    });
    const all = operations.flatMap(({ spans }) => spans);
    for (const own of groupBy(all, () => random.below(8)).values()) {
      await app.take(own);
      app.at(app.now + random.pick([1000, 20_000, 5 * MINUTE]));
      await run();
    }
    app.at(app.now + MINUTE);
    expect(await run()).toMatchObject({ waiting: 0, counts: { received: all.length, sent: backend.spans.length } });
    const sent = new Set(listSpanIds(backend.spans));
    expect(sent.size).toBe(backend.spans.length);
    const shareSent = ({ spans }) => listSpanIds(spans).filter((id) => sent.has(id)).length / spans.length;
    expect(new Set(operations.filter(({ isBad }) => isBad).map(shareSent))).toEqual(new Set([1]));
    expect(new Set(operations.filter(({ isBad }) => !isBad).map(shareSent))).toEqual(new Set([0, 1]));
  },
);

test.each([
  ["", 1, "ot=th:0"],
  ["", 0.25, "ot=th:c"],
  ["", 0.001, "ot=th:ffbe77"],
  ["vendor=a, ot=th:8;rv:ffffffffffffff,other=b", 0.5, "ot=th:c;rv:ffffffffffffff,vendor=a,other=b"],
  ["ot=p:2;r:5", 1, "ot=th:c;r:5"],
])("the trace state %j at a share of %d becomes %j", (before, share, after) => {
  expect(withThreshold(before, share)).toBe(after);
});

test("a rank uses stated randomness, and allows for what an earlier sampler dropped", () => {
  const id = traceIdWithRank(1, 0.125);
  expect([rankTrace(id, ""), rankTrace(id, "ot=th:c"), rankTrace(id, "ot=rv:c0000000000000")]).toEqual([
    0.125, 0.5, 0.25,
  ]);
});
