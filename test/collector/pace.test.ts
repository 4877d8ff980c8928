import { expect, test } from "vitest";
import { Effort, Pace } from "../../collector/accountant/pace";

/** After a pass, at time 0, of 4,000 spans that went to operations of these sizes. */
function after(...operations) {
  const [pace, effort] = [new Pace(4096), new Effort(0)];
  for (const spans of operations) effort.judged(spans);
  pace.passed(effort, 4000, 500, 0);
  return pace;
}

/** When the next pass begins, if the lag at each time is this. */
function nextPass(pace, lagAt) {
  let now = 0;
  while (pace.waitsWith(lagAt(now), now)) now += 10;
  return now;
}

const steadily = (now) => 100 + now;

test("a huge operation is waited for while it arrives, but never for more than a second", () => {
  expect([2000, 100_000].map((spans) => nextPass(after(spans), steadily))).toEqual([500, 1000]);
  expect(nextPass(after(100_000), (now) => Math.min(300, steadily(now)))).toBe(240);
  expect(nextPass(after(100_000), (now) => 1 + 4000 * now)).toBe(100);
});

test("all that was waited for is taken in one pass", () => {
  expect([after(2000).weight, after(999).weight]).toEqual([400_000, 4096]);
});

test("a huge operation among ordinary ones does not hold them up", () => {
  expect(nextPass(after(100_000, ...Array(400).fill(8)), steadily)).toBe(0);
});
