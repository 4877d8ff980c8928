// Whether a cause has come back since it was marked fixed.
import { groupBy, sum } from "../../collections";
import type { Cause, DeadLetterReader } from "../../store/dead-letters/store";

export interface Recurrence {
  fixedAt: number;
  fixedBy: string;
  /** How many dead letters died after the fix, in any queue. Closed ones count too. */
  count: number;
  /** How many more were first seen after the fix. Their time of death is unknown, so they may be older than the fix. */
  undated: number;
}

/** Returns an entry for each of these causes that has, or may have, recurred. */
export async function readRecurrences(
  reader: DeadLetterReader,
  causes: Map<number, Cause>,
): Promise<Map<number, Recurrence>> {
  const counts = [...causes.values()].some(({ fixed }) => fixed) ? await reader.counts("afterFix") : [];
  const recurrences = new Map<number, Recurrence>();
  // A dead letter that was replaced is left out, because its successor is counted.
  const byCause = groupBy(
    counts.filter(({ status }) => status !== "replaced"),
    ({ cause }) => cause,
  );
  for (const [id, own] of byCause) {
    const fixed = causes.get(id)?.fixed;
    const total = (wanted: number): number => sum(own.map(({ at, count }) => (at === wanted ? count : 0)));
    if (fixed) recurrences.set(id, { fixedAt: fixed.at, fixedBy: fixed.actor, count: total(0), undated: total(1) });
  }
  return recurrences;
}
