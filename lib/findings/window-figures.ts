// Makes the figures of a finding agree with the window that is shown, and keeps them the same once that window has passed.

import type { Totals } from "../queries/core/summary";
import { type Finding, type Observation, readSubject } from "./finding";
import type { History } from "./history";
import { type CountedPeriod, isWithin, type Period, type TimeRange, total } from "./periods";

/** Some findings are about the operations with one flag. The key is the flag's value in the parameter `with`. */
const FLAGGED: Record<string, (totals: Totals) => number> = {
  duplicateEffects: ({ duplicateEffects }) => duplicateEffects,
  conflict: ({ conflicts }) => conflicts,
  clientError: ({ clientErrors }) => clientErrors,
};

/** Returns the part of an observation's operations that started in the window. */
export function measureShareWithin(
  { startedAt, endedAt, shownBy }: Observation,
  periods: CountedPeriod[],
  window: TimeRange,
): number {
  const read = FLAGGED[shownBy.with ?? ""] ?? (({ demand }: Totals) => demand);
  const count = (some: CountedPeriod[]): number => total(some, ({ totals }) => read(totals));
  const during = periods.filter((period) => isWithin(period, { from: startedAt, to: endedAt }));
  return count(during.filter((period) => isWithin(period, window))) / (count(during) || 1);
}

/** Returns the history as it was at `end`. */
export function cutHistory(history: History, end: number): History {
  const cut = <M extends Period>(periods: M[]): M[] => periods.filter(({ t }) => t < end);
  return {
    ...history,
    periods: cut(history.periods),
    layerHistories: history.layerHistories.map((each) => ({ ...each, periods: cut(each.periods) })),
    allLoad: history.allLoad && cutHistory(history.allLoad, end),
    arrived: history.arrived && cutHistory(history.arrived, end),
  };
}

/**
 * Gives a finding the words and figures that it had at the end of the window, so that later data does not change them.
 * A finding that could not yet be seen then keeps its own.
 */
export function takeFiguresAtEnd(finding: Finding, atEnd: Finding[]): Finding {
  const earlier = atEnd.find(
    (other) =>
      other.kind === finding.kind &&
      other.from === finding.from &&
      other.to === finding.to &&
      readSubject(other) === readSubject(finding) &&
      other.startedAt < (finding.endedAt ?? Infinity) &&
      finding.startedAt < (other.endedAt ?? Infinity),
  );
  if (!earlier) return finding;
  const { title, action, evidence, harm, severity } = earlier;
  return { ...finding, title, action, evidence, harm, severity };
}
