import type { MeasureName } from "../../config/alert-names";
import { formatCount, formatDuration, formatNumber, formatShare, formatTimes } from "../../format";
import { describeEstimate } from "./estimates";
import { afterDeadlineShare, clientErrorShare, countExpired, retryRate, usefulShare } from "./figures";
import type { Summary } from "./summary";

export interface Measure {
  words: string;
  format(value: number): string;
  /** Returns null when there is nothing to measure. */
  of(summary: Summary): number | null;
  /** True for a ratio or a percentile, which says little about a handful of operations. */
  relative: boolean;
  /** True for a number of operations. Only such a number has a known margin when it is estimated. */
  countsOperations?: boolean;
  /** The parameters that list the operations behind the measure. */
  shownBy: Record<string, string>;
}

const countMeasure = (words: string, of: Measure["of"], shownBy = {}): Measure => ({
  words,
  format: formatCount,
  of,
  relative: false,
  shownBy,
});
const operationCount = (...parts: Parameters<typeof countMeasure>): Measure => ({
  ...countMeasure(...parts),
  countsOperations: true,
});
const relative = (words: string, format: Measure["format"], of: Measure["of"], shownBy = {}): Measure => ({
  words,
  format,
  of,
  relative: true,
  shownBy,
});

const outcomeMeasure = (words: string, name: keyof Summary["outcomes"]): Measure =>
  operationCount(words, ({ outcomes }) => outcomes[name], { outcome: name });
const timeToUsefulMeasure = (percentile: keyof Summary["timeToUsefulMs"]): Measure =>
  relative(
    `The ${percentile} time to a useful result`,
    formatDuration,
    ({ timeToUsefulMs }) => timeToUsefulMs[percentile],
    { outcome: "useful" },
  );

/** Every measure that an alert or `goodput check` can set a limit on. */
export const MEASURES: Record<MeasureName, Measure> = {
  demand: operationCount("Demand", ({ demand }) => demand),
  attempts: countMeasure("The number of attempts", ({ attempts }) => attempts, { sort: "attempts" }),
  admitted: countMeasure("The number of admitted attempts", ({ admitted }) => admitted, { sort: "work" }),
  useful: outcomeMeasure("The number of useful results", "useful"),
  failed: outcomeMeasure("The number of failed operations", "failed"),
  rejected: outcomeMeasure("The number of rejected operations", "rejected"),
  uncertain: outcomeMeasure("The number of uncertain operations", "uncertain"),
  pending: outcomeMeasure("The number of queued operations", "pending"),
  expired: operationCount("The number of expired or late operations", countExpired, {
    outcome: "expired,late",
  }),
  exhausted: operationCount("The number of operations that retried in vain", ({ exhausted }) => exhausted, {
    with: "exhausted",
  }),
  degraded: operationCount("The number of degraded results", ({ degraded }) => degraded, { with: "degraded" }),
  timeouts: countMeasure("The number of timeouts", ({ timeouts }) => timeouts, { with: "timeout" }),
  duplicateEffects: countMeasure("The number of duplicate effects", ({ duplicateEffects }) => duplicateEffects, {
    with: "duplicateEffects",
  }),
  possibleDuplicates: countMeasure(
    "The number of possible duplicates",
    ({ possibleDuplicates }) => possibleDuplicates,
    {
      with: "possibleDuplicates",
    },
  ),
  conflicts: operationCount("The number of conflicting ids", ({ conflicts }) => conflicts, { with: "conflict" }),
  hangUps: operationCount("The number of callers that hung up", ({ hangUps }) => hangUps, { with: "hangUp" }),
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
  clientErrorShare: relative("The share of 4xx answers", formatShare, clientErrorShare, { with: "clientError" }),
  afterDeadlineShare: relative("The share of work past its deadline", formatShare, afterDeadlineShare, {
    with: "workAfterDeadline",
  }),
  costPerUseful: relative(
    "The cost of a useful result",
    formatNumber,
    ({ cost }) => (cost.pricedShare ? cost.perUseful : null),
    { sort: "cost" },
  ),
  p50Ms: timeToUsefulMeasure("p50"),
  p90Ms: timeToUsefulMeasure("p90"),
  p99Ms: timeToUsefulMeasure("p99"),
};

/** Returns the words that follow a measure's value if that value is an estimate. */
export function labelEstimate({ countsOperations }: Measure, value: number | null, summary: Summary): string {
  const words = describeEstimate(summary, countsOperations ? (value ?? 0) : undefined);
  return words ? ` (${words})` : "";
}
