import { ATTEMPT_OUTCOMES } from "../facts/outcomes";
import { cachedShapeIds, type Shape, type Traits } from "../facts/shape";
import { type Attempt, stated } from "../rules/attempts";
import { isConsumer, isProducer } from "../rules/entries";
import type { Operation } from "../rules/operation";
import {
  gaveUpOn,
  isSlow,
  outlasted,
  ranOn,
  retriedAbove,
  retriesAnOpenBreaker,
  retriesTheHopeless,
} from "../rules/retry-faults";
import type { Side } from "../rules/sides";
import { countedAttempts, type Step } from "../rules/steps";
import { breakDownTime, findFirstDeliveries, indexPublishers } from "../rules/time-breakdown";
import { classifyEffects, measureWork, type Rate } from "../rules/work";
import { append, EMPTY_LIST, SmallMap, unboxed } from "../small-collections";
import type { InternString } from "./account";

export const AttemptFlag = {
  opensStep: 1,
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
  // See faults.ts.
  nestedRetries: 2 ** 10,
  outlasting: 2 ** 11,
  hopelessRetries: 2 ** 12,
  retriesWhileOpen: 2 ** 13,
  slow: 2 ** 14,
  ranOn: 2 ** 15,
  /** A queue accepted it. */
  enqueued: 2 ** 16,
  delivery: 2 ** 17,
} as const;

/** What some attempts report or show, and most do not. -1 stands for none. */
export interface Readings {
  /** From the end of the try before it. */
  backoff: number;
  waiting: number;
  bulkheadActive: number;
  bulkheadLimit: number;
  queueDepth: number;
  queueLimit: number;
  timeout: number;
  /** From its start until its message was first delivered, or until its callee finished without it. */
  sequel: number;
}

/** One attempt, as the measures see it. Times are microseconds, and cost is in billionths. */
export interface AttemptRecord {
  layer: number;
  /** The traits of its calling side, or of its only side; and of its receiving side, or 0. */
  traits: number;
  receiver: number;
  /** An index into ATTEMPT_OUTCOMES. */
  outcome: number;
  flags: number;
  /** Its number within its own caller's retry loop. */
  try: number;
  startedAt: number;
  /** As its caller saw it. */
  duration: number;
  work: number;
  afterDeadline: number;
  cost: number;
  admission: number;
  executing: number;
  inDependency: number;
  readings: Readings | undefined;
}

/** A marked span and the call inside it each know a part: one the policy, say, and the other the error. */
function joinedTraitsOf({ sides, receiver }: Attempt): string {
  const traits = sides
    .filter((side) => side !== receiver)
    .map(({ fact }) => JSON.parse(fact.shape.traitsText) as Traits);
  const known = traits.map((each) => Object.fromEntries(Object.entries(each).filter(([, value]) => value !== null)));
  return JSON.stringify(Object.assign({}, traits[0], ...known));
}

function traitsStringIdOf(shape: Shape, internString: InternString): number {
  const stringIds = cachedShapeIds(shape, internString);
  stringIds.traits ||= internString("traits", shape.traitsText);
  return stringIds.traits;
}

function layerStringIdOf({ layer, caller, outer }: Attempt, internString: InternString): number {
  const { shape } = (caller ?? outer).fact;
  const stringIds = cachedShapeIds(shape, internString);
  if (layer === shape.callingLayer) stringIds.callingLayer ||= internString("layer", layer.text);
  else if (layer === shape.ownLayer) stringIds.ownLayer ||= internString("layer", layer.text);
  else return internString("layer", layer.text);
  return layer === shape.ownLayer ? stringIds.ownLayer : stringIds.callingLayer;
}

/** When its try began. For the last of several that something in between sent, that is not when its caller's span did. */
export const beganAt = ({ previous, receiver, outer }: Attempt): number =>
  (previous?.resentAs && previous.resentAs.receiver === receiver && receiver ? receiver : outer).fact.start;

const reports = ({ fact: { tags } }: Side): boolean =>
  (tags.bulkheadActive ?? tags.queueDepth ?? tags.timeout) !== undefined;

function readingsOf(
  attempt: Attempt,
  waiting: number | undefined,
  delivery: Attempt | undefined,
): Readings | undefined {
  const sequelAt = ranOn(attempt) ? attempt.receiver?.fact.end : delivery?.outer.fact.start;
  const any = attempt.previous || waiting !== undefined || sequelAt !== undefined || attempt.sides.some(reports);
  return any ? readingsWith(attempt, waiting, sequelAt) : undefined;
}

function readingsWith(attempt: Attempt, waiting: number | undefined, sequelAt: number | undefined): Readings {
  const { previous } = attempt;
  const tag = (name: "bulkheadActive" | "bulkheadLimit" | "queueDepth" | "queueLimit" | "timeout"): number =>
    stated(attempt, ({ tags }) => tags[name]) ?? -1;
  return {
    backoff: previous ? unboxed(Math.max(0, beganAt(attempt) - previous.outer.fact.end)) : -1,
    waiting: waiting ?? -1,
    bulkheadActive: tag("bulkheadActive"),
    bulkheadLimit: tag("bulkheadLimit"),
    queueDepth: tag("queueDepth"),
    queueLimit: tag("queueLimit"),
    timeout: tag("timeout"),
    sequel: sequelAt === undefined ? -1 : Math.max(0, sequelAt - attempt.outer.fact.start),
  };
}

