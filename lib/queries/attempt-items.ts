import type { Account } from "../ledger/account";
import { type Attempt, earlierAttempt, stated } from "../ledger/attempts";
import { gaveUpOn } from "../ledger/faults";
import type { Operation } from "../ledger/operation";
import type { AttemptOutcome } from "../ledger/outcomes";
import { beganAt, type Posting, PostingFlag, skewOf } from "../ledger/posting";
import type { AttemptKind, Effect } from "../ledger/shape";
import { countedAttempts, type Step } from "../ledger/steps";
import { effectOf } from "../ledger/work";
import { unpackedId } from "../spans/unpacker";
import { costOf } from "./counts";
import { millis } from "./selection";

/** Times are raw: each is by the clock of the service that reported it. */
export interface AttemptItem {
  traceId: string;
  spanId: string;
  name: string;
  from: string | null;
  to: string;
  /** Steps are numbered from 1, in the order in which they began. */
  step: number;
  /** The place in this list of the attempt that it was made for. */
  parent: number | null;
  /** Its number within its own caller's retry loop. */
  try: number;
  outcome: AttemptOutcome;
  error: string | null;
  kind: AttemptKind | null;
  effect: Effect | null;
  duplicateEffect: boolean;
  callerGaveUp: boolean;
  startedAt: number;
  endedAt: number;
  /** The receiving side's times, when it has a calling side too. */
  receivedAt: number | null;
  finishedAt: number | null;
  deadline: number | null;
  backoffMs: number | null;
  waitedMs: number | null;
  /** By how much it seems to start before whatever caused it. */
  skewMs: number | null;
  workMs: number;
  afterDeadlineMs: number;
  cost: number | null;
}

/** Each counted attempt with its posting. */
export function postedAttempts({ steps }: Operation, { postings }: Account): [Attempt, Posting][] {
  return steps.flatMap(countedAttempts).map((attempt, at) => [attempt, postings[at] as Posting]);
}

const optional = (micros: number | undefined): number | null =>
  micros === undefined || micros < 0 ? null : millis(micros);

/** Earliest first. */
export function attemptItemsOf(operation: Operation, account: Account): AttemptItem[] {
  const posted = postedAttempts(operation, account).sort(([a], [b]) => beganAt(a) - beganAt(b) || earlierAttempt(a, b));
  const places = new Map(posted.map(([attempt], at) => [attempt, at]));
  const numbers = new Map<Step, number>();
  return posted.map(([attempt, { flags, readings, work, afterDeadline, cost }]) => {
    const { outer, caller, receiver, step, parent } = attempt;
    const { fact } = outer;
    const received = caller && receiver?.fact;
    const skew = skewOf(attempt);
    if (!numbers.has(step)) numbers.set(step, numbers.size + 1);
    return {
      traceId: fact.traceId,
      spanId: unpackedId(fact.spanId),
      // A client's span is often named only "POST", where the server's has the route too.
      name: (received?.shape.name.startsWith(fact.shape.name) ? received : fact).shape.name,
      from: attempt.layer.from,
      to: attempt.layer.to,
      step: numbers.get(step) as number,
      parent: (parent && places.get(parent)) ?? null,
      try: attempt.try,
      outcome: attempt.outcome,
      error: stated(attempt, ({ shape }) => shape.error) ?? null,
      kind: stated(attempt, ({ shape }) => shape.attemptKind) ?? null,
      effect: effectOf(attempt),
      duplicateEffect: (flags & PostingFlag.duplicateEffect) !== 0,
      callerGaveUp: gaveUpOn(attempt),
      startedAt: millis(fact.start),
      endedAt: millis(fact.end),
      receivedAt: optional(received?.start),
      finishedAt: optional(received?.end),
      deadline: optional((receiver ?? outer).deadline),
      backoffMs: optional(readings?.backoff),
      waitedMs: optional(readings?.waiting),
      skewMs: skew ? millis(skew) : null,
      workMs: millis(work),
      afterDeadlineMs: millis(afterDeadline),
      cost: flags & PostingFlag.priced ? costOf(cost) : null,
    };
  });
}
