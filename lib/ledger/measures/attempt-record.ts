// Reduces each counted attempt of an operation to numbers. See "Measures" in docs/counting.md.

import { ATTEMPT_OUTCOMES } from "../facts/outcomes";
import { cachedShapeIds, type Shape, type Traits } from "../facts/shape";
import { isAnsweredClientError } from "../rules/attempt-outcome";
import { type Attempt, readStated, type Step } from "../rules/attempts";
import { isConsumer, isProducer } from "../rules/entries";
import { isOwnFault } from "../rules/fault-origin";
import type { Operation } from "../rules/operation";
import {
  findOutlastedCaller,
  findRetryAbove,
  isSlow,
  ranOn,
  retriesOpenBreaker,
  retriesPermanentError,
  timedOut,
} from "../rules/retry-faults";
import type { Side } from "../rules/side";
import { listCountedAttempts } from "../rules/steps";
import { breakDownTime, findFirstDeliveries, indexPublishers } from "../rules/time-breakdown";
import { classifyEffects, findUnwastedAttempt, measureWork, type Rate } from "../rules/work";
import { append, EMPTY_LIST, SmallMap } from "../small-collections";

type InternAttemptString = (kind: "layer" | "traits", text: string) => number;

/** These values are stored, so they must not change. */
export const AttemptFlag = {
  /** The first counted attempt of its step. */
  opensStep: 1,
  /** The step's first attempt in this layer. A step that fails over has one in each layer that it touches. */
  opensStepInLayer: 2,
  /** The operation's first attempt in this layer. */
  opensLayer: 4,
  priced: 8,
  wasted: 16,
  timedOut: 32,
  duplicateEffect: 64,
  possibleDuplicate: 128,
  /** A call between two services, with one of its sides missing. */
  oneSided: 256,
  skewed: 512,
  // The next six flags are defined in rules/retry-faults.ts. A hopeless retry is a retry of a permanent error.
  nestedRetries: 2 ** 10,
  outlasting: 2 ** 11,
  hopelessRetries: 2 ** 12,
  retriesWhileOpen: 2 ** 13,
  slow: 2 ** 14,
  ranOn: 2 ** 15,
  /** A queue accepted the attempt's message. */
  enqueued: 2 ** 16,
  delivery: 2 ** 17,
  /** The attempt went wrong, and no call beneath it explains why. See rules/fault-origin.ts. */
  ownFault: 2 ** 18,
} as const;

/** Readings are the measurements that only some attempts have. Times are microseconds, and -1 means no value. */
export interface Readings {
  /** The wait since the end of the previous try. */
  backoff: number;
  waiting: number;
  bulkheadActive: number;
  bulkheadLimit: number;
  queueDepth: number;
  queueLimit: number;
  timeout: number;
  /**
   * The time from the attempt's start to its follow-up: the first delivery of its message, or the end of a callee that
   * worked on after its caller had left.
   */
  followUp: number;
}

/** One attempt, as the measures see it. Times are microseconds, and cost is in billionths. */
export interface AttemptRecord {
  layer: number;
  /** The string id of the traits of the calling side, or of the only side. */
  traits: number;
  /** The string id of the traits of the receiving side, or 0. */
  receiver: number;
  /** An index into ATTEMPT_OUTCOMES. */
  outcome: number;
  flags: number;
  /** The attempt's number in its own caller's retry loop, from 1. */
  try: number;
  startedAt: number;
  /** The duration as the caller saw it. */
  duration: number;
  work: number;
  afterDeadline: number;
  cost: number;
  admission: number;
  executing: number;
  inDependency: number;
  readings: Readings | undefined;
}

/** The traits that totals store. They also hold what only the judged attempt can tell. */
export interface CountedTraits extends Traits {
  /** Present if `error` is a 4xx answer that the server meant to give, and not a failure. */
  answered?: true;
}

const isAnswered = (attempt: Attempt): boolean => isAnsweredClientError(attempt) && attempt.outcome === "succeeded";

/**
 * A marked span and the call inside it each know some traits. For example, one has the policy and the other the error.
 */
