import { describe, expect, test } from "vitest";
import { account, accounts } from "../support/ledger";
import {
  charge,
  checkout,
  client,
  deliver,
  handled,
  internal,
  publish,
  query,
  server,
  T0,
  trace,
} from "../support/spans";

const ids = (traces, options) => accounts(traces, options).map(({ id }) => id);
const inEnvironment = (name) => ({ $resource: { "deployment.environment.name": name } });

describe("tagged operations", () => {
  test("42 and '42' are one operation, across traces", () => {
    const operation = account([
      trace(checkout([0, 5], { "operation.id": 42, $error: true })),
      trace(checkout([10, 15], { "operation.id": "42" })),
    ]);
    expect(operation).toMatchObject({ id: "42", identity: "explicit", attempts: 2, steps: 1, outcome: "useful" });
  });

  test("a scope or an environment keeps equal ids apart", () => {
    const others = [
      {},
      { "operation.scope": "eu" },
      inEnvironment("staging"),
      { $resource: { "deployment.environment": "qa" } },
    ];
    const found = accounts(others.map((values, at) => trace(checkout([at, 5], values))));
    expect(found.map(({ scope, environment }) => [scope, environment])).toEqual([
      [null, null],
      ["eu", null],
      [null, "staging"],
      [null, "qa"],
    ]);
  });

  test("a span with no environment takes its trace's", () => {
    const operation = account([
      trace(checkout([0, 9], {}, [charge([1, 8], 200, {}, [handled([2, 7], 200, inEnvironment("prod"))])])),
    ]);
    expect(operation).toMatchObject({ environment: "prod", attempts: 1 });
  });

  test("a span belongs to the nearest id above it", () => {
    const inner = checkout([5, 9], { "operation.id": "inner" }, [query([6, 7]), query([7, 8])]);
    expect(accounts([trace(checkout([0, 10], {}, [query([1, 2]), inner]))])).toMatchObject([
      { id: "order-1", attempts: 1 },
      { id: "inner", attempts: 2 },
    ]);
  });

  test("the caller of a tagged server belongs with it, and the rest of the trace is context", () => {
    const tagged = handled([2, 7], 200, { "operation.id": "pay-1" });
    const operation = account([
      trace(server("GET /", [0, 20], {}, [charge([1, 8], 200, {}, [tagged]), query([10, 12])])),
    ]);
    expect(operation.layers).toEqual({ "shop > payments": 1 });
  });

  test("each dimension comes from the earliest span that has it", () => {
    const children = [
      query([1, 2], { "operation.tenant": "acme" }),
      query([3, 4], { "operation.tenant": "globex", "operation.class": "batch" }),
    ];
    expect(account([trace(checkout([0, 5], {}, children))])).toMatchObject({
      name: "checkout",
      tenant: "acme",
      class: "batch",
    });
  });

  test("two fingerprints under one id are a conflict, and a repeated fingerprint is not", () => {
    const sent = (...prints) =>
      account(prints.map((print, at) => trace(checkout([at, 5], { "operation.fingerprint": print }))));
    expect(sent("a", undefined, "a").conflicts).toBe(0);
    expect(sent(undefined, "a", "b").conflicts).toBe(1);
  });

  test("any name can be mapped to the user's own attribute or header", () => {
    const mapping = { "operation.id": ["http.request.header.x-order"], "operation.name": ["app.flow"] };
    const spans = trace(handled([0, 5], 200, { "http.request.header.x-order": ["A-7"], "app.flow": "refund" }));
    expect(account([spans], { mapping })).toMatchObject({ id: "A-7", name: "refund", identity: "explicit" });
  });

  test("an empty id is ignored", () => {
    expect(account([trace(handled([0, 5], 200, { "operation.id": "" }))]).identity).toBe("inferred");
  });
});

