import { expect, test } from "vitest";
import { pairKey } from "../../lib/ledger/measures/aggregates";
import { SumTable } from "../../lib/ledger/measures/sum-table";
import { Random } from "../support/random";

test.each([1, 3, 44])("a sum table with %d columns adds up as a map does, even after it is cleared", (width) => {
  const random = new Random(width);
  const sumTable = new SumTable(width);
  for (const keys of [1, 5000, 20]) {
    const rows = new Map();
    sumTable.clear();
    for (let count = 0; count < 10_000; count++) {
      const [key, column, amount] = [
        pairKey(64 * random.below(keys / 50), random.below(keys)),
        random.below(width),
        random.below(9) - 2,
      ];
      sumTable.at(key).add(column, amount);
      if (!rows.has(key)) rows.set(key, Array(width).fill(0));
      rows.get(key)[column] += amount;
    }
    const copy = new SumTable(width);
    copy.addSumTable(sumTable);
    expect(JSON.stringify(copy.rows)).toBe(JSON.stringify([...rows].sort(([a], [b]) => a - b)));
    expect([sumTable.valueAt(-1, 0), sumTable.peek(2 ** 50)]).toEqual([0, Array(width).fill(0)]);
  }
});
