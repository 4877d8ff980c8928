import { describe, expect, test } from "vitest";
import { account } from "../support/ledger";
import { charge, checkout, client, deliver, handled, internal, publish, query, trace } from "../support/spans";

const under = (...children) => account([trace(checkout([0, 1000], {}, children))]);
const numbered = (number, times, values, children) =>
  internal("try", times, { "attempt.number": number, ...values }, children);

describe("spans of one attempt count once", () => {
  test("a call and its receiving side", () => {
    expect(under(charge([0, 10], 200, {}, [handled([1, 9], 200)]))).toMatchObject({ attempts: 1, workMs: 8 });
  });

  test("several servers under one call are retries by something in between", () => {
    const operation = under(
      charge([0, 30], 200, {}, [handled([1, 5], 503), handled([10, 15], 500), handled([20, 29], 200)]),
    );
    expect(operation).toMatchObject({
      steps: 1,
      layers: { "shop > payments": 3 },
      attemptOutcomes: { rejected: 1, failed: 1, succeeded: 1 },
    });
  });

  test("a server that shares its caller's id is its child, and the parent of that id's children", () => {
    const $id = "5".repeat(16);
    const operation = account([trace(charge([0, 10], 503, { $id }), handled([1, 9], 503, { $id }, [query([2, 3])]))]);
    expect(operation).toMatchObject({ tries: ["failed", "succeeded"] });
  });

  test("a marked span around one call is that call", () => {
    const operation = under(
      numbered(1, [0, 10], { $error: true }, [charge([1, 9], 503)]),
      numbered(2, [20, 30], {}, [charge([21, 29], 200)]),
    );
    expect(operation).toMatchObject({ tries: ["rejected", "succeeded"], steps: 1, layers: { "shop > payments": 2 } });
  });

  test("a marked span around two calls is an attempt of its own", () => {
    expect(under(numbered(1, [0, 10], {}, [query([1, 2]), charge([3, 4], 200)])).attempts).toBe(3);
  });

  test("a call that holds its sends is looked through, and the sends take its callee", () => {
    const sends = [
      charge([1, 5], 503, { "peer.service": "node-1" }),
      charge([10, 15], 200, { "peer.service": "node-2" }),
    ];
    expect(under(client("search", [0, 20], { "peer.service": "search" }, sends))).toMatchObject({
      steps: 1,
      layers: { "shop > search": 2 },
    });
  });

  test("reconnects, empty polls and settlements are not attempts, nor is anything beneath them", () => {
    const overhead = [
      { "attempt.kind": "RECONNECT" },
      { "messaging.operation.type": "settle" },
      { "messaging.operation": "receive", "messaging.batch.message_count": "0" },
      { "rpc.method": "DeleteMessage" },
    ];
    expect(
      under(query([0, 1]), ...overhead.map((values) => client("overhead", [2, 9], values, [query([3, 4])]))).attempts,
    ).toBe(1);
  });
});

test.each([
  [{ "messaging.destination.name": "q", "peer.service": "p" }, "q"],
  [{ "peer.service": "p", "server.address": "h" }, "p"],
  [{ "server.address": "h", "server.port": 80, "db.system": "mysql" }, "h:80"],
  [{ "net.peer.name": "h" }, "h"],
  [{ "db.system": "mysql" }, "mysql"],
  [{}, "shop"],
])("the callee of %j is %s", (values, to) => {
  expect(under(client("call", [0, 1], values)).layers).toEqual({ [`shop > ${to}`]: 1 });
});

describe("what is not a retry", () => {
  test("a loop or a poll of calls that succeed", () => {
    expect(under(charge([0, 5], 200), charge([10, 15], 200), charge([20, 25], 200)).steps).toBe(3);
  });

  test("a call that overlaps the failed one", () => {
    expect(under(charge([0, 10], 500), charge([7.9, 20], 200)).steps).toBe(2);
    expect(under(charge([0, 10], 500), charge([8, 20], 200)).steps).toBe(1);
  });

  test("a fan-out that fails at once", () => {
    expect(under(charge([0, 0.1], 503), charge([0, 0.2], 503), charge([1, 1.1], 503)).steps).toBe(3);
    expect(under(charge([0.1, 0.2], "ECONNREFUSED"), charge([0.3, 0.4], "ECONNREFUSED")).steps).toBe(2);
    expect(under(charge([0, 0.1], 503), charge([2, 2.1], 503)).steps).toBe(1);
    // A precise clock shows that the second call began after the first had its answer.
    expect(under(charge([0.1, 0.4], 503), charge([0.5, 0.8], 503)).steps).toBe(1);
  });

  test("a different URL or statement", () => {
    expect(under(charge([0, 5], 404), charge([10, 15], 200, { "url.full": "http://payments/other" })).steps).toBe(2);
    expect(under(query([0, 5], { $error: true }), query([10, 15], { "db.query.text": "ROLLBACK" })).steps).toBe(2);
  });

  test("a redirect, which stock counters count", () => {
    expect(
      under(
        charge([0, 5], 307),
        charge([6, 9], 200, { "url.full": "http://payments/v2", "http.request.resend_count": 1 }),
      ).steps,
    ).toBe(2);
  });

  test("the next poll after a hedge that lost", () => {
    const hedge = charge([5, 10], "AbortError", { "attempt.kind": "hedge", "attempt.outcome": "cancelled" });
    expect(under(charge([0, 10], 200), hedge, charge([20, 30], 200))).toMatchObject({ attempts: 3, steps: 2 });
  });

  test("two consumer groups, or two messages", () => {
    const group = (name) => deliver([5, 9], { "messaging.message.id": "m", "messaging.consumer.group.name": name });
    expect(under(publish([0, 1], {}, [group("billing"), group("mail")]))).toMatchObject({ attempts: 3, steps: 3 });
    const message = (id) => publish([0, 1], {}, [deliver([5, 9], { "messaging.message.id": id })]);
    expect(under(message("m1"), message("m2"))).toMatchObject({ attempts: 4, steps: 4 });
  });
});

