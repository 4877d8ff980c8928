import { ATTEMPT_OUTCOMES, OPERATION_OUTCOMES } from "../facts/outcomes";
import { columns, SumTable } from "./sum-table";

// Sealed totals are stored in these layouts permanently. Add a new column at the end. Any other change needs a
// migration.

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
  /** Sampled operations in several traces. Their weight is too high if the sampler decided on each trace by itself. */
  unweighable: 1,
  /** How much the sampled operations stand for beyond themselves, in thousandths. */
  unseenDemand: 1,
  unseenAttempts: 1,
  /** Operations that retried and still did not get done. */
  exhausted: 1,
  /** The waits before retries, summed. */
  backoff: 1,
  // Each of the following columns counts the attempts that have the `AttemptFlag` of the same name.
  nestedRetries: 1,
  outlasting: 1,
  hopelessRetries: 1,
  retriesWhileOpen: 1,
  slow: 1,
  ranOn: 1,
  // Each of the following columns counts the operations that have the `OperationFlag` of that name.
  clientErrors: 1,
  hangUps: 1,
  unconfirmed: 1,
  // These two are 0 unless the row includes the operations that a sampler dropped.
  /** How many of the row's operations are such. */
  unseen: 1,
  /** The variance of that estimate. */
  variance: 1,
});
/** Events, each counted at the time when it happened. Series are drawn from these columns. */
export const FLOW = columns({
  demand: 1,
  useful: 1,
  attemptOutcomes,
  // These three are kept only by layer.
  enqueued: 1,
  dequeued: 1,
  /** Successes of a callee that came after its caller had left. */
  finishedLate: 1,
  /**
   * The attempts that open a step, and the others. Totals that were sealed before these columns were added have 0 in
   * both, so the two are complete only where they add up to the attempts.
   */
  steps: 1,
  extraAttempts: 1,
});
/** Where the time of a layer's attempts went (see `TimeBreakdown`), and how full its bulkheads and queues were. */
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
  /** The attempts with the `AttemptFlag` of this name. */
  ownFaults: 1,
  /** The admitted attempts that the next four columns add up. It is 0 in totals that were sealed without them. */
  timed: 1,
  // These are sums of `toLogTime`, and of its square.
  executingLogs: 1,
  executingSquares: 1,
  admissionLogs: 1,
  admissionSquares: 1,
  // These count the admitted attempts that spent at least this long executing.
  over250Ms: 1,
  over1000Ms: 1,
});
export const SERVICE = columns({ operations: 1, inferred: 1, withDeadline: 1 });
export const TRAITS = columns({ calling: 1, receiving: 1 });
/**
 * The totals of a member, which is one value of one dimension. `unserved` counts operations that were refused or left
 * waiting.
 */
export const MEMBER = columns({
  demand: 1,
  useful: 1,
  unserved: 1,
  attempts: 1,
  steps: 1,
  work: 1,
  waste: 1,
  cost: 1,
  clientErrors: 1,
  // The remaining columns are kept only for operation names, and are 0 in totals that were sealed without them.
  /** Operations that are pending or superseded. */
  unjudged: 1,
  /** The useful operations whose times the next three columns add up. */
  timed: 1,
  usefulTime: 1,
  /** The sums of `toLogTime` of the time to a useful result, and of its square. */
  usefulLogs: 1,
  usefulSquares: 1,
});

/** The totals of one source of background work. These rows are in the same sum table as the members. */
export const BACKGROUND = columns({ runs: 1, failures: 1, attempts: 1, work: 1 });

/** Tries from this one on are counted together. */
export const LAST_TRY = 8;
/** This many coarse bins are enough for any duration. */
export const BINS = 512;
/** A layer's histograms, side by side. `backoff` has a set of bins for each try after the first. */
export const SPREAD = columns({
  tried: LAST_TRY,
  succeeded: LAST_TRY,
  latency: BINS,
  useful: BINS,
  waiting: BINS,
  /** How long the callee took over the attempts that it completed. */
  served: BINS,
  /** How long callers waited before they gave up. */
  timedOut: BINS,
  backoff: BINS * (LAST_TRY - 1),
});

