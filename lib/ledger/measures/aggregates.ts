import { ATTEMPT_OUTCOMES, OPERATION_OUTCOMES } from "../facts/outcomes";
import { columns, SumTable } from "./sum-table";

// Sealed totals are stored in these layouts for good. Add a column at the end; any other change needs a migration.

const attemptOutcomes = ATTEMPT_OUTCOMES.length;

export const TOTALS = columns({
  steps: 1,
  work: 1,
  outcomes: OPERATION_OUTCOMES.length,
  attemptOutcomes,
  waste: 1,
  retries: 1,
  timeouts: 1,
  afterDeadline: 1,
  cost: 1,
  priced: 1,
  inferred: 1,
  degraded: 1,
  conflicts: 1,
  missingParents: 1,
  duplicateEffects: 1,
  possibleDuplicates: 1,
  oneSided: 1,
  skewed: 1,
  sampled: 1,
  /** Sampled operations in several traces, which no weight can be given to. */
  unweighable: 1,
  /** In thousandths, what the sampled operations stand for beyond themselves. */
  unseenDemand: 1,
  unseenAttempts: 1,
  /** Operations that retried and still did not get done. */
  exhausted: 1,
  /** Summed over retries. */
  backoff: 1,
  // Attempts with each of the flags of the same name.
  nestedRetries: 1,
  outlasting: 1,
  hopelessRetries: 1,
  retriesWhileOpen: 1,
  slow: 1,
  ranOn: 1,
});
export const FLOW = columns({
  demand: 1,
  useful: 1,
  attemptOutcomes,
  // These three are kept only by layer.
  enqueued: 1,
  dequeued: 1,
  /** A callee's success after its caller had gone. */
  finishedLate: 1,
});
export const PLACES = columns({
  admission: 1,
  executing: 1,
  inDependency: 1,
  waiting: 1,
  bulkheadActive: 1,
  bulkheadLimit: 1,
  queueDepth: 1,
  queueReports: 1,
  queueLimit: 1,
  bulkheadReports: 1,
  deliveries: 1,
});
export const SERVICE = columns({ operations: 1, inferred: 1, withDeadline: 1 });
export const TRAITS = columns({ calling: 1, receiving: 1 });
/** `unserved`: refused, or left waiting. */
export const MEMBER = columns({ demand: 1, useful: 1, unserved: 1, attempts: 1, steps: 1, work: 1, waste: 1, cost: 1 });

/** Tries from this one on are counted together. */
export const LAST_TRY = 8;
/** Enough coarse bins for any duration. */
export const BINS = 512;
/** A layer's distributions, side by side. `backoff` has bins for each try from the second. */
export const SPREAD = columns({
  tried: LAST_TRY,
  succeeded: LAST_TRY,
  latency: BINS,
  useful: BINS,
  waiting: BINS,
  /** How long the callee took over what it got done, and how long callers waited before giving up. */
  served: BINS,
  timedOut: BINS,
  backoff: BINS * (LAST_TRY - 1),
});

/** The sheets of a tally, and their widths. The flows count each event where it happened; the rest, where its operation started. */
const WIDTHS = {
  /** One row, keyed 0. */
  totals: TOTALS.width,
  flow: FLOW.width,
  /** Times to a useful result, keyed by fine bin. */
  times: 1,
  /** Keyed by layer: the operations that crossed it, and the attempts in it. */
  layers: TOTALS.width,
  layerFlow: FLOW.width,
  places: PLACES.width,
  /** Keyed by `pairKey(layer, traits)`. */
  traits: TRAITS.width,
  /** Keyed by service. */
  services: SERVICE.width,
  /** Keyed by `pairKey(dimension's index, term)`. The operations that have no value of a dimension may be left out of its rows. */
  members: MEMBER.width,
  /** Keyed by layer × SPREAD.width + a place in SPREAD. */
  spreads: 1,
} as const;

export type AggregatePart = keyof typeof WIDTHS;
export const PARTS = Object.keys(WIDTHS) as AggregatePart[];
export const isFlow = (part: AggregatePart): boolean => part === "flow" || part === "layerFlow";

/** The measures of a set of operations. A question that needs only some parts leaves the others out. */
export type Aggregates<P extends AggregatePart = AggregatePart> = Record<P, SumTable> &
  Partial<Record<AggregatePart, SumTable>>;

export function emptyAggregates<P extends AggregatePart>(parts: readonly P[]): Aggregates<P> {
  const aggregates: Partial<Record<AggregatePart, SumTable>> = {};
  for (const part of PARTS) aggregates[part] = parts.includes(part as P) ? new SumTable(WIDTHS[part]) : undefined;
  return aggregates as Aggregates<P>;
}

export function addAggregates<P extends AggregatePart>(
  into: Aggregates<P>,
  aggregates: Aggregates<P>,
  parts: readonly P[],
): void {
  for (const part of parts) into[part].addSumTable(aggregates[part]);
}

export function sumAggregates<P extends AggregatePart>(
  aggregatesList: Aggregates<P>[],
  parts: readonly P[],
): Aggregates<P> {
  const total = emptyAggregates(parts);
  for (const aggregates of aggregatesList) addAggregates(total, aggregates, parts);
  return total;
}

/** How much memory its sheets take. */
export const aggregatesBytes = (aggregates: Aggregates<never>): number =>
  PARTS.reduce((bytes, part) => bytes + (aggregates[part]?.bytes ?? 0), 0);

const PAIR_RANGE = 2 ** 26;
export const pairKey = (first: number, second: number): number => first * PAIR_RANGE + second;
export const splitPairKey = (key: number): [number, number] => [Math.floor(key / PAIR_RANGE), key % PAIR_RANGE];
