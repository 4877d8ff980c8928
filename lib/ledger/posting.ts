import type { TermOf } from "./account";
import { type Attempt, stated } from "./attempts";
import { isConsumer, isProducer } from "./entries";
import { gaveUpOn, isSlow, outlasted, ranOn, retriedAbove, retriesAnOpenBreaker, retriesTheHopeless } from "./faults";
import { FewMap, NONE, plus, unboxed } from "./few";
import type { Operation } from "./operation";
import { ATTEMPT_OUTCOMES } from "./outcomes";
import { firstDeliveriesOf, placesOf, publishersOf } from "./places";
import { type Shape, type Traits, termsOf } from "./shape";
import type { Side } from "./sides";
import { countedAttempts, type Step } from "./steps";
import { effectsIn, type Rate, workOf } from "./work";

export const PostingFlag = {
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
export interface Posting {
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

function traitsTermOf(shape: Shape, termOf: TermOf): number {
  const terms = termsOf(shape, termOf);
  terms.traits ||= termOf("traits", shape.traitsText);
  return terms.traits;
}

function layerTermOf({ layer, caller, outer }: Attempt, termOf: TermOf): number {
  const { shape } = (caller ?? outer).fact;
  const terms = termsOf(shape, termOf);
  if (layer === shape.callingLayer) terms.callingLayer ||= termOf("layer", layer.text);
  else if (layer === shape.ownLayer) terms.ownLayer ||= termOf("layer", layer.text);
  else return termOf("layer", layer.text);
  return layer === shape.ownLayer ? terms.ownLayer : terms.callingLayer;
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
export function postingsOf(operation: Operation, rates: readonly Rate[], termOf: TermOf): Posting[] {
  let postings: Posting[] = NONE;
  const lastStepIn = new FewMap<number, Step>();
  const publishers = publishersOf(operation.attempts);
  const deliveries = publishers && firstDeliveriesOf(operation.attempts, publishers);
  for (const step of operation.steps) {
    const attempts = countedAttempts(step);
    const kept = keptOf(attempts, operation);
    const effects = attempts.length > 1 ? effectsIn(attempts) : undefined;
    let acts = 0;
    for (const attempt of attempts) {
      const { layer, caller, receiver, outer } = attempt;
      const duplicate = effects?.acted(attempt) && acts++ > 0;
      const { work, afterDeadline, cost } = workOf(attempt, rates);
      const { admission, waiting, executing, inDependency } = placesOf(attempt, work, publishers);
      const lastStep = lastStepIn.get(layer.hash);
      if (lastStep !== step) lastStepIn.set(layer.hash, step);
      postings = plus(postings, {
        layer: layerTermOf(attempt, termOf),
        traits:
          caller && caller !== outer
            ? termOf("traits", joinedTraitsOf(attempt))
            : traitsTermOf(outer.fact.shape, termOf),
        receiver: receiver ? traitsTermOf(receiver.fact.shape, termOf) : 0,
        outcome: ATTEMPT_OUTCOMES.indexOf(attempt.outcome),
        flags:
          (attempt === attempts[0] ? PostingFlag.opensStep : 0) |
          (lastStep === step ? 0 : PostingFlag.opensStepInLayer) |
          (lastStep ? 0 : PostingFlag.opensLayer) |
          (cost === undefined ? 0 : PostingFlag.priced) |
          (isOneSided(attempt) ? PostingFlag.oneSided : 0) |
          (skewOf(attempt) ? PostingFlag.skewed : 0) |
          (attempt === kept ? 0 : PostingFlag.wasted) |
          (gaveUpOn(attempt) ? PostingFlag.timedOut : 0) |
          faultsOf(attempt) |
          (!duplicate ? 0 : effects?.known ? PostingFlag.duplicateEffect : PostingFlag.possibleDuplicate),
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
  return postings;
}

function faultsOf(attempt: Attempt): number {
  const ofRetry = attempt.previous
    ? (retriedAbove(attempt) ? PostingFlag.nestedRetries : 0) |
      (retriesTheHopeless(attempt) ? PostingFlag.hopelessRetries : 0) |
      (retriesAnOpenBreaker(attempt) ? PostingFlag.retriesWhileOpen : 0)
    : 0;
  const enqueued = attempt.outcome === "succeeded" && isProducer(attempt) && !attempt.caller?.fact.shape.forwards;
  return (
    ofRetry |
    (outlasted(attempt) ? PostingFlag.outlasting : 0) |
    (isSlow(attempt) ? PostingFlag.slow : 0) |
    (ranOn(attempt) ? PostingFlag.ranOn : 0) |
    (enqueued ? PostingFlag.enqueued : 0) |
    (isConsumer(attempt) ? PostingFlag.delivery : 0)
  );
}

/** Some SDKs give start times in whole milliseconds. */
const SKEW_SLACK = 2000;

/** By how much one of its spans seems to start before the span that caused it; 0 if none does. */
export function skewOf({ sides, parent }: Attempt): number {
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
