import { expect, test } from "vitest";
import { sum } from "../../lib/collections";
import { fillSeconds } from "../../lib/model/queueing";
import { runScaled } from "../../lib/model/scale";
import { simulate, waitBefore } from "../../lib/model/simulate";

const mean = (values) => sum(values) / values.length;

/** Makes a model whose time steps are one second long. A value that varies with time is a function of the second. */
function model(seconds, demand, layers, more = {}) {
  const over = (value) =>
    Array.from({ length: seconds }, (_, second) => (typeof value === "function" ? value(second) : value));
  const makeLayer = ({ workMs = 1, errors = 0, ...policy }) => ({
    ...{ from: "a", to: "b", queued: false, attempts: 1, budget: null, backoffMs: 0, jitter: "none", timeoutMs: null },
    ...{ workers: null, queueLimit: null, dropsExpired: false, variation: 0, lost: over(0) },
    ...{ reached: over(1), backlog: 0, backlogAgeMs: 0 },
    ...{ workMs: over(workMs), errors: over(errors), repeats: over(errors), ...policy },
  });
  return {
    stepMs: 1000,
    demand: over(demand),
    bursty: false,
    shed: 0,
    deadlineMs: null,
    layers: layers.map(makeLayer),
    ...more,
  };
}

const near = (value, share = 0.01) =>
  expect.toSatisfy((actual) => Math.abs(actual - value) <= share * value, `about ${value}`);

test("a fluid queue fills and drains by the difference of its rates", () => {
  const layers = [{ workers: 1, workMs: (second) => 1000 / (second < 120 ? 60 : 100) }];
  const { waiting } = simulate(model(360, 80, layers));
  expect([waiting[119], waiting[237] > 0, waiting[240]]).toEqual([near(2400), true, 0]);
  const more = simulate(model(360, 80 + 40, layers)).waiting;
  expect([more[119], more[359]]).toEqual([near(7200), near(12_000)]);
});

test.each([
  [0.8, 4, 4000],
  [0.9, 9, 4000],
  [0.95, 19, 10_000],
  [0.99, 99, 60_000],
])("M/M/1 at %f holds %i", (utilisation, inSystem, seconds) => {
  const { waiting } = simulate(
    model(seconds, 100 * utilisation, [{ workers: 1, workMs: 10, variation: 1 }], { bursty: true }),
  );
  // The system holds the waiting requests and the request that is being served. The nearer it is to full, the more
  // slowly the mean settles.
  expect(mean(waiting) + utilisation).toEqual(near(inSystem, utilisation > 0.9 ? 0.2 : 0.08));
});

test("a bounded queue fills in the time that its limit divided by the excess rate gives", () => {
  const { waiting } = simulate(model(60, 100, [{ workers: 1, workMs: 12.5, queueLimit: 600 }]));
  expect(waiting.findIndex((count) => count >= 598) + 1).toBe(30);
  expect(fillSeconds(600, 100, 80)).toBe(30);
});

test("retrying a share r of attempts multiplies the load by 1 / (1 - r)", () => {
  expect(mean(simulate(model(200, 100, [{ attempts: 50, errors: 0.3 }])).attempts)).toEqual(near(100 / 0.7, 0.02));
});

test("five retries from 100 ms with up to 10% jitter wait 3,100 to 3,410 ms", () => {
  const waited = (draw) =>
    sum([1, 2, 3, 4, 5].map((retry) => waitBefore(retry, { backoffMs: 100, jitter: "some" }, () => draw)));
  expect([waited(0), Math.round(waited(1))]).toEqual([3100, 3410]);
});

test.each([
  [3, 3, 27],
  [4, 3, 64],
  [3, 5, 243],
])("%i attempts in each of %i layers make %i at the bottom", (attempts, depth, deepest) => {
  const layers = Array.from({ length: depth }, (_, at) => ({ attempts, errors: Number(at === depth - 1) }));
  expect(sum(simulate(model(5, (second) => Number(second === 0), layers)).deepest)).toBe(deepest);
});

test("a ten-second outage is metastable, until demand or retries are cut", () => {
  const after = (demand, policy) => {
    const workMs = (second) => (second >= 10 && second < 20 ? Infinity : 1000 / 300);
    const { attempts, useful } = simulate(
      model(900, demand, [{ workers: 1, workMs, attempts: 2, timeoutMs: 1000, ...policy }]),
    );
    return { offered: mean(attempts.slice(-10)), goodput: mean(useful.slice(-10)) };
  };
  expect(after(280)).toEqual({ offered: near(560), goodput: 0 });
  expect(after(155).goodput).toBe(0);
  expect(after(145).goodput).toEqual(near(145));
  expect(after(280, { budget: 25 / 280 }).goodput).toBe(0);
  expect(after(280, { budget: 15 / 280 }).goodput).toEqual(near(280));
});

test("with a dependency down, three attempts nearly triple the load, and a 10% budget holds it to 1.1 times", () => {
  const load = (budget) =>
    mean(simulate(model(60, 100, [{ attempts: 3, backoffMs: 50, errors: 1, budget }])).attempts) / 100;
  expect([load(null) < 3, load(null), load(0.1)]).toEqual([true, near(3), near(1.1)]);
});

test("a model too large to simulate in full is scaled down, and gives the same result", () => {
  const { useful, waiting } = runScaled(model(120, 80_000, [{ workers: 600, workMs: 10 }]));
  expect([mean(useful), waiting[119]]).toEqual([near(60_000, 0.02), near(2_400_000, 0.02)]);
});
