import { expect, test } from "vitest";
import { RollupCandidates } from "../../lib/store/rollups/candidates";

const DAY = 86_400e6;

test("a day's rollup is made after those within it, and does not wait behind the narrow ones of later days", () => {
  const candidates = new RollupCandidates(1);
  for (const startedAt of [5 * DAY, 6 * DAY])
    candidates.sample({ startedAt, usefulAt: 0, dimensions: [], attemptRecords: [] }, 1, () => false);
  const settled = candidates.listSettled(8 * DAY);
  expect(settled.map(({ width }) => width)).toEqual([10, 60, 600, 3600, 86_400, 10, 60, 600, 3600, 86_400]);
  candidates.remove(settled[0]);
  expect(candidates.listSettled(8 * DAY)).toEqual(settled.slice(1));
});
