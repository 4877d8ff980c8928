import { sum } from "../../collections";
import { COST_SCALE } from "../../ledger/facts/fact";
import { ATTEMPT_OUTCOMES, type AttemptOutcome, isAdmitted } from "../../ledger/facts/outcomes";

export interface AttemptCounts {
  attempts: number;
  admitted: number;
  attemptOutcomes: Record<AttemptOutcome, number>;
}

export const ratio = (amount: number, per: number): number | null => (per > 0 ? amount / per : null);

/** Beyond 2^53 billionths, a sum's last digits depend on the order in which it was added up. */
export const toCost = (billionths: number): number => Number((billionths / COST_SCALE).toPrecision(14));

/** Gives names to the columns of a row, starting at column `first`. */
export const nameColumns = <K extends string>(row: number[], first: number, names: readonly K[]): Record<K, number> =>
  Object.fromEntries(names.map((name, at) => [name, row[first + at]])) as Record<K, number>;

const ADMITTED_OUTCOMES = ATTEMPT_OUTCOMES.filter(isAdmitted);

export function readAttemptCounts(row: number[], first: number): AttemptCounts {
  const attemptOutcomes = nameColumns(row, first, ATTEMPT_OUTCOMES);
  const attempts = sum(Object.values(attemptOutcomes));
  const admitted = sum(ADMITTED_OUTCOMES.map((outcome) => attemptOutcomes[outcome]));
  return { attempts, admitted, attemptOutcomes };
}
