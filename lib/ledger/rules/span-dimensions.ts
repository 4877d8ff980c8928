import { SPAN_DIMENSIONS, type SpanDimension } from "../dimensions";
import { earlier, type Fact } from "../facts/fact";
import type { Side } from "./sides";

function findEarliestValue(sides: Side[], dimension: SpanDimension): string | null {
  let earliest: Fact | undefined;
  for (const { fact } of sides)
    if (fact.shape.dimensions?.[dimension] !== undefined && !(earliest && earlier(earliest, fact) < 0)) earliest = fact;
  return earliest?.shape.dimensions?.[dimension] ?? null;
}

/** Adds the dimensions that have no rule of their own. Each takes its value from the earliest span that has one. */
export function withSpanDimensions<T extends object>(own: T, sides: Side[]): T & Record<SpanDimension, string | null> {
  const values = own as Record<SpanDimension, string | null>;
  for (const dimension of SPAN_DIMENSIONS) values[dimension] = findEarliestValue(sides, dimension);
  return values as T & typeof values;
}
