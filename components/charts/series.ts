import { OUTCOME_STYLES, type Outcome } from "../outcome";
import type { LinkSettings } from "../view/href";

export interface ChartSeries {
  /** The name of the series in the timeline. */
  key: string;
  label: string;
  color: string;
  dash?: string;
  /** In a stacked chart, draws the series as a line that is not part of the stack. */
  overStack?: boolean;
  /** The parameters that list the operations behind the series. */
  behind?: LinkSettings;
  /** True if the series comes from a model, so that there are no operations to link to. */
  modelled?: boolean;
  /** Hides the series while all its values are zero. */
  optional?: boolean;
}

export const INK = "var(--ink)";
export const ATTEMPTS = "var(--attempts)";

export const outcomeSeries = (
  prefix: string,
  outcomes: readonly Outcome[],
  behind: (outcome: Outcome) => LinkSettings,
): ChartSeries[] =>
  outcomes.map((outcome, at) => ({
    key: prefix + outcome,
    label: OUTCOME_STYLES[outcome].label,
    color: OUTCOME_STYLES[outcome].color,
    behind: behind(outcome),
    optional: at > 0,
  }));
