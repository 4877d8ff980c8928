import { expect, test } from "vitest";
import { COARSE, FINE } from "../../lib/ledger/measures/histogram";
import { Random } from "../support/random";

test("percentiles are within 1% of the nearest rank, from microseconds to days", () => {
  for (let seed = 0; seed < 300; seed++) {
    const random = new Random(seed);
    const micros = Array.from({ length: 1 + random.below(200) }, () => Math.floor(10 ** (11 * random.next())) - 1).sort(
      (a, b) => a - b,
    );
    const found = FINE.computePercentiles(micros.map((time) => [FINE.findBin(time), 1]));
    for (const percent of [50, 90, 99]) {
      const exact = micros[Math.ceil((micros.length * percent) / 100) - 1] / 1000;
      expect(Math.abs(found[`p${percent}`] - exact)).toBeLessThanOrEqual(exact / 100);
    }
  }
});

test.each([
  [FINE, 1.016],
  [COARSE, 1.08],
])("the bins match the bins that sealed totals were stored with (%#)", (scale, growth) => {
  const edges = Array.from({ length: Math.log(2 ** 33) / Math.log(growth) }, (_, bin) => Math.floor(growth ** bin));
  const durations = [
    ...Array(20_000).keys(),
    ...edges.flatMap((edge) => [edge - 1, edge, edge + 1, Math.floor(1.004 * edge)]),
  ];
  const computeBin = (micros) => (micros < 1 ? 0 : 1 + Math.floor(Math.log(micros) / Math.log(growth)));
  expect(durations.filter((micros) => scale.findBin(micros) !== computeBin(micros))).toEqual([]);
});
