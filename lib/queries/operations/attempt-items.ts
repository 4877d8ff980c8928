import type { AttemptOutcome } from "../../ledger/facts/outcomes";
import type { AttemptKind, Effect } from "../../ledger/facts/shape";
import type { Account } from "../../ledger/measures/account";
import { AttemptFlag, type AttemptRecord, beganAt, measureClockSkew } from "../../ledger/measures/attempt-record";
import {
  type Attempt,
  earlierAttempt,
  readStated,
  type Step,
  statedError,
  statedWait,
} from "../../ledger/rules/attempts";
import type { Operation } from "../../ledger/rules/operation";
import { gaveUpOn } from "../../ledger/rules/retry-faults";
import { listCountedAttempts } from "../../ledger/rules/steps";
import { statedEffect } from "../../ledger/rules/work";
import { unpackId } from "../../spans/unpacker";
import { toCost } from "../core/counts";
import { toMillis } from "../core/selection";

/** Times are not corrected for skew. Each time is by the clock of the service that reported it. */
export interface AttemptItem {
  traceId: string;
  spanId: string;
  name: string;
  from: string | null;
  to: string;
  /** The name of the callee. */
  callee: string;
  /** Steps are numbered from 1, in the order in which they began. */
  step: number;
  /** The index, in the same list, of the attempt that this attempt was made for. */
  parent: number | null;
  /** The attempt's number within its own caller's retry loop. */
  try: number;
  outcome: AttemptOutcome;
  error: string | null;
  kind: AttemptKind | null;
  effect: Effect | null;
  duplicateEffect: boolean;
  callerGaveUp: boolean;
  startedAt: number;
  endedAt: number;
  /** The receiving side's times. They are given only if the attempt also has a calling side. */
  receivedAt: number | null;
  finishedAt: number | null;
  deadline: number | null;
  backoffMs: number | null;
  waitedMs: number | null;
  /** Whether the wait was in a queue, or for a connection from a pool. */
  waitedFor: "queue" | "connection" | null;
  /** How long before its cause the attempt seems to start. */
  skewMs: number | null;
  workMs: number;
  afterDeadlineMs: number;
  cost: number | null;
}

/** Pairs each counted attempt with its attempt record. */
export function pairAttemptsWithRecords({ steps }: Operation, { attemptRecords }: Account): [Attempt, AttemptRecord][] {
  return steps.flatMap(listCountedAttempts).map((attempt, at) => [attempt, attemptRecords[at] as AttemptRecord]);
}

const toOptionalMillis = (micros: number | undefined): number | null =>
  micros === undefined || micros < 0 ? null : toMillis(micros);

const nameWait = (attempt: Attempt): AttemptItem["waitedFor"] =>
  attempt.outer.connectionWait >= 0 && statedWait(attempt) === undefined ? "connection" : "queue";

/** Returns the operation's attempts, earliest first. */
export function toAttemptItems(operation: Operation, account: Account, callees: Map<Attempt, string>): AttemptItem[] {
  const counted = pairAttemptsWithRecords(operation, account).sort(
    ([a], [b]) => beganAt(a) - beganAt(b) || earlierAttempt(a, b),
  );
  const places = new Map(counted.map(([attempt], at) => [attempt, at]));
  const numbers = new Map<Step, number>();
  return counted.map(([attempt, { flags, readings, work, afterDeadline, cost }]) => {
    const { outer, caller, receiver, step, parent } = attempt;
    const { fact } = outer;
    const received = caller && receiver?.fact;
    const skew = measureClockSkew(attempt);
    if (!numbers.has(step)) numbers.set(step, numbers.size + 1);
    return {
      traceId: fact.traceId,
      spanId: unpackId(fact.spanId),
      // A client's span is often named only "POST", while the server's span also has the route.
      name: (received?.shape.name.startsWith(fact.shape.name) ? received : fact).shape.name,
      from: attempt.layer.from,
      to: attempt.layer.to,
      callee: callees.get(attempt) ?? attempt.layer.to,
      step: numbers.get(step) as number,
      parent: (parent && places.get(parent)) ?? null,
      try: attempt.try,
      outcome: attempt.outcome,
      error: statedError(attempt) ?? null,
      kind: readStated(attempt, ({ shape }) => shape.attemptKind) ?? null,
      effect: statedEffect(attempt),
      duplicateEffect: (flags & AttemptFlag.duplicateEffect) !== 0,
      callerGaveUp: gaveUpOn(attempt),
      startedAt: toMillis(fact.start),
      endedAt: toMillis(fact.end),
      receivedAt: toOptionalMillis(received?.start),
      finishedAt: toOptionalMillis(received?.end),
      deadline: toOptionalMillis((receiver ?? outer).deadline),
      backoffMs: toOptionalMillis(readings?.backoff),
      waitedMs: toOptionalMillis(readings?.waiting),
      waitedFor: (readings?.waiting ?? -1) < 0 ? null : nameWait(attempt),
      skewMs: skew ? toMillis(skew) : null,
      workMs: toMillis(work),
      afterDeadlineMs: toMillis(afterDeadline),
      cost: flags & AttemptFlag.priced ? toCost(cost) : null,
    };
  });
}
