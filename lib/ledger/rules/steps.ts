import type { OperationKey } from "../assembly/operation-key";
import { append, EMPTY_LIST, SmallMap, sortInPlace } from "../small-collections";
import { type Attempt, earlierAttempt, STATED, stated } from "./attempts";
import { isConsumer, isProducer } from "./entries";
import { outerSpanName, Siblings, saysItRepeats } from "./siblings";
import type { Side } from "./sides";

/** One call that the operation needed. */
export interface Step {
  index: number;
  /** Earliest first. An entry step may hold wrappers. */
  attempts: Attempt[];
  /** The steps directly beneath its attempts, by call, in the order in which one attempt makes them. */
  beneath: LineUp | undefined;
}

export const countedAttempts = ({ attempts }: Step): Attempt[] =>
  attempts.some(isWrapper) ? attempts.filter((attempt) => !isWrapper(attempt)) : attempts;
const isWrapper = ({ wrapper }: Attempt): boolean => wrapper;

type LineUp = SmallMap<number, Step[]>;

/** One caller's calls: what it is retrying, and how many steps it has opened for each call. */
interface StepCaller {
  siblings: Siblings | undefined;
  opened: SmallMap<number, number>;
}

const callOf = ({ request, layer }: Attempt): number => request + layer.hash;
const entryCallOf = ({ fact }: Side, request = fact.request): number => request + fact.shape.ownLayer.hash;
const isUnsuccessful = (attempt: Attempt): boolean => attempt.outcome !== "succeeded";

const isKeyed = ({ outer }: Attempt): boolean => outer.fact.tags.idempotencyKey !== undefined;
const latestOf = ({ attempts }: Step): Attempt | undefined =>
  attempts.length > 0 ? attempts[attempts.length - 1] : undefined;

function follow(attempt: Attempt, previous: Attempt | undefined): void {
  attempt.previous = previous;
  attempt.try = previous ? previous.try + 1 : 1;
}

/** A SERVER whose calling side was lost is still the same call as one whose calling side arrived. */
function callersOf(roots: Attempt[]): SmallMap<number, number> {
  const callers = new SmallMap<number, number>();
  for (const { caller, receiver, outer, request } of roots)
    if (caller && receiver) callers.set(entryCallOf(receiver), entryCallOf(outer, request));
  return callers;
}

class Grouping {
  steps: Step[] = EMPTY_LIST;
  /** Steps that are found by a key of their own, wherever their attempts are: named ones and consumers'. */
  #keyed: Map<string, Step> | undefined;
  #messages: Map<Attempt, Map<string | undefined, number>> | undefined;

  private readonly explicit: boolean;
  private readonly isMessage: boolean;

  constructor({ identity, scope }: OperationKey, all: Attempt[]) {
    this.explicit = identity === "explicit";
    this.isMessage = !this.explicit && scope !== null && !all.some(isKeyed);
  }

