import type { Operation } from "./operation";
import { OPERATION_OUTCOMES } from "./outcomes";
import { type Posting, PostingFlag, postingsOf } from "./posting";
import type { Side } from "./sides";
import type { Rate } from "./work";

export const DIMENSIONS = ["environment", "name", "class", "tenant", "policy"] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/** Text that repeats is stored once, as a term, and referred to by number. No term is numbered 0. */
export const TERM_KINDS = [...DIMENSIONS, "service", "shape", "layer", "traits"] as const;
export type TermKind = (typeof TERM_KINDS)[number];
export type TermOf = (kind: TermKind, text: string) => number;

export const OperationFlag = {
  inferred: 1,
  degraded: 2,
  conflict: 4,
  missingParent: 8,
  deadline: 16,
  severalTraces: 32,
  exhausted: 64,
} as const;

/** All that one operation adds to the measures. Times are microseconds. */
export interface Account {
  /** A term for each of DIMENSIONS, or 0. */
  dimensions: number[];
  /** An index into OPERATION_OUTCOMES. */
  outcome: number;
  flags: number;
  startedAt: number;
  endedAt: number;
  /** 0 unless it is useful. */
  usefulAt: number;
  /** In thousandths, how many operations it stands for; 0 unless it was sampled. */
  weight: number;
  /** The terms of the services that have a span in it. */
  services: number[];
  postings: Posting[];
}

/** When its message was first delivered, or its callee finished without it. */
export const sequelOf = ({ startedAt, readings }: Posting): number | undefined =>
  readings && readings.sequel >= 0 ? startedAt + readings.sequel : undefined;

/** The last moment at which it adds to a series. */
export function lastEventOf({ startedAt, usefulAt, postings }: Account): number {
  let last = Math.max(startedAt, usefulAt);
  for (const posting of postings) last = Math.max(last, sequelOf(posting) ?? posting.startedAt);
  return last;
}

export interface Sums {
  steps: number;
  work: number;
  waste: number;
  cost: number;
  duplicateEffects: number;
  possibleDuplicates: number;
}

export function sumsOf({ postings }: Account): Sums {
  const sums: Sums = { steps: 0, work: 0, waste: 0, cost: 0, duplicateEffects: 0, possibleDuplicates: 0 };
  for (const { flags, work, cost } of postings) {
    sums.work += work;
    sums.cost += cost;
    if (flags & PostingFlag.opensStep) sums.steps++;
    if (flags & PostingFlag.wasted) sums.waste += work;
    if (flags & PostingFlag.duplicateEffect) sums.duplicateEffects++;
    if (flags & PostingFlag.possibleDuplicate) sums.possibleDuplicates++;
  }
  return sums;
}

/** The operation with only its attempts in one layer, if it has any there. This is what a filter by layer means. */
export function withinLayer(account: Account, layer: number): Account | undefined {
  const postings = account.postings
    .filter((posting) => posting.layer === layer)
    .map((posting) =>
      posting.flags & PostingFlag.opensStepInLayer
        ? { ...posting, flags: posting.flags | PostingFlag.opensStep }
        : posting,
    );
  return postings.length ? { ...account, postings } : undefined;
}

const isExhausted = ({ verdict: { outcome }, attempts }: Operation): boolean =>
  outcome !== "useful" &&
  !["late", "pending", "superseded"].includes(outcome) &&
  attempts.some(({ previous }) => previous);

const isOrphan = ({ orphan }: Side): boolean => orphan;
const dimensionOf = (termOf: TermOf, kind: Dimension, value: string | null): number =>
  value === null ? 0 : termOf(kind, value);

export function accountOf(operation: Operation, rates: readonly Rate[], termOf: TermOf): Account {
  const { key, verdict } = operation;
  return {
    dimensions: [
      dimensionOf(termOf, "environment", key.environment),
      dimensionOf(termOf, "name", operation.name),
      dimensionOf(termOf, "class", operation.class),
      dimensionOf(termOf, "tenant", operation.tenant),
      dimensionOf(termOf, "policy", operation.policy),
    ],
    outcome: OPERATION_OUTCOMES.indexOf(verdict.outcome),
    flags:
      (key.identity === "inferred" ? OperationFlag.inferred : 0) |
      (operation.degraded ? OperationFlag.degraded : 0) |
      (operation.conflict ? OperationFlag.conflict : 0) |
      (operation.deadline === undefined ? 0 : OperationFlag.deadline) |
      (isExhausted(operation) ? OperationFlag.exhausted : 0) |
      (operation.traces > 1 ? OperationFlag.severalTraces : 0) |
      (operation.sides.some(isOrphan) ? OperationFlag.missingParent : 0),
    startedAt: operation.startedAt,
    endedAt: operation.endedAt,
    usefulAt: verdict.usefulAt ?? 0,
    weight: Math.round(1000 * (operation.weight ?? 0)),
    services: operation.services.map((service) => termOf("service", service)),
    postings: postingsOf(operation, rates, termOf),
  };
}
