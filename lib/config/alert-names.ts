// The names that an alert rule may refer to. The compiler checks that the queries and the findings implement each one.

export const MEASURE_NAMES = [
  "demand",
  "attempts",
  "admitted",
  "useful",
  "failed",
  "rejected",
  "uncertain",
  "pending",
  "expired",
  "exhausted",
  "degraded",
  "timeouts",
  "duplicateEffects",
  "possibleDuplicates",
  "conflicts",
  "hangUps",
  "amplification",
  "retryRate",
  "retryDelayMs",
  "usefulShare",
  "clientErrorShare",
  "afterDeadlineShare",
  "costPerUseful",
  "p50Ms",
  "p90Ms",
  "p99Ms",
] as const;
export type MeasureName = (typeof MEASURE_NAMES)[number];

/** The order matters: when two findings are seen together, the earlier kind may be the cause of the later one. */
export const FINDING_KINDS = [
  "demand_surge",
  "metastable",
  "timeout_too_tight",
  "dependency_failing",
  "dependency_slow",
  "pool_exhausted",
  "layered_retries",
  "timeout_inversion",
  "non_retryable_retried",
  "breaker_flapping",
  "retry_while_open",
  "backlog_growing",
  "starvation",
  "retry_storm",
  "fallback_overload",
  "breaker_open",
  "bulkhead_saturated",
  "synchronized_retries",
  "work_after_deadline",
  "error_shift",
  "client_error_jump",
  "duplicate_effects",
  "key_conflict",
] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

/** These kinds are reported before anything has failed. No alert or check can be set on them. */
export const WARNING_KINDS = ["slow_calls"] as const;
export type WarningKind = (typeof WARNING_KINDS)[number];

export const SEVERITIES = ["critical", "warning", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];
