// A dimension is a property of an operation that totals can be filtered and split by. Storage, the API, the commands,
// alerts and the pages all take their dimensions from this table.

interface DimensionDefinition {
  /** The attribute that gives the value. The user's configuration can map other keys to it. */
  attribute: string;
  /**
   * `earliestSpan` takes the value from the operation's earliest span that has the attribute, on the span or on its
   * resource. Each distinct value makes a new span shape, so it suits attributes with few values.
   * `ownRule` means that `buildOperation` works the value out.
   */
  source: "earliestSpan" | "ownRule";
  /** Roughly how many values a system has. This affects only speed. */
  usualValues: number;
  /** Sealed totals are kept by the hour for such a dimension, and by the minute for others. Never change it once released. */
  hasManyValues: boolean;
  /** The value says what work was asked for, and not where or how it was handled. Compare checks that such mixes match. */
  describesDemand: boolean;
}

/** Stored accounts and sealed totals refer to a dimension by its position, so add a new one at the end. */
export const DIMENSION_TABLE = {
  environment: {
    attribute: "deployment.environment.name",
    source: "ownRule",
    usualValues: 3,
    hasManyValues: false,
    describesDemand: false,
  },
  name: {
    attribute: "operation.name",
    source: "ownRule",
    usualValues: 200,
    hasManyValues: false,
    describesDemand: true,
  },
  class: {
    attribute: "operation.class",
    source: "earliestSpan",
    usualValues: 5,
    hasManyValues: false,
    describesDemand: true,
  },
  tenant: {
    attribute: "operation.tenant",
    source: "ownRule",
    usualValues: 1000,
    hasManyValues: true,
    describesDemand: true,
  },
  policy: {
    attribute: "attempt.policy",
    source: "ownRule",
    usualValues: 10,
    hasManyValues: false,
    describesDemand: false,
  },
} as const satisfies Record<string, DimensionDefinition>;

type DimensionTable = typeof DIMENSION_TABLE;
export type Dimension = keyof DimensionTable;
export type SpanDimension = {
  [D in Dimension]: DimensionTable[D]["source"] extends "earliestSpan" ? D : never;
}[Dimension];
export type SpanDimensionAttribute = DimensionTable[SpanDimension]["attribute"];
export type DimensionValues = Record<Dimension, string | null>;

export const DIMENSIONS = Object.keys(DIMENSION_TABLE) as Dimension[];

export const DIMENSIONS_FEWEST_VALUES_FIRST = DIMENSIONS.toSorted(
  (a, b) => DIMENSION_TABLE[a].usualValues - DIMENSION_TABLE[b].usualValues,
);
export const SPAN_DIMENSIONS = DIMENSIONS.filter(
  (dimension): dimension is SpanDimension => DIMENSION_TABLE[dimension].source === "earliestSpan",
);
export const MANY_VALUED_DIMENSIONS = DIMENSIONS.filter((dimension) => DIMENSION_TABLE[dimension].hasManyValues);
export const DEMAND_DIMENSIONS = DIMENSIONS.filter((dimension) => DIMENSION_TABLE[dimension].describesDemand);

/** Makes an object with one property for each dimension. */
export const mapDimensions = <T>(make: (dimension: Dimension) => T): Record<Dimension, T> =>
  Object.fromEntries(DIMENSIONS.map((dimension) => [dimension, make(dimension)])) as Record<Dimension, T>;

export const filtersManyValued = (filter: Partial<Record<Dimension, unknown>>): boolean =>
  MANY_VALUED_DIMENSIONS.some((dimension) => filter[dimension] !== undefined);
