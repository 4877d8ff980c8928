import { OUTCOMES, type Outcome } from "../outcome";
import type { Settings } from "../view/href";

export interface ChartSeries {
  /** Its name in the timeline. */
  key: string;
  label: string;
  color: string;
  dash?: string;
  /** Drawn under the others, for a line that often lies on one of them. */
  beneath?: boolean;
  /** What picks out the operations behind it. */
  behind?: Settings;
  /** No operations are behind it. */
  modelled?: boolean;
  /** Left out while it is all zeros. */
  optional?: boolean;
}

export const INK = "var(--ink)";
export const ATTEMPTS = "var(--attempts)";

export const outcomeSeries = (
  prefix: string,
  outcomes: readonly Outcome[],
  behind: (outcome: Outcome) => Settings,
): ChartSeries[] =>
  outcomes.map((outcome, at) => ({
    key: prefix + outcome,
    label: OUTCOMES[outcome].label,
    color: OUTCOMES[outcome].color,
    behind: behind(outcome),
    optional: at > 0,
  }));