/** The one attempt of a step that was not wasted: its first success, if that serves a result which someone got or may yet get. */
function keptOf(attempts: Attempt[], { verdict }: Operation): Attempt | undefined {
  const serves = verdict.outcome === "useful" || verdict.outcome === "pending";
  for (const attempt of attempts)
    if (attempt.outcome === "succeeded" && (serves || attempt.outer.background)) return attempt;
  return undefined;
}

/** In the order of `operation.steps`, and of each step's counted attempts. */
export function buildAttemptRecords(
  operation: Operation,
  rates: readonly Rate[],
  internString: InternString,
): AttemptRecord[] {
  let attemptRecords: AttemptRecord[] = EMPTY_LIST;
  const lastStepIn = new SmallMap<number, Step>();
  const publishers = indexPublishers(operation.attempts);
  const deliveries = publishers && findFirstDeliveries(operation.attempts, publishers);
  for (const step of operation.steps) {
    const attempts = countedAttempts(step);
    const kept = keptOf(attempts, operation);
    const effects = attempts.length > 1 ? classifyEffects(attempts) : undefined;
    let acts = 0;
    for (const attempt of attempts) {
      const { layer, caller, receiver, outer } = attempt;
      const duplicate = effects?.acted(attempt) && acts++ > 0;
      const { work, afterDeadline, cost } = measureWork(attempt, rates);
      const { admission, waiting, executing, inDependency } = breakDownTime(attempt, work, publishers);
      const lastStep = lastStepIn.get(layer.hash);
      if (lastStep !== step) lastStepIn.set(layer.hash, step);
      attemptRecords = append(attemptRecords, {
        layer: layerStringIdOf(attempt, internString),
        traits:
          caller && caller !== outer
            ? internString("traits", joinedTraitsOf(attempt))
            : traitsStringIdOf(outer.fact.shape, internString),
        receiver: receiver ? traitsStringIdOf(receiver.fact.shape, internString) : 0,
        outcome: ATTEMPT_OUTCOMES.indexOf(attempt.outcome),
        flags:
          (attempt === attempts[0] ? AttemptFlag.opensStep : 0) |
          (lastStep === step ? 0 : AttemptFlag.opensStepInLayer) |
          (lastStep ? 0 : AttemptFlag.opensLayer) |
          (cost === undefined ? 0 : AttemptFlag.priced) |
          (isOneSided(attempt) ? AttemptFlag.oneSided : 0) |
          (measureClockSkew(attempt) ? AttemptFlag.skewed : 0) |
          (attempt === kept ? 0 : AttemptFlag.wasted) |
          (gaveUpOn(attempt) ? AttemptFlag.timedOut : 0) |
          faultsOf(attempt) |
          (!duplicate ? 0 : effects?.known ? AttemptFlag.duplicateEffect : AttemptFlag.possibleDuplicate),
        try: attempt.try,
        startedAt: outer.fact.start,
        duration: unboxed(outer.fact.end - outer.fact.start),
        work: unboxed(work),
        afterDeadline: unboxed(afterDeadline),
        cost: cost ?? 0,
        admission: unboxed(admission),
        executing: unboxed(executing),
        inDependency: unboxed(inDependency),
        readings: readingsOf(attempt, waiting, deliveries?.get(attempt)),
      });
    }
  }
  return attemptRecords;
}

function faultsOf(attempt: Attempt): number {
  const ofRetry = attempt.previous
    ? (retriedAbove(attempt) ? AttemptFlag.nestedRetries : 0) |
      (retriesTheHopeless(attempt) ? AttemptFlag.hopelessRetries : 0) |
      (retriesAnOpenBreaker(attempt) ? AttemptFlag.retriesWhileOpen : 0)
    : 0;
  const enqueued = attempt.outcome === "succeeded" && isProducer(attempt) && !attempt.caller?.fact.shape.forwards;
  return (
    ofRetry |
    (outlasted(attempt) ? AttemptFlag.outlasting : 0) |
    (isSlow(attempt) ? AttemptFlag.slow : 0) |
    (ranOn(attempt) ? AttemptFlag.ranOn : 0) |
    (enqueued ? AttemptFlag.enqueued : 0) |
    (isConsumer(attempt) ? AttemptFlag.delivery : 0)
  );
}

/** Some SDKs give start times in whole milliseconds. */
const SKEW_SLACK = 2000;

/** By how much one of its spans seems to start before the span that caused it; 0 if none does. */
export function measureClockSkew({ sides, parent }: Attempt): number {
  let skew = 0;
  let cause = parent ? (parent.sides[parent.sides.length - 1] as Side).fact.start : 0;
  for (const { fact } of sides) {
    skew = Math.max(skew, cause - fact.start);
    cause = fact.start;
  }
  return skew > SKEW_SLACK ? skew : 0;
}

/** Databases never have a receiving side, and a server at the edge never has a calling one. */
function isOneSided({ caller, receiver, outer, rpc, outcome, hidden }: Attempt): boolean {
  if (!caller) return outer.orphan && outer.fact.shape.kind === "server";
  const { kind, method } = caller.fact.shape;
  return !receiver && !hidden && kind === "client" && (rpc || method !== null) && outcome !== "unsent";
}
