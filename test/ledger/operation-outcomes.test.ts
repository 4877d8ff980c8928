import { describe, expect, test } from "vitest";
import { account } from "../support/ledger";
import { charge, checkout, deliver, handled, publish, query, T0, trace } from "../support/spans";

const tag = { "operation.id": "order-1" };
const by = (ms) => ({ "operation.deadline": T0 + ms });
const failing = (values, ...children) => account([trace(checkout([0, 200], { $error: true, ...values }, children))]);
const abandoned = (start) => charge([start, start + 50], "TimeoutError", {}, [handled([start, start + 150], 200)]);

// checkout  |------------ error ------------|
// charge      |-timeout-|    |-503-|  |-503-|
test("a timeout that nothing explains leaves the operation uncertain", () => {
  const operation = failing({}, charge([0, 50], "TimeoutError"), charge([60, 70], 503), charge([80, 90], 503));
  expect(operation).toMatchObject({ outcome: "uncertain", attempts: 3, steps: 1, admitted: 1 });
});

test("a read that timed out cannot have had an effect", () => {
  expect(failing({}, charge([0, 50], "TimeoutError", { "http.request.method": "GET" })).outcome).toBe("failed");
});

test("a success on the deadline is useful, and a success after the deadline is late", () => {
  expect(account([trace(checkout([0, 100], by(100)))]).outcome).toBe("useful");
  expect(account([trace(checkout([0, 100.001], by(100)))]).outcome).toBe("late");
});

test("a failed wrapper is late if all its calls got done, some after it gave up", () => {
  expect(failing({}, query([0, 5]), abandoned(10)).outcome).toBe("late");
  expect(failing({}, query([0, 5], { $error: true }), abandoned(10)).outcome).toBe("uncertain");
  expect(failing({}, query([0, 5])).outcome).toBe("failed");
});

test("an operation that was never admitted is rejected, unless it ran into its deadline", () => {
  const refused = [charge([0, 5], 429), charge([10, 15], "ECONNREFUSED")];
  expect(failing({}, ...refused).outcome).toBe("rejected");
  expect(failing(by(200), ...refused).outcome).toBe("expired");
  expect(failing({}, ...refused, charge([20, 25], 500)).outcome).toBe("failed");
});

describe("an asynchronous operation", () => {
  const sent = trace(publish([0, 5], { ...tag, ...by(1000) }));

  test("is pending until its deadline passes", () => {
    expect(account([sent], { now: 1000 }).outcome).toBe("pending");
    expect(account([sent], { now: 1001 }).outcome).toBe("expired");
  });

  test("is completed by its consumer", () => {
    const operation = account([
      sent,
      trace(deliver([100, 200], { ...tag, $error: true })),
      trace(deliver([300, 400], tag)),
    ]);
    expect(operation).toMatchObject({ outcome: "useful", attempts: 3, steps: 2 });
    expect(operation.timeToUsefulMs.p50).toBeCloseTo(400, -1);
  });

  test("is not completed by a 202", () => {
    const accepted = (values) =>
      account([trace(handled([0, 9], 202, { ...tag, ...values }, [publish([1, 2])]))]).outcome;
    expect(accepted({ "operation.async": "TRUE" })).toBe("pending");
    expect(accepted({})).toBe("useful");
  });
});

describe("a stated outcome", () => {
  const dead = trace(deliver([0, 10], { ...tag, "operation.outcome": "DEAD_LETTERED" }));

  test("stands, until a later entry succeeds", () => {
    expect(account([dead, trace(deliver([5, 20], tag))]).outcome).toBe("deadLettered");
    expect(account([dead, trace(deliver([11, 20], { ...tag, "attempt.kind": "replay" }))]).outcome).toBe("useful");
  });

  test("of completed is late past the deadline", () => {
    expect(failing({ "operation.outcome": "completed" }).outcome).toBe("useful");
    expect(failing({ "operation.outcome": "completed", ...by(100) }).outcome).toBe("late");
  });

  test("is replaced by an operator's later resolution", () => {
    expect(account([dead], { resolutions: { "order-1": { outcome: "superseded", at: 50 } } }).outcome).toBe(
      "superseded",
    );
  });

  test("from an operator does not make the result look slow", () => {
    const resolutions = { "order-1": { outcome: "completed", at: 3_600_000 } };
    expect(account([trace(charge([0, 100], "TimeoutError", tag))], { resolutions }).timeToUsefulMs.p50).toBeCloseTo(
      100,
      -1,
    );
  });
});

describe("a fallback", () => {
  const cached = (times, how, values) =>
    charge(times, how, { "url.full": "http://cache/", "attempt.kind": "fallback", ...values });

  test("makes a useful operation degraded, at an entry or below", () => {
    expect(account([trace(charge([0, 5], 500, tag)), trace(cached([6, 9], 200, tag))])).toMatchObject({
      outcome: "useful",
      degraded: 1,
    });
    expect(account([trace(checkout([0, 9], {}, [charge([0, 5], 500), cached([6, 9], 200)]))]).degraded).toBe(1);
  });

  test("that failed does not spoil a retry that worked", () => {
    const traces = [
      trace(charge([0, 5], 500, tag)),
      trace(cached([6, 9], 500, tag)),
      trace(charge([20, 25], 200, tag)),
    ];
    expect(account(traces)).toMatchObject({ outcome: "useful", degraded: 0 });
  });
});

describe("duplicates and cost", () => {
  test("effects beyond a step's first are duplicates, and a step that states effects has no possible duplicates", () => {
    const effect = (start, value) => trace(deliver([start, start + 5], { ...tag, "attempt.effect": value }));
    expect(account([effect(0, "committed"), effect(10, "deduplicated"), effect(20, "committed")])).toMatchObject({
      duplicateEffects: 1,
      possibleDuplicates: 0,
    });
  });

  test("a repeated write may be a duplicate, and a repeated PUT is not", () => {
    const twice = (method) =>
      failing(
        {},
        ...[0, 60].map((start) => charge([start, start + 50], "TimeoutError", { "http.request.method": method })),
      );
    expect(twice("POST").possibleDuplicates).toBe(1);
    expect(twice("PUT").possibleDuplicates).toBe(0);
  });

  test("a stated cost wins, the receiving side's first, and rates price the rest", () => {
    const calls = [
      charge([0, 10], 500, { "attempt.cost": 1 }, [handled([1, 9], 500, { "attempt.cost": "0.25" })]),
      charge([20, 520], 200),
      query([600, 700]),
    ];
    const rates = [
      { from: "other", perAttempt: 99 },
      { to: "payments", perAttempt: 0.1, perSecond: 2 },
    ];
    expect(account([trace(checkout([0, 800], {}, calls))], { rates }).cost).toEqual({
      total: 1.35,
      perAttempt: 0.45,
      perUseful: 1.35,
      pricedShare: 2 / 3,
    });
  });

  test("a ratio with no denominator is null", () => {
    expect(failing({}, charge([0, 5], 500))).toMatchObject({
      cost: { perUseful: null },
      timeToUsefulMs: { p50: null },
    });
  });
});