  entries(roots: Attempt[]): void {
    const lineUp: LineUp = new SmallMap();
    const several = roots.length > 1;
    let orphans: SmallMap<string, StepCaller> | undefined;
    const byName = several && roots.some(saysItRepeats) ? new Map<string, Step>() : undefined;
    const callers = several ? callersOf(roots) : undefined;

    for (const entry of roots) {
      if (this.#placeAnywhere(entry)) continue;
      const own = entryCallOf(entry.outer, entry.request);
      const call = entry.caller ? own : (callers?.get(own) ?? own);
      const name = byName ? outerSpanName(entry) : "";
      const failedOver =
        byName && saysItRepeats(entry) && !lineUp.get(call) && !this.#nameOf(entry) ? byName.get(name) : undefined;
      if (entry.caller && entry.outer.orphan) {
        const parent = entry.outer.fact.traceId + entry.outer.fact.parentId;
        orphans ??= new SmallMap();
        const caller =
          orphans.get(parent) ??
          orphans.add(parent, { siblings: new Siblings(byName !== undefined), opened: new SmallMap() });
        this.#place(entry, call, caller, lineUp);
      } else this.#rejoin(entry, this.#named(entry) ?? failedOver ?? this.#linedUp(lineUp, call, 0));
      byName?.set(name, entry.step);
    }
    this.#placeResent(roots);
  }

  children({ children, step }: Attempt): void {
    const marked = children.length > 1 && children.some(saysItRepeats);
    const caller: StepCaller = {
      siblings: marked || (children.length > 1 && children.some(isUnsuccessful)) ? new Siblings(marked) : undefined,
      opened: new SmallMap(),
    };
    step.beneath ??= new SmallMap();
    for (const child of children)
      if (!this.#placeAnywhere(child)) this.#place(child, callOf(child), caller, step.beneath);
    this.#placeResent(children);
  }

  /** Places a delivery, whose step does not depend on its siblings. A resent attempt waits for its last try. */
  #placeAnywhere(attempt: Attempt): boolean {
    if (!isConsumer(attempt)) return attempt.resentAs !== undefined;
    this.#keyed ??= new Map();
    const key = `delivery ${callOf(attempt)} ${this.#messageOf(attempt)}`;
    const name = `latest ${outerSpanName(attempt)}`;
    const repeated = saysItRepeats(attempt) && !attempt.outer.fact.shape.group ? this.#keyed.get(name) : undefined;
    this.#rejoin(attempt, this.#named(attempt) ?? this.#keyed.get(key) ?? repeated ?? this.#open());
    this.#keyed.set(key, attempt.step).set(name, attempt.step);
    return true;
  }

  #messageOf({ entry, outer, parent }: Attempt): string {
    if (entry && outer.fact.tags.operationId !== undefined) return "";
    // An operation that is one message has only that one, whatever coordinates a retry topic gives it.
    if (this.isMessage) return "";
    const { messageId } = outer;
    if (!parent || !isProducer(parent) || (messageId !== undefined && !(entry && this.explicit)))
      return `id ${messageId}`;
    // A message that is published again gets a new id, so here it is known by the step that published it.
    this.#messages ??= new Map();
    const order = this.#messages.get(parent) ?? new Map<string | undefined, number>();
    this.#messages.set(parent, order.set(messageId, order.get(messageId) ?? order.size));
    return `step ${parent.step.index} ${order.get(messageId)}`;
  }

  #place(attempt: Attempt, call: number, { siblings, opened }: StepCaller, lineUp: LineUp): void {
    const retried = siblings?.add(attempt, call);
    let step = this.#named(attempt) ?? retried?.step;
    if (!step) {
      const order = opened.get(call) ?? 0;
      opened.set(call, order + 1);
      step = this.#linedUp(lineUp, call, order);
    }
    const before = latestOf(step);
    // A call that is redone because its parent was is not this caller's retry, but a wrapper is this caller.
    const sameCaller = before?.parent === attempt.parent || attempt.parent?.wrapper;
    follow(attempt, retried?.step === step ? retried : sameCaller ? before : undefined);
    this.#join(attempt, step);
  }

  #placeResent(siblings: Attempt[]): void {
    for (const attempt of siblings) {
      const last = attempt.resentAs;
      if (!last) continue;
      follow(attempt, last.previous);
      follow(last, attempt);
      this.#join(attempt, last.step);
    }
  }

  #nameOf(attempt: Attempt): string | undefined {
    return stated(attempt, STATED.step);
  }

  #named(attempt: Attempt): Step | undefined {
    const name = this.#nameOf(attempt);
    if (name === undefined) return undefined;
    this.#keyed ??= new Map();
    const step = this.#keyed.get(`named ${name}`) ?? this.#open();
    this.#keyed.set(`named ${name}`, step);
    return step;
  }

  #linedUp(lineUp: LineUp, call: number, order: number): Step {
    const steps = lineUp.get(call) ?? lineUp.add(call, [this.#open()]);
    if (order === steps.length) steps.push(this.#open());
    return steps[order] as Step;
  }

  #open(): Step {
    const step: Step = { index: this.steps.length, attempts: EMPTY_LIST, beneath: undefined };
    this.steps = append(this.steps, step);
    return step;
  }

  #rejoin(attempt: Attempt, step: Step): void {
    follow(attempt, latestOf(step));
    this.#join(attempt, step);
  }

  #join(attempt: Attempt, step: Step): void {
    attempt.step = step;
    step.attempts = append(step.attempts, attempt);
  }
}

/** Sets every attempt's `step` and `previous`. `all` has each attempt after its parent, with its outcome judged. */
export function groupSteps(all: Attempt[], roots: Attempt[], key: OperationKey): Step[] {
  const grouping = new Grouping(key, all);
  grouping.entries(roots);
  for (const attempt of all) if (attempt.children.length > 0) grouping.children(attempt);
  for (const { attempts } of grouping.steps) if (attempts.length > 1) sortInPlace(attempts, earlierAttempt);
  return grouping.steps;
}
