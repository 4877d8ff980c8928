import { expect, test } from "vitest";
import { DEFERRAL_LIMITS, LargeGroups } from "../../collector/accountant/large-groups";
import { sum } from "../../lib/collections";

/** When one that comes in 1,000 batches of 100 spans, this far apart, is accounted for, and how large it is then. */
function accountings(gapMs) {
  let [now, spans] = [0, 0];
  const largeGroups = new LargeGroups(DEFERRAL_LIMITS, () => now);
  const all = [];
  const account = () => {
    largeGroups.met(1, "giant", spans);
    all.push({ at: now, spans });
  };
  for (; all.at(-1)?.spans !== 100_000; now += 5) {
    if (now % gapMs === 0 && spans < 100_000) {
      spans += 100;
      if (largeGroups.has("giant")) largeGroups.add(largeGroups.all[0], { news: [], pieces: [now] }, 1);
      else account();
    }
    for (const largeGroup of largeGroups.due()) if (largeGroups.take(largeGroup)) account();
  }
  return all;
}

test.each([
  [5, 2, 40],
  [50, 7, 160],
  [200, 25, 640],
])(
  "with batches %d ms apart, a giant is read under %d times over, and shows %d ms after the last",
  (gapMs, times, lateMs) => {
    const all = accountings(gapMs);
    expect(sum(all.map(({ spans }) => spans)) / 100_000).toBeLessThan(times);
    expect(all.at(-1).at - 999 * gapMs).toBeLessThanOrEqual(lateMs);
    expect(Math.max(...all.slice(1).map(({ at }, index) => at - all[index].at))).toBeLessThanOrEqual(5000 + gapMs);
  },
);

test("batches that are further apart than it is worth waiting are not kept waiting", () => {
  expect(accountings(6000).every(({ at }) => at % 6000 === 0)).toBe(true);
});

test("one that takes longer to account for than it would wait is not forgotten, and waits three times as long", () => {
  let now = 0;
  const largeGroups = new LargeGroups(DEFERRAL_LIMITS, () => now);
  largeGroups.met(1, "giant", 100_000);
  now = 8000;
  expect([largeGroups.due(), largeGroups.has("giant")]).toEqual([[], true]);
  for (; largeGroups.due().length === 0; now += 10) largeGroups.add(largeGroups.all[0], { news: [], pieces: [now] }, 1);
  expect(now).toBe(32_000);
});
