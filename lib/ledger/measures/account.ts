// An account is an operation reduced to numbers. Every total is a sum of accounts.

import { DIMENSIONS } from "../dimensions";
import { OPERATION_OUTCOMES } from "../facts/outcomes";
import { HUNG_UP, isUnconfirmed } from "../rules/hang-ups";
import type { Operation } from "../rules/operation";
import { roundWeight } from "../rules/sampling";
import type { Side } from "../rules/side";
import type { Rate } from "../rules/work";
import { AttemptFlag, type AttemptRecord, buildAttemptRecords } from "./attempt-record";
import { buildSourceKey } from "./background-source";

/** Text that repeats is stored once, and is referred to by a string id. No string id is 0. */
export const STRING_KINDS = [...DIMENSIONS, "service", "shape", "layer", "traits", "background"] as const;
export type StringKind = (typeof STRING_KINDS)[number];
export type InternString = (kind: StringKind, text: string) => number;

/** These values are stored, so they must not change. */
export const OperationFlag = {
  inferred: 1,
  degraded: 2,
  conflict: 4,
  missingParent: 8,
  deadline: 16,
  severalTraces: 32,
  /** The operation retried, and still did not get done. */
  exhausted: 64,
  /** The operation was answered with a 404 or the like. */
  clientError: 128,
  /** The caller of an entry hung up. */
  hungUp: 256,
  /** The account is a run of background work, and is not demand. */
  background: 512,
  /** The operation counts as useful, but no span shows whether its caller waited for the slow answer. */
  unconfirmed: 1024,
  /** The account stands for the operations that a sampler dropped. Such an account is never stored. */
  unseen: 2048,
} as const;

/** All that one operation adds to the measures. Times are microseconds. */
export interface Account {
  /** The string id of the operation's value for each of DIMENSIONS, or 0 where it has no value. */
  dimensions: number[];
  /** An index into OPERATION_OUTCOMES. */
  outcome: number;
  flags: number;
  /** The key under which background work is added up; see `background-source.ts`. It is 0 for demand. */
  sourceKey: number;
  startedAt: number;
  endedAt: number;
  /** When the operation completed, or 0 if it is not useful. */
  usefulAt: number;
  /** How many operations this one stands for, in thousandths of whole operations. It is 0 unless it was sampled. */
  weight: number;
  /** The string ids of the services that have a span in the operation. */
  services: number[];
  attemptRecords: AttemptRecord[];
}

/** Returns when the attempt's message was first delivered, or when its callee finished after the caller had left. */
export const followUpTime = ({ startedAt, readings }: AttemptRecord): number | undefined =>
  readings && readings.followUp >= 0 ? startedAt + readings.followUp : undefined;

/** Returns the last moment at which the account adds to a series. */
export function lastEventTime({ startedAt, usefulAt, attemptRecords }: Account): number {
  let last = Math.max(startedAt, usefulAt);
  for (const attemptRecord of attemptRecords)
    last = Math.max(last, followUpTime(attemptRecord) ?? attemptRecord.startedAt);
  return last;
}

export interface AccountSums {
  steps: number;
  work: number;
  waste: number;
  cost: number;
  duplicateEffects: number;
  possibleDuplicates: number;
}

export function sumAccount({ attemptRecords }: Account): AccountSums {
  const sums: AccountSums = { steps: 0, work: 0, waste: 0, cost: 0, duplicateEffects: 0, possibleDuplicates: 0 };
  for (const { flags, work, cost } of attemptRecords) {
    sums.work += work;
    sums.cost += cost;
    if (flags & AttemptFlag.opensStep) sums.steps++;
    if (flags & AttemptFlag.wasted) sums.waste += work;
    if (flags & AttemptFlag.duplicateEffect) sums.duplicateEffects++;
    if (flags & AttemptFlag.possibleDuplicate) sums.possibleDuplicates++;
  }
  return sums;
}

/**
 * Applies a filter by layer: keeps only the attempts in that layer. Returns undefined if the operation has none there.
 */
export function withinLayer(account: Account, layer: number): Account | undefined {
  const attemptRecords = account.attemptRecords
    .filter((attemptRecord) => attemptRecord.layer === layer)
    .map((attemptRecord) =>
      attemptRecord.flags & AttemptFlag.opensStepInLayer
        ? { ...attemptRecord, flags: attemptRecord.flags | AttemptFlag.opensStep }
        : attemptRecord,
    );
  return attemptRecords.length ? { ...account, attemptRecords } : undefined;
}

const isExhausted = ({ decision: { outcome }, attempts }: Operation): boolean =>
  outcome !== "useful" &&
  !["late", "pending", "superseded"].includes(outcome) &&
  attempts.some(({ previous }) => previous);

const isOrphan = ({ orphan }: Side): boolean => orphan;

export function buildAccount(operation: Operation, rates: readonly Rate[], internString: InternString): Account {
  const { key, decision } = operation;
  return {
    dimensions: DIMENSIONS.map((dimension) => {
      const value = operation.dimensions[dimension];
      return value === null ? 0 : internString(dimension, value);
    }),
    outcome: OPERATION_OUTCOMES.indexOf(decision.outcome),
    flags:
      (key.identity === "inferred" ? OperationFlag.inferred : 0) |
      (operation.degraded ? OperationFlag.degraded : 0) |
      (operation.clientError ? OperationFlag.clientError : 0) |
      (operation.entries.some(({ error }) => error === HUNG_UP) ? OperationFlag.hungUp : 0) |
      (operation.background ? OperationFlag.background : 0) |
      (decision.outcome === "useful" && operation.entries.some(isUnconfirmed) ? OperationFlag.unconfirmed : 0) |
      (operation.conflict ? OperationFlag.conflict : 0) |
      (operation.deadline === undefined ? 0 : OperationFlag.deadline) |
      (isExhausted(operation) ? OperationFlag.exhausted : 0) |
      (operation.traces > 1 ? OperationFlag.severalTraces : 0) |
      (operation.sides.some(isOrphan) ? OperationFlag.missingParent : 0),
    sourceKey: buildSourceKey(operation, internString),
    startedAt: operation.startedAt,
    endedAt: operation.endedAt,
    usefulAt: decision.usefulAt ?? 0,
    weight: operation.weight === null ? 0 : 1000 * roundWeight(operation.weight, operation.startedAt),
    services: operation.services.map((service) => internString("service", service)),
    attemptRecords: buildAttemptRecords(operation, rates, internString),
  };
}
