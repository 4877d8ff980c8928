// Groups attempts into steps. See "Attempts and steps" in docs/counting.md. A "call" is a layer and a request, and
// attempts can be tries of one step when they make the same call.

import type { OperationKey } from "../assembly/operation-key";
import { append, EMPTY_LIST, SmallMap, sortInPlace } from "../small-collections";
import { type Attempt, earlierAttempt, hashCall, type Step, type StepsByCall, statedStep } from "./attempts";
import { isConsumer, isProducer } from "./entries";
import { findPolls, isMarkedAsRepeat, Siblings, spanNameKey } from "./siblings";
import type { Side } from "./side";

/** Sets every attempt's `step`, `previous` and `try`. `all` has each attempt after its parent, with its outcome set. */
export function groupSteps(all: Attempt[], roots: Attempt[], key: OperationKey): Step[] {
  const grouper = new StepGrouper(key, all);
  grouper.groupRoots(roots);
  for (const attempt of all) if (attempt.children.length > 0) grouper.groupChildren(attempt);
  for (const { attempts } of grouper.steps) sortInPlace(attempts, earlierAttempt);
  return grouper.steps;
}

const isWrapper = ({ wrapper }: Attempt): boolean => wrapper;

/** Returns a step's attempts without its wrappers, which are not counted. */
export const listCountedAttempts = ({ attempts }: Step): Attempt[] =>
  attempts.some(isWrapper) ? attempts.filter((attempt) => !isWrapper(attempt)) : attempts;

/** What is known about one caller while its attempts are grouped. */
interface StepCaller {
  /** Finds the caller's retries. It is undefined if the caller cannot have any. */
  siblings: Siblings | undefined;
  /** How many steps the caller has started for each call. */
  stepCounts: SmallMap<number, number>;
}

const makeCaller = (siblings: Siblings | undefined): StepCaller => ({ siblings, stepCounts: new SmallMap() });

/** The call of an entry is its service and its request. Its callee matters only if that is the host of its URL. */
const hashEntryCall = ({ fact: { shape, request: own } }: Side, request = own): number =>
  request + (shape.mayFailOver && !shape.rpc ? shape.callingLayer : shape.ownLayer).hash;

const hasIdempotencyKey = ({ outer }: Attempt): boolean => outer.fact.tags.idempotencyKey !== undefined;

function setPrevious(attempt: Attempt, previous: Attempt | undefined): void {
  attempt.previous = previous;
  attempt.try = previous ? previous.try + 1 : 1;
}

function addToStep(attempt: Attempt, step: Step): void {
  attempt.step = step;
  step.attempts = append(step.attempts, attempt);
}

/** Adds an attempt to a step, as a retry of the step's latest attempt if there is one. */
function continueStep(attempt: Attempt, step: Step): void {
  setPrevious(attempt, step.attempts.at(-1));
  addToStep(attempt, step);
}

/** Tries that something between caller and callee made join the step of the last try, and come before that try. */
function addResentTries(siblings: Attempt[]): void {
  for (const attempt of siblings) {
    const last = attempt.resentAs;
    if (!last) continue;
    setPrevious(attempt, last.previous);
    setPrevious(last, attempt);
    addToStep(attempt, last.step);
  }
}

/**
 * Maps the call of each receiving side to the call of its calling side. With this map, a SERVER whose calling side was
 * lost makes the same call as a SERVER whose calling side arrived.
 */
function mapReceiversToCalls(roots: Attempt[]): SmallMap<number, number> {
  const calls = new SmallMap<number, number>();
  for (const { caller, receiver, outer, request } of roots)
    if (caller && receiver) calls.set(hashEntryCall(receiver), hashEntryCall(outer, request));
  return calls;
}

class StepGrouper {
  steps: Step[] = EMPTY_LIST;
  /** Steps that are found by a key, wherever their attempts are: steps of deliveries, and steps that are named. */
  #stepsByKey: Map<string, Step> | undefined;
  /** For each producer, the position of each message id among the messages that the producer sent. */
  #messagePositions: Map<Attempt, Map<string | undefined, number>> | undefined;
  readonly #isTagged: boolean;
  /** True if the operation was inferred from one message. */
  readonly #isOneMessage: boolean;
  /** True if nothing but the trace says that the operation's spans belong together. */
  readonly #isOneTrace: boolean;

  constructor({ identity, scope }: OperationKey, all: Attempt[]) {
    this.#isTagged = identity === "explicit";
    this.#isOneTrace = !this.#isTagged && scope === null;
    this.#isOneMessage = !this.#isTagged && scope !== null && !all.some(hasIdempotencyKey);
  }