describe("what is a retry", () => {
  test("each of a fan-out's failures is retried once", () => {
    const wide = (start, how) => Array.from({ length: 20_000 }, () => charge([start, start + 5], how));
    expect(under(...wide(0, 500), ...wide(10, 200))).toMatchObject({ attempts: 40_000, steps: 20_000 });
  });

  test("entries with one request are one step, whatever happened in between", () => {
    const entry = (start) => trace(handled([start, start + 5], 200, { "operation.id": "a" }));
    expect(account([entry(0), entry(1), entry(500)])).toMatchObject({ attempts: 3, steps: 1, possibleDuplicates: 2 });
  });

  test("but calls whose shared parent is missing are siblings", () => {
    const $parent = "9".repeat(16);
    expect(account([trace(query([0, 1], { $parent }), query([5, 6], { $parent }))]).steps).toBe(2);
  });

  test("a server whose calling side was lost is the same step as one whose calling side arrived", () => {
    const tag = { "operation.id": "a" };
    const operation = account([
      trace(handled([1, 4], 500, tag)),
      trace(charge([10, 15], 200, {}, [handled([11, 14], 200, tag)])),
    ]);
    expect(operation).toMatchObject({ steps: 1, outcome: "useful" });
  });

  test("a method is the same however it is spelled", () => {
    expect(under(charge([0, 5], 500, { "http.request.method": " post " }), charge([10, 15], 200)).steps).toBe(1);
  });

  test("the same attempt.step, even for different requests that overlap", () => {
    expect(under(charge([0, 9], 200, { "attempt.step": "pay" }), query([1, 2], { "attempt.step": "pay" })).steps).toBe(
      1,
    );
  });

  test("but calls with different values of attempt.step are separate steps, even after a failure", () => {
    expect(
      under(charge([0, 5], 500, { "attempt.step": "a" }), charge([10, 15], 500, { "attempt.step": "b" })).steps,
    ).toBe(2);
  });

  test("a numbered failover continues its step in another layer", () => {
    const elsewhere = { "peer.service": "backup", "url.full": "http://backup/charge" };
    const operation = under(
      numbered(1, [0, 5], { $error: true }, [charge([0, 5], 500)]),
      numbered(2, [6, 9], {}, [charge([6, 9], 200, elsewhere)]),
    );
    expect(operation).toMatchObject({ steps: 1, layers: { "shop > payments": 1, "shop > backup": 1 } });
  });

  test("redoing a call that had succeeded continues the step of the first call", () => {
    const calls = (start) => [query([start + 1, start + 2]), query([start + 4, start + 5])];
    const attempt = (start, how) =>
      charge([start, start + 9], how, {}, [handled([start, start + 9], how, {}, calls(start))]);
    expect(under(attempt(0, 500), attempt(20, 200))).toMatchObject({ attempts: 6, steps: 3 });
  });

  test("a message published again under a new id is delivered in the same step", () => {
    const sent = (start, id) =>
      trace(
        publish([start, start + 1], { "operation.id": "a" }, [
          deliver([start + 2, start + 3], { "messaging.message.id": id, "attempt.effect": "committed" }),
        ]),
      );
    expect(account([sent(0, "m1"), sent(10, "m2")])).toMatchObject({ attempts: 4, steps: 2, duplicateEffects: 1 });
  });

  test("three layers of three attempts give 39 attempts and 3 steps", () => {
    const tries = (depth, start) =>
      [0, 1, 2].map((at) => {
        const length = 10 * 4 ** (2 - depth);
        const times = [start + at * length, start + (at + 0.9) * length];
        const beneath = depth < 2 ? tries(depth + 1, times[0]) : [];
        return charge(times, 500, { "peer.service": `s${depth}` }, [
          handled(times, 500, { $service: `s${depth}` }, beneath),
        ]);
      });
    expect(under(...tries(0, 0))).toMatchObject({
      attempts: 39,
      steps: 3,
      layers: { "shop > s0": 3, "s0 > s1": 9, "s1 > s2": 27 },
    });
  });
});
