// Reads the counts of each subject that is judged by itself: all the selected operations, and each operation name.

import { MEMBER, splitPairKey } from "../../ledger/measures/aggregates";
import { countLost } from "../../queries/core/figures";
import { toMillis } from "../../queries/core/selection";
import type { LogTimeSums } from "../chance";
import type { History } from "../history";
import type { CountedPeriod, DemandPeriod, SystemPeriod } from "../periods";

/** The operations of one subject that started in one period. */
export interface SubjectPeriod extends DemandPeriod {
  useful: number;
  /** The operations that ended without a useful result. */
  lost: number;
  attempts: number;
  steps: number;
  /** The times to a useful result. They are known only for names. */
  logTimes: LogTimeSums;
  usefulMs: number;
}

export interface Subject {
  /** Null stands for all the selected operations. */
  name: string | null;
  periods: SubjectPeriod[];
}

const readWhole = ({ t, seconds, totals }: CountedPeriod): SubjectPeriod => ({
  t,
  seconds,
  totals,
  useful: totals.outcomes.useful,
  lost: countLost(totals),
  attempts: totals.attempts,
  steps: totals.steps,
  logTimes: [0, 0, 0],
  usefulMs: 0,
});

function readName({ t, seconds, totals, aggregates: { members } }: SystemPeriod, key: number): SubjectPeriod {
  const row = members.peek(key);
  const demand = row[MEMBER.demand] as number;
  const useful = row[MEMBER.useful] as number;
  return {
    t,
    seconds,
    totals: { demand },
    useful,
    // Totals that an earlier release sealed do not count a name's queued operations, which are not lost.
    lost: Math.min(demand - useful - (row[MEMBER.unjudged] as number), countLost(totals)),
    attempts: row[MEMBER.attempts] as number,
    steps: row[MEMBER.steps] as number,
    logTimes: [row[MEMBER.usefulLogs], row[MEMBER.timed], row[MEMBER.usefulSquares]] as LogTimeSums,
    usefulMs: toMillis(row[MEMBER.usefulTime] as number),
  };
}

/** Returns the periods of the operations that crossed the selected layer, or else of all operations. */
export const selectPeriods = ({ periods, layerHistories, selectedLayer }: History): CountedPeriod[] =>
  selectedLayer ? (layerHistories.find(({ text }) => text === selectedLayer.text)?.periods ?? []) : periods;

/** Totals by name do not say which layers were crossed, so a selected layer is judged only as a whole. */
export const listSubjects = (history: History): Subject[] => [
  { name: null, periods: selectPeriods(history).map(readWhole) },
  ...(history.selectedLayer ? [] : history.names).map((key) => ({
    name: history.lookUpText(splitPairKey(key)[1]),
    periods: history.periods.map((period) => readName(period, key)),
  })),
];
