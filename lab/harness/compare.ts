import type { Summary } from "../../lib/queries/core/summary";
import { sumTruth, type TrueTotals, type Truth } from "./truth";

/** One figure, as the truth has it and as Goodput counted it. */
export interface ComparedFigure {
  name: keyof TrueTotals | "amplification";
  truth: number;
  counted: number;
  agrees: boolean;
}

/** Operations must be within 1% of the truth, and retries must be exact. A healthy system repeats nothing. */
export function compareWithTruth(
  truth: Truth,
  { demand, outcomes, retries, amplification }: Summary,
): ComparedFigure[] {
  const real = sumTruth(truth);
  const compare = (name: ComparedFigure["name"], wanted: number, counted: number, tolerance = 0): ComparedFigure => ({
    name,
    truth: wanted,
    counted,
    agrees: Math.abs(counted - wanted) <= tolerance * wanted,
  });
  return [
    compare("demand", real.demand, demand, 0.01),
    compare("useful", real.useful, outcomes.useful, 0.01),
    compare("notUseful", real.notUseful, demand - outcomes.useful, 0.01),
    compare("retries", real.retries, retries),
    ...(truth.healthy ? [compare("amplification", 1, amplification ?? 0)] : []),
  ];
}
