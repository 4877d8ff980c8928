import { expect, test } from "vitest";
import { DEFERRAL_LIMITS, LargeGroups } from "../../collector/accountant/large-groups";
import { sum } from "../../lib/collections";

/**
 * Simulates a group that arrives in 1,000 batches of 100 spans, `gapMs` apart. Returns each time at which the group is
 * accounted for, and its size at that time.
 */
function simulate(gapMs) {
  let [now, spans] = [0, 0];
  const largeGroups = new LargeGroups(DEFERRAL_LIMITS, () => now);
  const all = [];
  const account = () => {
    largeGroups.noteAccounted(1, "large", spans);
    all.push({ at: now, spans });
  };
  for (; all.at(-1)?.spans !== 100_000; now += 5) {
    if (now % gapMs === 0 && spans < 100_000) {
      spans += 100;
      if (largeGroups.has("large")) largeGroups.add(largeGroups.all[0], { changes: [], pieces: [now] }, 1);
      else account();
    }
    for (const largeGroup of largeGroups.listDue()) if (largeGroups.take(largeGroup)) account();
  }
  return all;
}

test.each([
  [5, 2, 40],
  [50, 7, 160],
  [200, 25, 640],
])(
  "with batches %d ms apart, a large group is read under %d times over, and shows %d ms after the last",
  (gapMs, times, lateMs) => {
    const all = simulate(gapMs);
    expect(sum(all.map(({ spans }) => spans)) / 100_000).toBeLessThan(times);
    expect(all.at(-1).at - 999 * gapMs).toBeLessThanOrEqual(lateMs);
    expect(Math.max(...all.slice(1).map(({ at }, index) => at - all[index].at))).toBeLessThanOrEqual(5000 + gapMs);
  },
);

test("batches that are further apart than it is worth waiting are not kept waiting", () => {
  expect(simulate(6000).every(({ at }) => at % 6000 === 0)).toBe(true);
});

test("a large group that takes longer to account for than it would wait is not forgotten, and waits three times as long", () => {
  let now = 0;
  const largeGroups = new LargeGroups(DEFERRAL_LIMITS, () => now);
  largeGroups.noteAccounted(1, "large", 100_000);
  now = 8000;
  expect([largeGroups.listDue(), largeGroups.has("large")]).toEqual([[], true]);
  for (; largeGroups.listDue().length === 0; now += 10)
    largeGroups.add(largeGroups.all[0], { changes: [], pieces: [now] }, 1);
  expect(now).toBe(32_000);
});
