import type { TraceShare } from "../assembly/assemble";
import type { OperationKey } from "../assembly/operation-key";
import type { DimensionValues } from "../dimensions";
import { compareText, earlier, type Fact } from "../facts/fact";
import { append, EMPTY_LIST, SmallMap, sortInPlace } from "../small-collections";
import { judgeAttempt } from "./attempt-outcome";
import { buildAttempts } from "./attempts";
import { applyDeadlines, isAsynchronous, markEntries } from "./entries";
import {
  judgeOperation,
  neededFallback,
  type OutcomeDecision,
  type OutcomeEvidence,
  type Resolution,
} from "./operation-outcome";
import { defaultDeadline, makeIgnoreTest, type Overrides, outcomeByRule } from "./overrides";
import { buildSides, type Side } from "./sides";
import { withSpanDimensions } from "./span-dimensions";
import { groupSteps } from "./steps";

/** Everything that the ledger concludes about one operation. Times are epoch microseconds. */
export interface Operation extends OutcomeEvidence {
  key: OperationKey;
  name: string;
  dimensions: DimensionValues;
  startedAt: number;
  endedAt: number;
  verdict: OutcomeDecision;
  degraded: boolean;
  conflict: boolean;
  /** The most that any of its spans stands for, if they were sampled. */
  weight: number | null;
  traces: number;
  /** In order. */
  services: string[];
}

const earliest = (held: Fact | undefined, next: Fact): Fact => (held && earlier(held, next) < 0 ? held : next);

const POLICIES_NAMED = 20;

/** The policy of an operation names every `attempt.policy` that its spans state, in order. */
function joinedPolicies(policies: Set<string>): string {
  const more = policies.size > POLICIES_NAMED ? " + more" : "";
  return [...policies].sort().slice(0, POLICIES_NAMED).join(" + ") + more;
}

const anyStatesOutcome = (sides: Side[], ignored: ((fact: Fact) => boolean) | undefined): boolean =>
  sides.some(({ fact }) => fact.shape.statedOutcome && !ignored?.(fact));

/**
 * Accounts for one operation from its share of each trace, in any order. It is undefined while its spans
 * are only context: no attempt, and no stated outcome.
 */
export function buildOperation(
  shares: readonly TraceShare[],
  resolution: Resolution | undefined,
  overrides: Overrides,
  now: number,
): Operation | undefined {
  const key = shares[0]?.key;
  const whole = buildSides(shares);
  if (!key) return undefined;

  let first: Fact | undefined;
  let named: Fact | undefined;
  let tenanted: Fact | undefined;
  let fingerprint: string | undefined;
  let conflict = false;
  let policies: Set<string> | undefined;
  let endedAt = 0;
  let weight = 0;
  const seen = new SmallMap<string, true>();
  let services: string[] = EMPTY_LIST;
  for (const { fact } of whole.all) {
    first = earliest(first, fact);
    if (fact.shape.operationName !== null) named = earliest(named, fact);
    if (fact.tags.tenant !== undefined) tenanted = earliest(tenanted, fact);
    fingerprint ??= fact.tags.fingerprint;
    if (fact.shape.policy !== null) policies = (policies ?? new Set<string>()).add(fact.shape.policy);
    conflict ||= (fact.tags.fingerprint ?? fingerprint) !== fingerprint;
    if (!seen.get(fact.shape.service) && seen.add(fact.shape.service, true))
      services = append(services, fact.shape.service);
    weight = Math.max(weight, fact.shape.weight ?? 0);
    endedAt = Math.max(endedAt, fact.end);
  }

  const name = named?.shape.operationName ?? (whole.outermost[0]?.fact ?? (first as Fact)).shape.name;
  const ignored = makeIgnoreTest(overrides, name);
  const { all: sides, outermost } = ignored ? buildSides(shares, ignored) : whole;
  if (outermost.length === 0 && !anyStatesOutcome(sides, ignored)) return undefined;

  const { all: attempts, roots } = buildAttempts(outermost);
  const async = isAsynchronous(sides, roots);
  const entries = markEntries(attempts, roots, async);
  const allowed = defaultDeadline(overrides, name, entries[0]);
  const deadline = applyDeadlines(sides, attempts, allowed && (first as Fact).start + allowed);
  for (const attempt of attempts) attempt.outcome = outcomeByRule(overrides, name, attempt) ?? judgeAttempt(attempt);
  const steps = groupSteps(attempts, roots, key);
  const evidence: OutcomeEvidence = { sides, attempts, entries, steps, async, deadline, resolution };
  const verdict = judgeOperation(evidence, now);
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
    dimensions: withSpanDimensions(
      {
        environment: key.environment,
        name,
        tenant: tenanted?.tags.tenant ?? null,
        policy: policies ? joinedPolicies(policies) : null,
      },
      whole.all,
    ),
    startedAt: (first as Fact).start,
    endedAt,
    verdict,
    degraded: verdict.outcome === "useful" && neededFallback(evidence),
    conflict,
    weight: weight || null,
    traces: shares.length,
    services: sortInPlace(services, compareText),
  };
}

/** Its messages' ids and its business keys: what else it can be looked up by. */
export function collectAliases({ key, sides }: Operation): Set<string> | undefined {
  let aliases: Set<string> | undefined;
  for (const { fact, messageId } of sides) {
    if (messageId !== undefined && messageId !== key.id) aliases = (aliases ?? new Set<string>()).add(messageId);
    for (const value of fact.tags.businessKeys ?? EMPTY_LIST) aliases = (aliases ?? new Set<string>()).add(value);
  }
  return aliases;
}
