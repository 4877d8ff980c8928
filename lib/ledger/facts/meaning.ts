import { LIBRARIES } from "../libraries";
import type { Meaning, SpanRule } from "../libraries/library";
import type { AttributeReader } from "./attribute-reader";

const SPAN_RULES = LIBRARIES.flatMap((library) => library.spans ?? []);

export type InterpretedSpan = Meaning & { callee?: string; destination?: string; system?: string };

function applyRule(rule: SpanRule, reader: AttributeReader): InterpretedSpan | undefined {
  const { scope, name, kind, events } = reader.span;
  const named = rule.name?.exec(name);
  const values = Object.entries(rule.values ?? {}).map(([key, pattern]) => pattern.exec(reader.raw(key) ?? ""));
  const matches =
    named !== null &&
    !values.includes(null) &&
    (rule.kind ?? kind) === kind &&
    (rule.scope?.test(scope.name) ?? true) &&
    (rule.has?.every(reader.hasKey) ?? true) &&
    !rule.lacks?.some(reader.hasKey) &&
    (!rule.event || events.some((event) => rule.event?.test(event.name)));
  if (!matches) return undefined;
  return rule.captures ? { ...rule.means, [rule.captures]: named?.[1] ?? values[0]?.[1] } : rule.means;
}

/** Returns what the libraries' tables say about a span. For each property, the first rule that matches wins. */
export function interpretSpan(reader: AttributeReader): InterpretedSpan {
  const meanings = SPAN_RULES.flatMap((rule) => applyRule(rule, reader) ?? []);
  // The error's name and the result must come from the same rule.
  const { result, error } = meanings.find((meaning) => meaning.result) ?? {};
  return Object.assign({}, ...meanings.reverse(), { result, error });
}
