// Applies the counting rules to one operation. Start reading the rules here.

import type { TraceShare } from "../assembly/assemble";
import type { OperationKey } from "../assembly/operation-key";
import type { DimensionValues } from "../dimensions";
import type { Fact } from "../facts/fact";
import type { BackgroundKind } from "../facts/outcomes";
import { isAnsweredClientError, judgeAttempt } from "./attempt-outcome";
import type { Attempt } from "./attempts";
import { judgeBackground } from "./background";
import { buildAttempts } from "./build-attempts";
import { applyDeadlines } from "./deadlines";
import { dropOrphans, isAsynchronous, markEntries } from "./entries";
import { findTimeRange, hasConflict, listServices, readDimensionValues, readName } from "./operation-attributes";
import {
  judgeOperation,
  neededFallback,
  type OutcomeDecision,
  type OutcomeEvidence,
  type Resolution,
} from "./operation-outcome";
import { findConfiguredDeadline, findConfiguredOutcome, makeIgnoreTest, type Overrides } from "./overrides";
import { findSamplingWeight } from "./sampling";
import { buildSides, type Sides } from "./sides";
import { groupSteps } from "./steps";

/** Everything that the ledger concludes about one operation. Times are epoch microseconds. */
export interface Operation extends OutcomeEvidence {
  key: OperationKey;
  name: string;
  dimensions: DimensionValues;
  startedAt: number;
  endedAt: number;
  decision: OutcomeDecision;
  /** True if the operation is useful, but needed a fallback. */
  degraded: boolean;
  /** True if the operation is useful only because a 404 or the like is an answer. */
  clientError: boolean;
  /** The kind of background work, which is not demand. It is undefined for an operation that was asked for. */
  background: BackgroundKind | undefined;
  /** True if its spans state different fingerprints. */
  conflict: boolean;
  /** How many operations this one stands for, or null if no sampling rate is known. */
  weight: number | null;
  /** How many traces have a span of the operation. */
  traces: number;
  /** The services that have a span in the operation, sorted by name. */
  services: string[];
}

/** Spans are only context if they describe no attempt and state no outcome. */
const isOnlyContext = ({ all, outermost }: Sides, isIgnored: ((fact: Fact) => boolean) | undefined): boolean =>
  outermost.length === 0 && !all.some(({ fact }) => fact.shape.statedOutcome && !isIgnored?.(fact));

/**
 * Builds one operation from its share of each trace. The shares may be in any order.
 * Returns undefined while the operation's spans are only context.
 */
export function buildOperation(
  shares: readonly TraceShare[],
  resolution: Resolution | undefined,
  overrides: Overrides,
  now: number,
): Operation | undefined {
  const key = shares[0]?.key;
  if (!key) return undefined;

  // The user's rules can ignore spans by the operation's name, so the name is read before any span is ignored.
  const unfiltered = buildSides(shares);
  const name = readName(unfiltered);
  const isIgnored = makeIgnoreTest(overrides, name);
  const tree = isIgnored ? buildSides(shares, isIgnored) : unfiltered;
  if (isOnlyContext(tree, isIgnored)) return undefined;
  const sides = tree.all;
  const { startedAt, endedAt } = findTimeRange(sides);

  const { all: attempts, roots } = buildAttempts(tree.outermost);
  const outermost = dropOrphans(roots);
  const async = isAsynchronous(sides, outermost);
  const entries = markEntries(attempts, outermost, async);
  const deadline = applyDeadlines(sides, attempts, findConfiguredDeadline(overrides, name, entries[0], startedAt));

  // Attempts are judged before they are grouped, because only a step that has not succeeded is taken to be retried.
  for (let at = attempts.length - 1; at >= 0; at--) {
    const attempt = attempts[at] as Attempt;
    attempt.outcome =
      findConfiguredOutcome(overrides, name, attempt) ?? judgeAttempt(attempt, key.identity === "explicit");
  }
  const steps = groupSteps(attempts, roots, key);

  const evidence: OutcomeEvidence = { sides, attempts, entries, steps, async, deadline, resolution };
  const background = shares.every((share) => share.background) ? shares[0]?.background : undefined;
  const decision = background ? judgeBackground(background, entries) : judgeOperation(evidence, now);
  return {
    sides,
    attempts,
    entries,
    steps,
    async,
    deadline,
    resolution,
    key,
    name,
    dimensions: readDimensionValues(key, name, sides),
    startedAt,
    endedAt,
    decision,
    background,
    clientError: decision.outcome === "useful" && entries.every(isAnsweredClientError) && entries.length > 0,
    degraded: decision.outcome === "useful" && neededFallback(evidence),
    conflict: hasConflict(sides),
    weight: findSamplingWeight(sides, tree.outermost[0] ?? sides[0], overrides.sources),
    traces: shares.length,
    services: listServices(sides),
  };
}

/** Collects the message ids and business keys that also find the operation. Returns undefined if there are none. */
export function collectAliases({ key, sides }: Operation): Set<string> | undefined {
  let aliases: Set<string> | undefined;
  for (const { fact, messageId } of sides) {
    const { businessKeys } = fact.tags;
    if (messageId !== undefined && messageId !== key.id) aliases = (aliases ?? new Set<string>()).add(messageId);
    if (businessKeys) for (const value of businessKeys) aliases = (aliases ?? new Set<string>()).add(value);
  }
  return aliases;
}
