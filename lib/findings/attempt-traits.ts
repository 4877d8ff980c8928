import { POOL_TIMEOUT } from "../ledger/libraries/connections";
import { OPEN_BREAKER } from "../ledger/rules/retry-faults";
import type { TraitCount } from "../queries/core/traits";

export const READ_TRAITS = ["error", "answered", "attemptKind", "breakerState", "version"] as const;

/** What the rules need of the traits of one layer's attempts in one period. */
export interface AttemptTraits {
  /** The number of attempts with each error. A 4xx answer that was not a failure is left out. */
  errors: Map<string, number>;
  /** The versions that either side reported. */
  versions: Set<string>;
  /** The number of attempts that met an open breaker, and the number that met a half-open breaker. */
  metOpen: number;
  metHalfOpen: number;
  /** The attempts that got no connection from a pool, as the calling side or the receiving side reports. */
  poolTimeouts: number;
  fallbacks: number;
  failedFallbacks: number;
}

export function summariseAttemptTraits(counts: TraitCount<(typeof READ_TRAITS)[number]>[]): AttemptTraits {
  const traits: AttemptTraits = {
    errors: new Map(),
    versions: new Set(),
    metOpen: 0,
    metHalfOpen: 0,
    poolTimeouts: 0,
    fallbacks: 0,
    failedFallbacks: 0,
  };
  for (const { error, answered, attemptKind, breakerState, version, calling, receiving } of counts) {
    if (version) traits.versions.add(version);
    if (calling > 0 && error && !answered) traits.errors.set(error, (traits.errors.get(error) ?? 0) + calling);
    if (breakerState === "open" || OPEN_BREAKER.test(error ?? "")) traits.metOpen += calling;
    if (breakerState === "half_open") traits.metHalfOpen += calling;
    if (error === POOL_TIMEOUT) traits.poolTimeouts += Math.max(calling, receiving);
    if (attemptKind === "fallback") traits.fallbacks += calling;
    if (attemptKind === "fallback" && error !== null && !answered) traits.failedFallbacks += calling;
  }
  return traits;
}

export function sumAttemptTraits(all: AttemptTraits[]): AttemptTraits {
  const traits = summariseAttemptTraits([]);
  for (const { errors, versions, ...counts } of all) {
    for (const version of versions) traits.versions.add(version);
    for (const [error, count] of errors) traits.errors.set(error, (traits.errors.get(error) ?? 0) + count);
    for (const name of Object.keys(counts) as (keyof typeof counts)[]) traits[name] += counts[name];
  }
  return traits;
}
