import { expect, test } from "vitest";
import { findAssociatedValues, separateOperations } from "../../lib/queries/compare/association";
import { queryComparison } from "../../lib/queries/compare/compare";
import { queryCulprits } from "../../lib/queries/compare/culprits";
import { resolveBaseline } from "../../lib/requests/baseline";
import { Random } from "../support/random";
import { T0 } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";
import { healthy, order, planted, traffic } from "../support/traffic";

const open = async (spans) => (await TestLedger.open({ tuning: QUICK })).take(spans);
const seconds = (from, to) => ({ from: T0 + 1000 * from, to: T0 + 1000 * to });

test("constant demand gives no warning of load, whatever the retries and wherever the data begins or ends", async () => {
  const { store } = await open(planted(() => [503, 503, 503], { from: 7000, to: 113_000 }));
  for (const [a, b] of [
    [seconds(10, 40), seconds(40, 70)],
    [seconds(-20, 12), seconds(40, 70)],
    [seconds(10, 40), seconds(108, 200)],
  ]) {
    const comparison = await queryComparison(store, a, b);
    expect(comparison.warnings).toEqual([]);
    for (const side of [comparison.a, comparison.b]) expect(Math.abs(side.load.rate - 10)).toBeLessThan(1);
  }
});

test.each([1, 4])("random arrivals in bursts of %i, at one rate, give no warning of load", async (burst) => {
  const random = new Random(burst);
  const spans = [];
  for (let t = 0; t < 360_000; t += 500 * burst * Math.log(1 / (1 - random.next())))
    for (let at = 0; at < burst; at++) spans.push(...healthy({ t, id: `order-${spans.length + 1}`, random }));
  const { store } = await open(spans);
  for (let from = 30; from < 360; from += 30) {
    const { warnings } = await queryComparison(store, seconds(from - 30, from), seconds(from, from + 30));
    expect(warnings.join()).not.toContain("ran under");
  }
});

test.each([
  [20, "Load alone could explain the difference."],
  [4, "B has the lower useful share, although it had less load."],
])("failures under %i orders a second, after 10 a second: %s", async (rate, verdict) => {
  const { store } = await open(planted(() => [500], { rateAt: (faulty) => (faulty ? rate : 10), to: 80_000 }));
  const { warnings } = await queryComparison(store, seconds(0, 40), seconds(40, 80));
  expect(warnings).toEqual([expect.stringContaining(verdict)]);
});

test("the default baseline is calm time with data, and a chosen baseline is checked for incidents", async () => {
  const isBad = (t) => (t >= 62_000 && t < 80_000) || (t >= 150_000 && t < 210_000);
  const ledger = await open(traffic((at) => order(at, [isBad(at.t) ? 500 : 200]), { rateAt: () => 5, to: 240_000 }));
  const resolve = async (window, chosen = {}) => {
    const { state, selection } = await resolveBaseline(ledger, window, chosen, T0 + 3_600_000);
    return [state, (selection.from - T0) / 1000, (selection.to - T0) / 1000];
  };
  const near = (second) => expect.closeTo(second, -0.7);
  expect(await resolve(seconds(160, 180))).toEqual(["calm", near(125), near(145)]);
  // The 90 seconds before this window hold the first incident.
  expect(await resolve(seconds(150, 240))).toEqual(["calm", near(85), near(145)]);
  expect(await resolve(seconds(20, 240))).toEqual(["calm", 0, 20]);
  expect(await resolve(seconds(0, 210))).toEqual(["calm", near(215), 240]);
  expect(await resolve(seconds(0, 240))).toEqual(["noCalmTime", 0, 0]);
  expect(await resolve(seconds(150, 180), seconds(70, 130))).toEqual(["holdsIncident", 70, 130]);
  expect(await resolve(seconds(150, 180), seconds(0, 50))).toEqual(["chosen", 0, 50]);
});

/** Some attributes belong to the operation and some to the attempt. An operation's attempts often share their fate. */
function drawOperations(random, { count, badShare, mostAttempts }) {
  const drawValues = (prefix) =>
    Array.from({ length: 12 }, (_, key) => `${prefix}${key}=${random.below(2 + key * key)}`);
  return Array.from({ length: count }, () => {
    const [shared, isBad] = [drawValues("operation"), random.chance(badShare)];
    const groups = { bad: [], good: [] };
    for (let left = 1 + random.below(mostAttempts); left > 0; left--)
      groups[isBad && random.chance(0.8) ? "bad" : "good"].push([...shared, ...drawValues("attempt")]);
    return groups;
  });
}

test("two samples of one distribution list nothing", () => {
  for (let seed = 0; seed < 300; seed++) {
    const random = new Random(seed);
    const operations = drawOperations(random, {
      count: random.pick([4, 15, 60, 240]),
      badShare: random.pick([0.02, 0.1, 0.5, 1]),
      mostAttempts: random.pick([1, 3, 20]),
    });
    expect([...findAssociatedValues(separateOperations(operations), (values) => values)], `seed ${seed}`).toEqual([]);
  }
});

test("the limit is an exact chance of one in a thousand, shared among the values that could reach it", () => {
  const list = (bad, good) => [
    ...findAssociatedValues({ bad: Array(bad).fill([["b"]]), good: Array(good).fill([["a"]]) }, (values) => values),
  ];
  // Six and six can be arranged in 924 ways, and seven and seven in 3,432.
  expect([list(6, 6), list(7, 7), list(1, 400), list(2, 400)]).toEqual([[], ["b"], [], ["b"]]);
});

test("only the attribute that matters is listed, although a few failed orders share others by chance", async () => {
  const ledger = await open(
    traffic(
      (at) => {
        const draw = (prefix, count) =>
          Object.fromEntries(Array.from({ length: count }, (_, key) => [`${prefix}${key}`, at.random.below(3)]));
        const fails = at.faulty && at.random.chance(0.03);
        const call = { ...draw("flag", 10), shard: fails ? "s7" : "s1" };
        return order(at, Array(fails ? 5 : 1).fill({ how: fails ? 500 : 200, call }));
      },
      { to: 80_000 },
    ),
  );
  const { culprits } = await queryCulprits(ledger.store, ledger.rules, seconds(40, 80), seconds(0, 40), ledger.now);
  expect(culprits).toEqual([{ key: "shard", value: "s7", wasted: 1, rest: 0 }]);
});
