import type { History } from "./history";

/** Each may explain those after it, when they are seen together. */
export const KINDS = [
  "demand_surge",
  "metastable",
  "layered_retries",
  "timeout_too_tight",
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
  "duplicate_effects",
  "key_conflict",
] as const;
export type FindingKind = (typeof KINDS)[number];

export const SEVERITIES = ["critical", "warning", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** What a rule sees. Times are epoch milliseconds. */
export interface Observation {
  /** The term of the layer at fault. */
  layer?: number;
  startedAt: number;
  endedAt: number;
  title: string;
  action: string;
  /** The figures behind it. */
  evidence: Record<string, number | string | null>;
  /** The parameters of the list of operations that show it. */
  shownBy: Record<string, string>;
  /** Of the signs in layers that call one another, only the strongest is reported. */
  strength?: number;
}

/** A pure function of what happened. */
export type FindingRule = (history: History) => Observation[];

export interface Finding extends Omit<Observation, "layer" | "endedAt" | "strength"> {
  id: string;
  kind: FindingKind | "slow_calls";
  severity: Severity;
  from: string | null;
  to: string | null;
  /** Null while it lasts. */
  endedAt: number | null;
  /** How many of the operations that it touched were not useful, or took effect twice. */
  harm: number;
  /** The finding that this is a symptom of. */
  cause: string | null;
  /** The names in its layer, and the commonest in the layers that are joined to that by calls. */
  around: string[];
  examples: { id: string; scope: string | null; environment: string | null }[];
}
