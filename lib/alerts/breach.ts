import type { AlertRule } from "../config/alerts";
import type { Measure } from "../queries/core/measures";
import type { Breach } from "./state";

export const buildPath = (path: string, settings: Record<string, string | number | undefined>): string =>
  `${path}?${new URLSearchParams(Object.entries(settings).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])))}`;

/** Returns undefined unless the value is past one of the rule's limits. `more` follows the value in the sentence. */
export function checkLimits(
  { above = Infinity, below = -Infinity, severity = "warning", where = {} }: AlertRule,
  { words, format }: Pick<Measure, "words" | "format">,
  value: number | null,
  more = "",
): Omit<Breach, "path" | "around" | "explains"> | undefined {
  if (value === null || (value <= above && value >= below)) return undefined;
  const scope = Object.entries(where)
    .flatMap(([name, wanted]) => (name === "queue" ? [] : `${name} ${wanted}`))
    .join(", ");
  const limit = value > above ? `above ${format(above)}` : `below ${format(below)}`;
  return {
    subject: "",
    severity,
    sentence: `${words}${scope && ` for ${scope}`} is ${format(value)}${more}, which is ${limit}.`,
    cause: null,
    layer: null,
  };
}
