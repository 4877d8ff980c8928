import type { TermOf } from "./account";
import { type Attempt, stated } from "./attempts";
import { isConsumer, isProducer } from "./entries";
import { gaveUpOn, isSlow, outlasted, ranOn, retriedAbove, retriesAnOpenBreaker, retriesTheHopeless } from "./faults";
import type { Operation } from "./operation";
import { ATTEMPT_OUTCOMES } from "./outcomes";
import { firstDeliveriesOf, placesOf, publishersOf } from "./places";
import type { Traits } from "./shape";
import { countedAttempts, type Step } from "./steps";
import { duplicatesOf, type Rate, workOf } from "./work";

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
function traitsTextOf({ sides, outer, caller, receiver }: Attempt): string {
  if (!caller || caller === outer) return outer.fact.shape.traitsText;
  const traits = sides
    .filter((side) => side !== receiver)
    .map(({ fact }) => JSON.parse(fact.shape.traitsText) as Traits);
  const known = traits.map((each) => Object.fromEntries(Object.entries(each).filter(([, value]) => value !== null)));
  return JSON.stringify(Object.assign({}, traits[0], ...known));
}

/** When its try began. For the last of several that something in between sent, that is not when its caller's span did. */
export const beganAt = ({ previous, receiver, outer }: Attempt): number =>
  (previous?.resentAs && previous.resentAs.receiver === receiver && receiver ? receiver : outer).fact.start;

function readingsOf(
  attempt: Attempt,
  waiting: number | undefined,
  delivery: Attempt | undefined,
): Readings | undefined {
  const { previous } = attempt;
  const reports = attempt.sides.some(
    ({ fact: { tags } }) => (tags.bulkheadActive ?? tags.queueDepth ?? tags.timeout) !== undefined,
  );
  const sequelAt = ranOn(attempt) ? attempt.receiver?.fact.end : delivery?.outer.fact.start;
  if (!previous && waiting === undefined && !reports && sequelAt === undefined) return undefined;
  const tag = (name: "bulkheadActive" | "bulkheadLimit" | "queueDepth" | "queueLimit" | "timeout"): number =>
    stated(attempt, ({ tags }) => tags[name]) ?? -1;
  return {
    backoff: previous ? Math.max(0, beganAt(attempt) - previous.outer.fact.end) : -1,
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
  return attempts.find(({ outcome, outer }) => outcome === "succeeded" && (serves || outer.background));
}

/** In the order of `operation.steps`, and of each step's counted attempts. */
export function postingsOf(operation: Operation, rates: readonly Rate[], termOf: TermOf): Posting[] {
  const postings: Posting[] = [];
  const lastStepIn = new Map<string, Step>();
  const publishers = publishersOf(operation.attempts);
  const deliveries = publishers && firstDeliveriesOf(operation.attempts, publishers);
  for (const step of operation.steps) {
    const attempts = countedAttempts(step);
    const kept = keptOf(attempts, operation);
    const duplicates = attempts.length > 1 ? duplicatesOf(attempts) : undefined;
    for (const attempt of attempts) {
      const { layer, receiver, outer } = attempt;
      const { work, afterDeadline, cost } = workOf(attempt, rates);
      const { admission, waiting, executing, inDependency } = placesOf(attempt, work, publishers);
      const lastStep = lastStepIn.get(layer.text);
      if (lastStep !== step) lastStepIn.set(layer.text, step);
      postings.push({
        layer: termOf("layer", layer.text),
        traits: termOf("traits", traitsTextOf(attempt)),
        receiver: receiver ? termOf("traits", receiver.fact.shape.traitsText) : 0,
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
          (duplicates?.known.has(attempt) ? PostingFlag.duplicateEffect : 0) |
          (duplicates?.possible.has(attempt) ? PostingFlag.possibleDuplicate : 0),
        try: attempt.try,
        startedAt: outer.fact.start,
        duration: outer.fact.end - outer.fact.start,
        work,
        afterDeadline,
        cost: cost ?? 0,
        admission,
        executing,
        inDependency,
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
  let cause = parent?.sides.at(-1)?.fact.start ?? 0;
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