/**
 * The parts of a set of aggregates. Each part is a sum table of this width, and its name is also an SQL column. `flow`
 * and `layerFlow` count each event when it happened. The other parts count it when its operation started.
 */
const WIDTHS = {
  /** One row, keyed 0. */
  totals: TOTALS.width,
  flow: FLOW.width,
  /** Times to a useful result, keyed by fine bin. */
  times: 1,
  /** Keyed by layer: the operations that crossed it, and the attempts in it. */
  layers: TOTALS.width,
  layerFlow: FLOW.width,
  /** Time breakdowns, keyed by layer. */
  places: PLACES.width,
  /** Keyed by `pairKey(layer, traits)`. */
  traits: TRAITS.width,
  /** Keyed by service. */
  services: SERVICE.width,
  /**
   * Totals for each value of each dimension, keyed by `pairKey(dimension's index, string id)`. Operations with no value
   * for a dimension may be left out of that dimension's rows. Background work has rows here too; see
   * `background-source.ts`.
   */
  members: MEMBER.width,
  /** Histograms, keyed by layer × SPREAD.width + a column of SPREAD. */
  spreads: 1,
} as const;

export type AggregatePart = keyof typeof WIDTHS;
export const PARTS = Object.keys(WIDTHS) as AggregatePart[];
export const isFlow = (part: AggregatePart): boolean => part === "flow" || part === "layerFlow";

/** The measures of a set of operations. A query that needs only some parts leaves the others out. */
export type Aggregates<P extends AggregatePart = AggregatePart> = Record<P, SumTable> &
  Partial<Record<AggregatePart, SumTable>>;

/**
 * Says what is done with the sums of the operations that a sampler dropped. Rollups keep them `apart`, so that a query can
 * leave them out, or add them to get an estimate.
 */
export type UnseenHandling = "apart" | "leaveOut" | "add";

export function emptyAggregates<P extends AggregatePart>(parts: readonly P[]): Aggregates<P> {
  const aggregates: Partial<Record<AggregatePart, SumTable>> = {};
  for (const part of PARTS) aggregates[part] = parts.includes(part as P) ? new SumTable(WIDTHS[part]) : undefined;
  return aggregates as Aggregates<P>;
}

const unseenAggregates = new WeakMap<Aggregates<never>, Aggregates<never>>();

/** Returns the sums that are kept apart for the operations that a sampler dropped. */
export function openUnseen(aggregates: Aggregates<never>): Aggregates<never> {
  const unseen =
    unseenAggregates.get(aggregates) ?? Object.fromEntries(PARTS.map((part) => [part, aggregates[part]?.openUnseen()]));
  unseenAggregates.set(aggregates, unseen);
  return unseen;
}

export function addAggregates<P extends AggregatePart>(
  into: Aggregates<P>,
  aggregates: Aggregates<P>,
  parts: readonly P[],
): void {
  for (const part of parts) into[part].addSumTable(aggregates[part]);
}

export function sumAggregates<P extends AggregatePart>(addends: Aggregates<P>[], parts: readonly P[]): Aggregates<P> {
  const total = emptyAggregates(parts);
  for (const aggregates of addends) addAggregates(total, aggregates, parts);
  return total;
}

export const aggregatesBytes = (aggregates: Aggregates<never>): number =>
  PARTS.reduce((bytes, part) => bytes + (aggregates[part]?.bytes ?? 0), 0);

const PAIR_RANGE = 2 ** 26;
export const pairKey = (first: number, second: number): number => first * PAIR_RANGE + second;
export const splitPairKey = (key: number): [number, number] => [Math.floor(key / PAIR_RANGE), key % PAIR_RANGE];