  /** Entries with the same service and request are one step, whatever happened in between. */
  groupRoots(roots: Attempt[]): void {
    const stepsByCall: StepsByCall = new SmallMap();
    const callsByReceiver = roots.length > 1 ? mapReceiversToCalls(roots) : undefined;
    const hasRepeats = roots.length > 1 && roots.some(isMarkedAsRepeat);
    const latestByName = hasRepeats ? new Map<string, Step>() : undefined;
    let missingParents: SmallMap<string, StepCaller> | undefined;
    let polls: Set<Attempt> | undefined;

    for (const root of roots) {
      if (isConsumer(root)) this.#groupDelivery(root);
      if (isConsumer(root) || root.resentAs) continue;
      const ownCall = hashEntryCall(root.outer, root.request);
      const call = root.caller ? ownCall : (callsByReceiver?.get(ownCall) ?? ownCall);

      if (root.outer.orphan && (root.caller || this.#isOneTrace)) {
        // The calls of one trace whose parents are missing are grouped like the calls below an entry.
        const { traceId } = root.outer.fact;
        missingParents ??= new SmallMap();
        polls ??= findPolls(roots) ?? new Set();
        const caller =
          missingParents.get(traceId) ?? missingParents.add(traceId, makeCaller(new Siblings(hasRepeats, polls)));
        this.#groupSibling(root, call, caller, stepsByCall);
      } else {
        // A marked repeat of a call that is new is a failover. It continues the latest step with its span's name.
        const isFailover = hasRepeats && isMarkedAsRepeat(root) && !stepsByCall.get(call);
        const failedOver = isFailover ? latestByName?.get(spanNameKey(root)) : undefined;
        continueStep(root, this.#findNamedStep(root) ?? failedOver ?? this.#lineUp(stepsByCall, call, 0));
      }
      latestByName?.set(spanNameKey(root), root.step);
    }
    addResentTries(roots);
  }

  /** Groups the attempts directly beneath one attempt. */
  groupChildren({ children, step }: Attempt): void {
    const hasRepeats = children.length > 1 && children.some(isMarkedAsRepeat);
    const hasFailures = children.length > 1 && children.some(({ outcome }) => outcome !== "succeeded");
    const caller = makeCaller(hasRepeats || hasFailures ? new Siblings(hasRepeats, findPolls(children)) : undefined);
    step.beneath ??= new SmallMap();
    for (const child of children) {
      if (isConsumer(child)) this.#groupDelivery(child);
      else if (!child.resentAs) this.#groupSibling(child, hashCall(child), caller, step.beneath);
    }
    addResentTries(children);
  }

  /** Deliveries of one message are one step, wherever they are in the operation. */
  #groupDelivery(delivery: Attempt): void {
    this.#stepsByKey ??= new Map();
    const messageKey = `delivery ${hashCall(delivery)} ${this.#identifyMessage(delivery)}`;
    const nameKey = `latest ${spanNameKey(delivery)}`;
    const mayFailOver = isMarkedAsRepeat(delivery) && !delivery.outer.fact.shape.group;
    const step =
      this.#findNamedStep(delivery) ??
      this.#stepsByKey.get(messageKey) ??
      (mayFailOver ? this.#stepsByKey.get(nameKey) : undefined) ??
      this.#openStep();
    continueStep(delivery, step);
    this.#stepsByKey.set(messageKey, step).set(nameKey, step);
  }

  /** Returns a text that is equal for deliveries of the same message. It is empty for the operation's own message. */
  #identifyMessage({ entry, outer, parent }: Attempt): string {
    if (entry && outer.fact.tags.operationId !== undefined) return "";
    // An operation that is one message has no other message, even if a retry topic gives that message a new id.
    if (this.#isOneMessage) return "";
    const { messageId } = outer;
    const goesById = messageId !== undefined && !(entry && this.#isTagged);
    if (goesById || !parent || !isProducer(parent)) return `id ${messageId}`;

    // A message that is published again gets a new id, so it is identified by the step that published it.
    this.#messagePositions ??= new Map();
    const positions = this.#messagePositions.get(parent) ?? new Map<string | undefined, number>();
    this.#messagePositions.set(parent, positions);
    if (!positions.has(messageId)) positions.set(messageId, positions.size);
    return `step ${parent.step.index} ${positions.get(messageId)}`;
  }

  /** Below an entry, an attempt continues the step of the sibling that it retries. Otherwise it starts a step. */
  #groupSibling(attempt: Attempt, call: number, { siblings, stepCounts }: StepCaller, stepsByCall: StepsByCall): void {
    const retried = siblings?.add(attempt, call);
    let step = this.#findNamedStep(attempt) ?? retried?.step;
    if (!step) {
      const position = stepCounts.get(call) ?? 0;
      stepCounts.set(call, position + 1);
      step = this.#lineUp(stepsByCall, call, position);
    }
    // A call that is redone because its parent was retried is not a retry by its own caller. The exception is a parent
    // that is a wrapper, because a wrapper is the caller itself.
    const latest = step.attempts.at(-1);
    const hasSameCaller = latest?.parent === attempt.parent || attempt.parent?.wrapper;
    if (retried?.step === step) setPrevious(attempt, retried);
    else setPrevious(attempt, hasSameCaller ? latest : undefined);
    addToStep(attempt, step);
  }

  /**
   * When a step is tried again, the calls beneath it line up with the calls beneath its earlier tries. Returns the step
   * at `position` among the steps of one call, and opens it if no earlier try got that far.
   *
   *     charge  |------ 500 ------|   |------ 200 ------|     step A, twice
   *     INSERT    |-ok-|  |-ok-|        |-ok-|  |-ok-|        steps B and C, then B and C again
   */
  #lineUp(stepsByCall: StepsByCall, call: number, position: number): Step {
    const steps = stepsByCall.get(call) ?? stepsByCall.add(call, [this.#openStep()]);
    if (position === steps.length) steps.push(this.#openStep());
    return steps[position] as Step;
  }

  /** Attempts with the same `attempt.step` are one step. The first such attempt opens the step. */
  #findNamedStep(attempt: Attempt): Step | undefined {
    const name = statedStep(attempt);
    if (name === undefined) return undefined;
    this.#stepsByKey ??= new Map();
    const step = this.#stepsByKey.get(`named ${name}`) ?? this.#openStep();
    this.#stepsByKey.set(`named ${name}`, step);
    return step;
  }

  #openStep(): Step {
    const step: Step = { index: this.steps.length, attempts: EMPTY_LIST, beneath: undefined };
    this.steps = append(this.steps, step);
    return step;
  }
}
