import { type Account, DIMENSIONS, OperationFlag, PostingFlag } from "./account";
import { binOf } from "./histogram";
import { ATTEMPT_OUTCOMES, OPERATION_OUTCOMES } from "./outcomes";
import { add, columns, Sheet } from "./sheet";

const attemptOutcomes = ATTEMPT_OUTCOMES.length;
const outcomes = OPERATION_OUTCOMES.length;

export const TOTALS = columns({
  outcomes,
  attemptOutcomes,
  steps: 1,
  work: 1,
  afterDeadline: 1,
  cost: 1,
  priced: 1,
  inferred: 1,
  degraded: 1,
  conflicts: 1,
  duplicateEffects: 1,
  possibleDuplicates: 1,
});
export const FLOW = columns({ attemptOutcomes, demand: 1, useful: 1 });
export const LAYER = columns({
  attemptOutcomes,
  operations: 1,
  steps: 1,
  work: 1,
  afterDeadline: 1,
  cost: 1,
  priced: 1,
});
export const MEMBER = columns({ demand: 1, attempts: 1, useful: 1 });

/** The sheets of a tally, and their widths. All but `flow` count an operation where it started. */
const WIDTHS = {
  /** One row, keyed 0. */
  totals: TOTALS.width,
  /** Times to a useful result, keyed by bin. */
  times: 1,
  /** One row, keyed 0, with each event counted where it happened. */
  flow: FLOW.width,
  /** Keyed by layer. */
  layers: LAYER.width,
  /** Attempts by the traits of their receiving side, keyed by `pairKey(layer, traits)`. */
  receivers: 1,
  /** Keyed by `pairKey(dimension's index, term)`. */
  members: MEMBER.width,
} as const;

export type Part = keyof typeof WIDTHS;
export const PARTS = Object.keys(WIDTHS) as Part[];

/** The measures of a set of operations. A question that needs only some parts leaves the others out. */
export type Tally<P extends Part = Part> = Record<P, Sheet> & Partial<Record<Part, Sheet>>;

export function emptyTally<P extends Part>(parts: readonly P[]): Tally<P> {
  const entries = PARTS.map((part) => [part, parts.includes(part as P) ? new Sheet(WIDTHS[part]) : undefined]);
  return Object.fromEntries(entries) as Tally<P>;
}

const PAIR_RANGE = 2 ** 26;
export const pairKey = (first: number, second: number): number => first * PAIR_RANGE + second;
export const pairOf = (key: number): [number, number] => [Math.floor(key / PAIR_RANGE), key % PAIR_RANGE];

const USEFUL = OPERATION_OUTCOMES.indexOf("useful");

function postTotals(row: number[], account: Account, sign: number): void {
  add(row, TOTALS.outcomes + account.outcome, sign);
  add(row, TOTALS.steps, sign * account.steps);
  add(row, TOTALS.duplicateEffects, sign * account.duplicateEffects);
  add(row, TOTALS.possibleDuplicates, sign * account.possibleDuplicates);
  if (account.flags & OperationFlag.inferred) add(row, TOTALS.inferred, sign);
  if (account.flags & OperationFlag.degraded) add(row, TOTALS.degraded, sign);
  if (account.flags & OperationFlag.conflict) add(row, TOTALS.conflicts, sign);
  for (const posting of account.postings) {
    add(row, TOTALS.attemptOutcomes + posting.outcome, sign);
    add(row, TOTALS.work, sign * posting.work);
    add(row, TOTALS.afterDeadline, sign * posting.afterDeadline);
    add(row, TOTALS.cost, sign * posting.cost);
    if (posting.flags & PostingFlag.priced) add(row, TOTALS.priced, sign);
  }
}

function postLayers(layers: Sheet, { postings }: Account, sign: number): void {
  for (const posting of postings) {
    const row = layers.row(posting.layer);
    add(row, LAYER.attemptOutcomes + posting.outcome, sign);
    add(row, LAYER.work, sign * posting.work);
    add(row, LAYER.afterDeadline, sign * posting.afterDeadline);
    add(row, LAYER.cost, sign * posting.cost);
    if (posting.flags & PostingFlag.priced) add(row, LAYER.priced, sign);
    if (posting.flags & PostingFlag.firstOfOperation) add(row, LAYER.operations, sign);
    if (posting.flags & PostingFlag.firstOfStep) add(row, LAYER.steps, sign);
  }
}

function postMembers(members: Sheet, account: Account, sign: number): void {
  for (let index = 0; index < DIMENSIONS.length; index++) {
    const row = members.row(pairKey(index, account.dimensions[index] as number));
    add(row, MEMBER.demand, sign);
    add(row, MEMBER.attempts, sign * account.postings.length);
    if (account.outcome === USEFUL) add(row, MEMBER.useful, sign);
  }
}

function postCohort({ totals, times, layers, receivers, members }: Tally<never>, account: Account, sign: number): void {
  if (totals) postTotals(totals.row(0), account, sign);
  if (times && account.usefulAt) add(times.row(binOf(account.usefulAt - account.startedAt)), 0, sign);
  if (layers) postLayers(layers, account, sign);
  if (members) postMembers(members, account, sign);
  if (!receivers) return;
  for (const { layer, receiver } of account.postings)
    if (receiver) add(receivers.row(pairKey(layer, receiver)), 0, sign);
}

/** Adds an account (`sign` 1) or takes it out (-1). `tallyAt` says which tally, if any, a moment belongs to. */
export function post(account: Account, sign: 1 | -1, tallyAt: (time: number) => Tally<never> | undefined): void {
  const cohort = tallyAt(account.startedAt);
  if (cohort) postCohort(cohort, account, sign);

  const count = (time: number, column: number): void => {
    const flow = tallyAt(time)?.flow;
    if (flow) add(flow.row(0), column, sign);
  };
  count(account.startedAt, FLOW.demand);
  if (account.usefulAt) count(account.usefulAt, FLOW.useful);
  for (const posting of account.postings) count(posting.startedAt, FLOW.attemptOutcomes + posting.outcome);
}
