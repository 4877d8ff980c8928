import { LIBRARIES } from "../libraries";
import type { Meaning, SpanRule } from "../libraries/library";
import type { AttributeReader } from "./attribute-reader";

const SPAN_RULES = LIBRARIES.flatMap((library) => library.spans ?? []);

export type InterpretedSpan = Meaning & { callee?: string; destination?: string };

function apply(rule: SpanRule, reading: AttributeReader): InterpretedSpan | undefined {
  const { scope, name, kind, events } = reading.span;
  const named = rule.name?.exec(name);
  const values = Object.entries(rule.values ?? {}).map(([key, pattern]) => pattern.exec(reading.raw(key) ?? ""));
  const matches =
    named !== null &&
    !values.includes(null) &&
    (rule.kind ?? kind) === kind &&
    (rule.scope?.test(scope.name) ?? true) &&
    (rule.has?.every((key) => reading.raw(key) !== undefined) ?? true) &&
    (!rule.event || events.some((event) => rule.event?.test(event.name)));
  if (!matches) return undefined;
  return rule.captures ? { ...rule.means, [rule.captures]: named?.[1] ?? values[0]?.[1] } : rule.means;
}

/** What the libraries' tables say of a span. */
export function interpretSpan(reading: AttributeReader): InterpretedSpan {
  const meanings = SPAN_RULES.flatMap((rule) => apply(rule, reading) ?? []);
  // An error's name goes with the result that its own rule gives.
  const { result, error } = meanings.find((meaning) => meaning.result) ?? {};
  return Object.assign({}, ...meanings.reverse(), { result, error });
}
