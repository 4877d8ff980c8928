import type { Fact } from "../facts/fact";
import type { Layer } from "../facts/layer";
import type { AttemptOutcome } from "../facts/outcomes";
import { type Attempt, STATED, stated } from "./attempts";

/** What a rule of the user's applies to. Whatever is left out matches anything, and `*` matches any text. */
export interface Target {
  operation?: string;
  from?: string | null;
  to?: string;
}

export interface Overrides {
  /** For operations that state none. A layer is matched against the first entry's. */
  deadlines: (Target & { afterMs: number })[];
  ignore: (Target & { service?: string; span?: string })[];
  errors: (Target & { error: string; outcome: AttemptOutcome })[];
}

const patterns = new Map<string, RegExp>();

function matches(pattern: string | null | undefined, text: string | null): boolean {
  if (pattern === undefined || pattern === text) return true;
  if (pattern === null || text === null || !pattern.includes("*")) return false;
  if (!patterns.has(pattern))
    patterns.set(pattern, new RegExp(`^${pattern.replace(/[^\w\s*]/g, "\\$&").replace(/\*+/g, ".*")}$`, "s"));
  return (patterns.get(pattern) as RegExp).test(text);
}

export const inLayer = ({ from, to }: Target, layer: Layer): boolean =>
  matches(from, layer.from) && matches(to, layer.to);

/** Undefined when no span of this operation is ignored. */
export const makeIgnoreTest = ({ ignore }: Overrides, name: string): ((fact: Fact) => boolean) | undefined =>
  ignore.length > 0 ? ignoredBy(ignore, name) : undefined;

function ignoredBy(ignore: Overrides["ignore"], name: string): ((fact: Fact) => boolean) | undefined {
  const rules = ignore.filter(({ operation }) => matches(operation, name));
  if (rules.length === 0) return undefined;
  return ({ shape }) => {
    const layer = shape.kind === "client" || shape.kind === "producer" ? shape.callingLayer : shape.ownLayer;
    return rules.some(
      (rule) => matches(rule.service, shape.service) && matches(rule.span, shape.name) && inLayer(rule, layer),
    );
  };
}

/** Microseconds from the operation's start. */
export function defaultDeadline(
  { deadlines }: Overrides,
  name: string,
  entry: Attempt | undefined,
): number | undefined {
  const rule =
    entry &&
    deadlines.find(
      (each) => matches(each.operation, name) && inLayer(each, ((entry.wrapper && entry.children[0]) || entry).layer),
    );
  return rule && Math.round(rule.afterMs * 1000);
}

export function outcomeByRule({ errors }: Overrides, name: string, attempt: Attempt): AttemptOutcome | undefined {
  if (errors.length === 0 || stated(attempt, STATED.outcome)) return undefined;
  const error = attempt.outer.fact.shape.result === "ok" ? undefined : stated(attempt, ({ shape }) => shape.error);
  return error
    ? errors.find((rule) => matches(rule.error, error) && matches(rule.operation, name) && inLayer(rule, attempt.layer))
        ?.outcome
    : undefined;
}
