import type { MeasureName } from "../../config/alert-names";
import { formatCount, formatDuration, formatNumber, formatShare, formatTimes } from "../../format";
import { afterDeadlineShare, countExpired, retryRate, usefulShare } from "./figures";
import type { Summary } from "./summary";

export interface Measure {
  words: string;
  format(value: number): string;
  /** Null when there is nothing to measure it on. */
  of(summary: Summary): number | null;
  /** It is a ratio or a percentile, and says little about a handful of operations. */
  relative: boolean;
  /** What picks out the operations behind it. */
  shownBy: Record<string, string>;
}

const count = (words: string, of: Measure["of"], shownBy = {}): Measure => ({
  words,
  format: formatCount,
  of,
  relative: false,
  shownBy,
});
const relative = (words: string, format: Measure["format"], of: Measure["of"], shownBy = {}): Measure => ({
  words,
  format,
  of,
  relative: true,
  shownBy,
});

const outcome = (words: string, name: keyof Summary["outcomes"]): Measure =>
  count(words, ({ outcomes }) => outcomes[name], { outcome: name });
const timeToUseful = (percentile: keyof Summary["timeToUsefulMs"]): Measure =>
  relative(
    `The ${percentile} time to a useful result`,
    formatDuration,
    ({ timeToUsefulMs }) => timeToUsefulMs[percentile],
    { outcome: "useful" },
  );

/** Each number that a limit can be set on, by an alert or by `goodput check`. */
export const MEASURES: Record<MeasureName, Measure> = {
  demand: count("Demand", ({ demand }) => demand),
  attempts: count("The number of attempts", ({ attempts }) => attempts, { sort: "attempts" }),
  admitted: count("The number of admitted attempts", ({ admitted }) => admitted, { sort: "work" }),
  useful: outcome("The number of useful results", "useful"),
  failed: outcome("The number of failed operations", "failed"),
  rejected: outcome("The number of rejected operations", "rejected"),
  uncertain: outcome("The number of uncertain operations", "uncertain"),
  pending: outcome("The number of queued operations", "pending"),
  expired: count("The number of expired or late operations", countExpired, {
    outcome: "expired,late",
  }),
  exhausted: count("The number of operations that retried in vain", ({ exhausted }) => exhausted, {
    with: "exhausted",
  }),
  degraded: count("The number of degraded results", ({ degraded }) => degraded, { with: "degraded" }),
  timeouts: count("The number of timeouts", ({ timeouts }) => timeouts, { with: "timeout" }),
  duplicateEffects: count("The number of duplicate effects", ({ duplicateEffects }) => duplicateEffects, {
    with: "duplicateEffects",
  }),
  possibleDuplicates: count("The number of possible duplicates", ({ possibleDuplicates }) => possibleDuplicates, {
    with: "possibleDuplicates",
  }),
  conflicts: count("The number of conflicting ids", ({ conflicts }) => conflicts, { with: "conflict" }),
  amplification: relative("Amplification", formatTimes, ({ amplification }) => amplification, {
    with: "retry",
    sort: "attempts",
  }),
  retryRate: relative("The retry rate", formatShare, retryRate, {
    with: "retry",
  }),
  retryDelayMs: relative("The mean retry delay", formatDuration, ({ retryDelayMs }) => retryDelayMs, { with: "retry" }),
  usefulShare: relative("The useful share of operations", formatShare, usefulShare, {
    outcome: "late,expired,uncertain,rejected,failed,deadLettered",
  }),
  afterDeadlineShare: relative("The share of work past its deadline", formatShare, afterDeadlineShare, {
    with: "workAfterDeadline",
  }),
  costPerUseful: relative(
    "The cost of a useful result",
    formatNumber,
    ({ cost }) => (cost.pricedShare ? cost.perUseful : null),
    { sort: "cost" },
  ),
  p50Ms: timeToUseful("p50"),
  p90Ms: timeToUseful("p90"),
  p99Ms: timeToUseful("p99"),
};
