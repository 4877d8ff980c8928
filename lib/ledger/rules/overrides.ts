// Applies the user's own rules from the configuration: spans to ignore, default deadlines, and outcomes for errors.

import type { Fact } from "../facts/fact";
import type { Layer } from "../facts/layer";
import type { AttemptOutcome } from "../facts/outcomes";
import { type Attempt, statedError, statedOutcome } from "./attempts";
import type { SourceDeclarations } from "./sampling";

/** What one of the user's rules applies to. A property that is left out matches anything, and `*` matches any text. */
export interface Target {
  operation?: string;
  from?: string | null;
  to?: string;
}

export interface Overrides {
  /** Deadlines for operations that state none. A rule's layer is matched against the layer of the first entry. */
  deadlines: (Target & { afterMs: number })[];
  ignore: (Target & { service?: string; span?: string })[];
  errors: (Target & { error: string; outcome: AttemptOutcome })[];
  /** This is left out unless a sampling rate is declared. */
  sources?: SourceDeclarations;
}

const compiledPatterns = new Map<string, RegExp>();

function matches(pattern: string | null | undefined, text: string | null): boolean {
  if (pattern === undefined || pattern === text) return true;
  if (pattern === null || text === null || !pattern.includes("*")) return false;
  if (!compiledPatterns.has(pattern))
    compiledPatterns.set(pattern, new RegExp(`^${pattern.replace(/[^\w\s*]/g, "\\$&").replace(/\*+/g, ".*")}$`, "s"));
  return (compiledPatterns.get(pattern) as RegExp).test(text);
}

export const matchesLayer = ({ from, to }: Target, layer: Layer): boolean =>
  matches(from, layer.from) && matches(to, layer.to);

/** Returns a test for the spans that the user ignores in an operation, or undefined if no rule applies to its name. */
export function makeIgnoreTest({ ignore }: Overrides, name: string): ((fact: Fact) => boolean) | undefined {
  const rules = ignore.filter(({ operation }) => matches(operation, name));
  if (rules.length === 0) return undefined;
  return ({ shape }) => {
    const layer = shape.kind === "client" || shape.kind === "producer" ? shape.callingLayer : shape.ownLayer;
    return rules.some(
      (rule) => matches(rule.service, shape.service) && matches(rule.span, shape.name) && matchesLayer(rule, layer),
    );
  };
}

/** Returns the deadline that the user's rules give to an operation, in epoch microseconds. */
export function findConfiguredDeadline(
  { deadlines }: Overrides,
  name: string,
  firstEntry: Attempt | undefined,
  startedAt: number,
): number | undefined {
  if (!firstEntry) return undefined;
  // A wrapper is not in a layer, so its first call is matched in its place.
  const { layer } = (firstEntry.wrapper && firstEntry.children[0]) || firstEntry;
  const rule = deadlines.find((each) => matches(each.operation, name) && matchesLayer(each, layer));
  const allowedMicros = rule && Math.round(rule.afterMs * 1000);
  return allowedMicros && startedAt + allowedMicros;
}

/** Returns the outcome that the user's rules give to an attempt's error. A stated `attempt.outcome` wins over them. */
export function findConfiguredOutcome(
  { errors }: Overrides,
  name: string,
  attempt: Attempt,
): AttemptOutcome | undefined {
  if (errors.length === 0 || statedOutcome(attempt) || attempt.outer.fact.shape.result === "ok") return undefined;
  const error = statedError(attempt);
  if (!error) return undefined;
  const rule = errors.find(
    (each) => matches(each.error, error) && matches(each.operation, name) && matchesLayer(each, attempt.layer),
  );
  return rule?.outcome;
}