function mergeTraits(attempt: Attempt): string {
  const { sides, caller, receiver, enclosing, error } = attempt;
  const traits = sides
    .filter((side) => side !== receiver || !caller)
    .map(({ fact }) => JSON.parse(fact.shape.traitsText) as Traits);
  const known = traits.map((each) => Object.fromEntries(Object.entries(each).filter(([, value]) => value !== null)));
  const called = enclosing && { system: enclosing.system, database: enclosing.database };
  return JSON.stringify(
    Object.assign({}, traits[0], ...known, called, error && { error }, isAnswered(attempt) && { answered: true }),
  );
}

function internTraits(shape: Shape, internString: InternAttemptString): number {
  const stringIds = cachedShapeIds(shape, internString);
  stringIds.traits ||= internString("traits", shape.traitsText);
  return stringIds.traits;
}

function internLayer({ layer, caller, outer }: Attempt, internString: InternAttemptString): number {
  const { shape } = (caller ?? outer).fact;
  const stringIds = cachedShapeIds(shape, internString);
  if (layer === shape.callingLayer) stringIds.callingLayer ||= internString("layer", layer.text);
  else if (layer === shape.ownLayer) stringIds.ownLayer ||= internString("layer", layer.text);
  else return internString("layer", layer.text);
  return layer === shape.ownLayer ? stringIds.ownLayer : stringIds.callingLayer;
}

/**
 * Returns when a try began. That is the start of its outermost span, unless something between caller and callee retried
 * the call. The last of those tries began when its receiving side did.
 */
export const beganAt = ({ previous, receiver, outer }: Attempt): number =>
  (previous?.resentAs && previous.resentAs.receiver === receiver && receiver ? receiver : outer).fact.start;

const reportsReadings = ({ fact: { tags } }: Side): boolean =>
  (tags.bulkheadActive ?? tags.queueDepth ?? tags.timeout) !== undefined;

function findReadings(
  attempt: Attempt,
  waiting: number | undefined,
  delivery: Attempt | undefined,
): Readings | undefined {
  const followUpAt = ranOn(attempt) ? attempt.receiver?.fact.end : delivery?.outer.fact.start;
  const hasReadings =
    attempt.previous || waiting !== undefined || followUpAt !== undefined || attempt.sides.some(reportsReadings);
  return hasReadings ? buildReadings(attempt, waiting, followUpAt) : undefined;
}

function buildReadings(attempt: Attempt, waiting: number | undefined, followUpAt: number | undefined): Readings {
  const { previous } = attempt;
  const tag = (name: "bulkheadActive" | "bulkheadLimit" | "queueDepth" | "queueLimit" | "timeout"): number =>
    readStated(attempt, ({ tags }) => tags[name]) ?? -1;
  return {
    backoff: previous ? Math.max(0, beganAt(attempt) - previous.outer.fact.end) : -1,
    waiting: waiting ?? -1,
    bulkheadActive: tag("bulkheadActive"),
    bulkheadLimit: tag("bulkheadLimit"),
    queueDepth: tag("queueDepth"),
    queueLimit: tag("queueLimit"),
    timeout: tag("timeout"),
    followUp: followUpAt === undefined ? -1 : Math.max(0, followUpAt - attempt.outer.fact.start),
  };
}

