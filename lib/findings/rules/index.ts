import type { Finding, FindingRule } from "../finding";
import { backlogGrowing } from "./backlog-growing";
import { breakerFlapping } from "./breaker-flapping";
import { breakerOpen } from "./breaker-open";
import { bulkheadSaturated } from "./bulkhead-saturated";
import { clientErrorJump } from "./client-error-jump";
import { demandSurge } from "./demand-surge";
import { dependencyFailing } from "./dependency-failing";
import { dependencySlow } from "./dependency-slow";
import { duplicateEffects } from "./duplicate-effects";
import { errorShift } from "./error-shift";
import { fallbackOverload } from "./fallback-overload";
import { keyConflict } from "./key-conflict";
import { layeredRetries } from "./layered-retries";
import { metastable } from "./metastable";
import { nonRetryableRetried } from "./non-retryable-retried";
import { poolExhausted } from "./pool-exhausted";
import { retryStorm } from "./retry-storm";
import { retryWhileOpen } from "./retry-while-open";
import { slowCalls } from "./slow-calls";
import { starvation } from "./starvation";
import { synchronizedRetries } from "./synchronized-retries";
import { timeoutInversion } from "./timeout-inversion";
import { timeoutTooTight } from "./timeout-too-tight";
import { workAfterDeadline } from "./work-after-deadline";

/** The compiler requires one rule for each kind that lib/config/alert-names.ts lists. */
export const RULES: Record<Finding["kind"], FindingRule> = {
  demand_surge: demandSurge,
  metastable,
  dependency_failing: dependencyFailing,
  dependency_slow: dependencySlow,
  pool_exhausted: poolExhausted,
  layered_retries: layeredRetries,
  timeout_too_tight: timeoutTooTight,
  timeout_inversion: timeoutInversion,
  non_retryable_retried: nonRetryableRetried,
  breaker_flapping: breakerFlapping,
  retry_while_open: retryWhileOpen,
  backlog_growing: backlogGrowing,
  starvation,
  retry_storm: retryStorm,
  fallback_overload: fallbackOverload,
  breaker_open: breakerOpen,
  bulkhead_saturated: bulkheadSaturated,
  synchronized_retries: synchronizedRetries,
  work_after_deadline: workAfterDeadline,
  error_shift: errorShift,
  client_error_jump: clientErrorJump,
  duplicate_effects: duplicateEffects,
  key_conflict: keyConflict,
  slow_calls: slowCalls,
};
