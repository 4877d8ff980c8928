import { expect, test } from "vitest";
import { Sheet } from "../../lib/ledger/sheet";
import { pairKey } from "../../lib/ledger/tally";
import { Random } from "../support/random";

test.each([1, 3, 44])("a sheet %d wide adds up as a map does, also after it is cleared", (width) => {
  const random = new Random(width);
  const sheet = new Sheet(width);
  for (const keys of [1, 5000, 20]) {
    const rows = new Map();
    sheet.clear();
    for (let count = 0; count < 10_000; count++) {
      const [key, column, amount] = [
        pairKey(64 * random.below(keys / 50), random.below(keys)),
        random.below(width),
        random.below(9) - 2,
      ];
      sheet.at(key).add(column, amount);
      if (!rows.has(key)) rows.set(key, Array(width).fill(0));
      rows.get(key)[column] += amount;
    }
    const copy = new Sheet(width);
    copy.addSheet(sheet);
    expect(JSON.stringify(copy.rows)).toBe(JSON.stringify([...rows].sort(([a], [b]) => a - b)));
    expect([sheet.valueAt(-1, 0), sheet.peek(2 ** 50)]).toEqual([0, Array(width).fill(0)]);
  }
});