/** Returns the records in the order of `operation.steps`, and then of each step's counted attempts. */
export function buildAttemptRecords(
  operation: Operation,
  rates: readonly Rate[],
  internString: InternAttemptString,
): AttemptRecord[] {
  let attemptRecords: AttemptRecord[] = EMPTY_LIST;
  const lastStepByLayer = new SmallMap<number, Step>();
  const publishers = indexPublishers(operation.attempts);
  const deliveries = publishers && findFirstDeliveries(operation.attempts, publishers);
  for (const step of operation.steps) {
    const attempts = listCountedAttempts(step);
    const unwasted = findUnwastedAttempt(attempts, operation.decision.outcome);
    const effects = attempts.length > 1 ? classifyEffects(attempts) : undefined;
    const duplicateFlag = effects?.known ? AttemptFlag.duplicateEffect : AttemptFlag.possibleDuplicate;
    let effectCount = 0;
    for (const attempt of attempts) {
      const { layer, caller, receiver, outer } = attempt;
      const isDuplicate = effects?.acted(attempt) && effectCount++ > 0;
      const { work, afterDeadline, cost } = measureWork(attempt, rates);
      const { admission, waiting, executing, inDependency } = breakDownTime(attempt, work, publishers);
      const lastStep = lastStepByLayer.get(layer.hash);
      if (lastStep !== step) lastStepByLayer.set(layer.hash, step);
      attemptRecords = append(attemptRecords, {
        layer: internLayer(attempt, internString),
        traits:
          (caller && caller !== outer) || attempt.enclosing || attempt.error !== undefined || isAnswered(attempt)
            ? internString("traits", mergeTraits(attempt))
            : internTraits(outer.fact.shape, internString),
        receiver: receiver ? internTraits(receiver.fact.shape, internString) : 0,
        outcome: ATTEMPT_OUTCOMES.indexOf(attempt.outcome),
        flags:
          (attempt === attempts[0] ? AttemptFlag.opensStep : 0) |
          (lastStep === step ? 0 : AttemptFlag.opensStepInLayer) |
          (lastStep ? 0 : AttemptFlag.opensLayer) |
          (cost === undefined ? 0 : AttemptFlag.priced) |
          (isOneSided(attempt) ? AttemptFlag.oneSided : 0) |
          (measureClockSkew(attempt) ? AttemptFlag.skewed : 0) |
          (attempt === unwasted ? 0 : AttemptFlag.wasted) |
          (timedOut(attempt) ? AttemptFlag.timedOut : 0) |
          computeFaultAndQueueFlags(attempt) |
          (isOwnFault(attempt, work, inDependency) ? AttemptFlag.ownFault : 0) |
          (isDuplicate ? duplicateFlag : 0),
        try: attempt.try,
        startedAt: outer.fact.start,
        duration: outer.fact.end - outer.fact.start,
        work,
        afterDeadline,
        cost: cost ?? 0,
        admission,
        executing,
        inDependency,
        readings: findReadings(attempt, waiting, deliveries?.get(attempt)),
      });
    }
  }
  return attemptRecords;
}

function computeFaultAndQueueFlags(attempt: Attempt): number {
  const retryFlags = attempt.previous
    ? (findRetryAbove(attempt) ? AttemptFlag.nestedRetries : 0) |
      (retriesPermanentError(attempt) ? AttemptFlag.hopelessRetries : 0) |
      (retriesOpenBreaker(attempt) ? AttemptFlag.retriesWhileOpen : 0)
    : 0;
  const enqueued = attempt.outcome === "succeeded" && isProducer(attempt) && !attempt.caller?.fact.shape.forwards;
  return (
    retryFlags |
    (findOutlastedCaller(attempt) ? AttemptFlag.outlasting : 0) |
    (isSlow(attempt) ? AttemptFlag.slow : 0) |
    (ranOn(attempt) ? AttemptFlag.ranOn : 0) |
    (enqueued ? AttemptFlag.enqueued : 0) |
    (isConsumer(attempt) ? AttemptFlag.delivery : 0)
  );
}

/** Some SDKs give start times in whole milliseconds. */
const SKEW_SLACK_MICROS = 2000;

/** Returns by how much one of the attempt's spans seems to start before the span that caused it, or 0 if none does. */
export function measureClockSkew({ sides, parent }: Attempt): number {
  let skew = 0;
  let cause = parent ? (parent.sides.at(-1) as Side).fact.start : 0;
  for (const { fact } of sides) {
    skew = Math.max(skew, cause - fact.start);
    cause = fact.start;
  }
  return skew > SKEW_SLACK_MICROS ? skew : 0;
}

/**
 * Says whether a side is missing that should exist. A database has no receiving side, and a server at the edge has no
 * calling side, so neither counts.
 */
function isOneSided({ caller, receiver, outer, rpc, outcome, hidden }: Attempt): boolean {
  if (!caller) return outer.orphan && outer.fact.shape.kind === "server";
  const { kind, method } = caller.fact.shape;
  return !receiver && !hidden && kind === "client" && (rpc || method !== null) && outcome !== "unsent";
}