describe("untagged traces", () => {
  test("a trace is one operation, named after its entry", () => {
    const spans = trace(handled([0, 9], 200, {}, [query([1, 2])]));
    expect(account([spans])).toMatchObject({
      id: spans[0].span.traceId,
      identity: "inferred",
      name: "POST /charge",
      attempts: 2,
    });
  });

  test("a message is one operation across its producer and its deliveries in any trace", () => {
    const id = { "messaging.message.id": "m1" };
    const operation = account([
      trace(internal("main", [0, 9], {}, [publish([1, 2], id)])),
      trace(deliver([10, 12], { ...id, $error: true })),
      trace(deliver([20, 22], id)),
    ]);
    expect(operation).toMatchObject({ id: "m1", scope: "orders", attempts: 3, steps: 2, outcome: "useful" });
  });

  test("a batch is one delivery of each message that it links, and its own calls count once", () => {
    const $links = [{ "messaging.message.id": "m1" }, { "messaging.message.id": "m2" }];
    expect(accounts([trace(deliver([0, 9], { $links }, [query([1, 2])]))])).toMatchObject([
      { id: "m1", attempts: 2 },
      { id: "m2", attempts: 1 },
    ]);
  });

  test("a producer with no message id belongs with its consumer, else with its parent", () => {
    const consumed = publish([1, 2], {}, [deliver([3, 4], { "messaging.message.id": "m1" })]);
    expect(accounts([trace(handled([0, 9], 200, {}, [consumed, publish([5, 6])]))])).toMatchObject([
      { attempts: 2, outcome: "useful" },
      { id: "m1", attempts: 2 },
    ]);
  });

  test("a send to a dead-letter destination starts no operation, and fails its delivery", () => {
    const park = publish([1, 2], { "messaging.destination.name": "orders.DLT", "messaging.message.id": "m2" });
    expect(account([trace(deliver([0, 5], { "messaging.message.id": "m1" }, [park]))])).toMatchObject({
      id: "m1",
      outcome: "failed",
    });
  });

  test("a destination that merely contains the letters dlt is not a dead-letter destination", () => {
    const sent = publish([1, 2], { "messaging.destination.name": "handlt", "messaging.message.id": "m2" });
    expect(ids([trace(deliver([0, 5], { "messaging.message.id": "m1" }, [sent]))])).toEqual(["m1", "m2"]);
  });

  test("an Idempotency-Key is one operation for each callee and tenant", () => {
    const sent = (at, how, values) =>
      trace(charge([at, at + 1], how, { "http.request.header.idempotency-key": ["k"], ...values }));
    const found = accounts([
      sent(0, 503),
      sent(10, 200),
      sent(20, 200, { "peer.service": "tax" }),
      sent(30, 200, { "operation.tenant": "acme" }),
    ]);
    expect(found.map(({ id, attempts, steps }) => [id, attempts, steps])).toEqual([
      ["k", 2, 1],
      ["k", 1, 1],
      ["k", 1, 1],
    ]);
  });

  test("a trace with no attempt is context", () => {
    const poll = client(
      "receive",
      [0, 5],
      { "messaging.operation.type": "receive", "messaging.batch.message_count": 0 },
      [query([1, 2])],
    );
    expect(ids([trace(poll)])).toEqual([]);
  });
});

describe("malformed traces", () => {
  test("spans that are each other's parents are still counted", () => {
    const [a, b] = ["00000000000000aa", "00000000000000bb"];
    expect(
      account([trace(handled([0, 5], 200, { $id: a, $parent: b }), query([1, 2], { $id: b, $parent: a }))]).attempts,
    ).toBe(2);
  });

  test("a chain of 30,000 spans does not overflow the stack", () => {
    let node = query([0, 1]);
    for (let depth = 0; depth < 30_000; depth++) node = (depth % 2 ? handled : charge)([0, 1], 200, {}, [node]);
    expect(account([trace(node)]).outcome).toBe("useful");
  });

  test("of differing copies of a span, the latest-ending wins in either order", () => {
    const copy = (end, how) => trace(handled([0, end], how, { $trace: "7".repeat(32), $id: "7".repeat(16) }));
    expect(account([copy(5, 500), copy(9, 200)])).toMatchObject({ attempts: 1, outcome: "useful" });
    expect(account([copy(9, 200), copy(5, 500)])).toMatchObject({ attempts: 1, outcome: "useful" });
    expect(account([copy(5, 500), copy(5, 200)]).outcome).toBe(account([copy(5, 200), copy(5, 500)]).outcome);
  });
});

describe("deadlines", () => {
  const by = (ms) => ({ "operation.deadline": T0 + ms });

  test.each([T0 + 50, String(T0 + 50), "2026-06-01T00:00:00.050Z", "2026-06-01T02:00:00.05+02:00"])(
    "%s is read",
    (deadline) => {
      expect(account([trace(checkout([0, 80], { "operation.deadline": deadline }))])).toMatchObject({
        outcome: "late",
        afterDeadlineMs: 30,
      });
    },
  );

  test.each([0, "soon", "2026-02-31T00:00:00Z", "2026-05-01T00:00:00"])("%s is not read as a deadline", (deadline) => {
    expect(account([trace(checkout([0, 80], { "operation.deadline": deadline }))]).outcome).toBe("useful");
  });

  test("a span takes the nearest deadline, or else the latest that the operation states", () => {
    const operation = account([
      trace(checkout([0, 100], {}, [query([0, 30], by(10)), query([0, 40], by(90)), query([50, 95])])),
    ]);
    expect(operation).toMatchObject({ outcome: "late", afterDeadlineMs: 20 + 0 + 5 });
  });

  test("background work is held only to deadlines stated there", () => {
    const background = (values) =>
      account([
        trace(
          handled([0, 10], 200, { "operation.id": "a", ...by(20) }, [
            publish([1, 2], {}, [deliver([100, 200], values)]),
          ]),
        ),
      ]);
    expect(background({})).toMatchObject({ outcome: "useful", afterDeadlineMs: 0 });
    expect(background(by(150))).toMatchObject({ outcome: "useful", afterDeadlineMs: 50 });
  });
});
