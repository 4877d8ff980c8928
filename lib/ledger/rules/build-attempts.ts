// Joins the spans that describe one attempt, so that they count once. See "Attempts and steps" in docs/counting.md.

import { isMarked } from "../facts/fact";
import { makeLayer } from "../facts/layer";
import type { Shape } from "../facts/shape";
import { append, EMPTY_LIST, sortInPlace } from "../small-collections";
import { type Attempt, earlierAttempt, type Step } from "./attempts";
import type { Side } from "./side";
import { isUnmarkedInternal } from "./sides";

const isClient = ({ fact }: Side): boolean => fact.shape.kind === "client";
const isServer = ({ fact }: Side): boolean => fact.shape.kind === "server";
const isProducer = ({ fact }: Side): boolean => fact.shape.kind === "producer";
const isReceiving = (side: Side): boolean => isServer(side) || side.fact.shape.kind === "consumer";
/** A send is a CLIENT span or a marked INTERNAL span. Unmarked INTERNAL spans have been looked through already. */
const isSend = (side: Side): boolean => isClient(side) || side.fact.shape.kind === "internal";

function findOnlyUnmarkedChild({ beneath }: Side): Side | undefined {
  const only = beneath.length === 1 ? beneath[0] : undefined;
  return only && !isMarked(only.fact) ? only : undefined;
}

/**
 * A marked span around exactly one unmarked call is that call. Returns the call.
 *
 *     try    |-- attempt.number = 2 --|     one attempt
 *     POST     |------- 200 --------|
 */
function findCallInMarkedSpan(side: Side): Side | undefined {
  const only = isSend(side) && isMarked(side.fact) ? findOnlyUnmarkedChild(side) : undefined;
  return only && (isClient(only) || isProducer(only)) ? only : undefined;
}

/**
 * A CLIENT span whose children are sends is looked through. The sends are the attempts, and they take its callee.
 *
 *     search  |------- CLIENT -------|     not an attempt
 *     POST      |-503-|   |--200--|        two attempts
 */
const holdsSends = (side: Side): boolean => isClient(side) && side.beneath.some(isSend) && !side.beneath.some(isServer);

/**
 * A call that failed stays with its one send that succeeded, because the send shows only that an answer arrived.
 *
 *     gRPC  |-- UNAVAILABLE --|     one attempt, which was refused
 *     POST    |---- 200 ----|
 */
function findSendOfFailedCall(side: Side): Side | undefined {
  const only = side.fact.shape.error !== null && holdsSends(side) ? findOnlyUnmarkedChild(side) : undefined;
  return only?.fact.shape.result === "ok" ? only : undefined;
}

/**
 * AWS throttles with a 400, and only the SDK's own span has the name of the error. That span shows how the last send
 * ended. An earlier 400 was a refusal too, or the SDK would not have tried again.
 *
 *     PutItem  |---------- ok ----------|
 *     POST       |-400-|      |--200--|        the first send was rejected
 */
function markThrottledSends({ fact, beneath }: Side): void {
  for (const send of beneath)
    send.throttled = send.fact.shape.httpStatus === 400 && (send !== beneath.at(-1) || fact.shape.result === "refused");
}

/** What sends inherit from the CLIENT spans that were looked through to reach them. */
interface Inherited {
  callee: string | null;
  request: number;
  rpc: boolean;
  enclosing: Shape | undefined;
}

const NOTHING_INHERITED: Inherited = { callee: null, request: 0, rpc: false, enclosing: undefined };
/** A request is a hash of 48 bits. */
const REQUEST_RANGE = 2 ** 48;

function inherit(outer: Inherited, { fact }: Side): Inherited {
  const { callee, rpc, system } = fact.shape;
  return {
    callee: outer.callee ?? callee,
    request: (outer.request * 3 + fact.request) % REQUEST_RANGE,
    rpc: outer.rpc || rpc,
    enclosing: system === null ? outer.enclosing : fact.shape,
  };
}

/** A side that is not yet part of an attempt. */
interface QueuedSide {
  side: Side;
  parent: Attempt | undefined;
  inherited: Inherited;
}

/** What the tries of one call have in common. */
type CallDescription = Pick<Attempt, "layer" | "request" | "rpc" | "enclosing" | "parent">;

/** Works down the tree of sides. It uses a queue and does not recurse, because a trace can be very deep. */
class AttemptBuilder {
  all: Attempt[] = EMPTY_LIST;
  roots: Attempt[] = EMPTY_LIST;
  readonly #queue: QueuedSide[] = [];

  build(outermost: Side[]): void {
    for (const side of outermost) this.#visit(side, undefined, NOTHING_INHERITED);
    // Visiting a side queues the sides beneath it, so the queue grows during this loop.
    for (const { side, parent, inherited } of this.#queue) this.#visit(side, parent, inherited);
  }

  #enqueue(sides: Side[], parent: Attempt | undefined, inherited = NOTHING_INHERITED): void {
    for (const side of sides) this.#queue.push({ side, parent, inherited });
  }

  #visit(side: Side, parent: Attempt | undefined, inherited: Inherited): void {
    if (isReceiving(side) || isUnmarkedInternal(side.fact)) this.#addLoneSpan(side, parent);
    else this.#visitCall(side, parent, inherited);
  }

  /** Adds a CONSUMER, a SERVER with no calling side, or an INTERNAL entry. The layer of each has no caller. */
  #addLoneSpan(side: Side, parent: Attempt | undefined): void {
    const { shape, request } = side.fact;
    const call = { layer: shape.ownLayer, request, rpc: shape.rpc, enclosing: undefined, parent };
    const attempt = isReceiving(side)
      ? this.#add([side], undefined, side, call)
      : this.#add([side], side, undefined, call);
    attempt.wrapper = !attempt.receiver && side.beneath.length > 0;
    this.#enqueue(side.beneath, attempt);
  }

  /** Finds the span that really makes the call, which may be inside `outer`. */
  #visitCall(outer: Side, parent: Attempt | undefined, fromAbove: Inherited): void {
    const sides = [outer];
    let caller = outer;
    let inherited = fromAbove;
    // Marks describe the whole call, so a marked span stays with its one send however many CLIENT spans nest.
    let inner = findCallInMarkedSpan(outer) ?? findSendOfFailedCall(outer);
    while (inner) {
      if (isClient(caller)) inherited = inherit(inherited, caller);
      caller = inner;
      sides.push(caller);
      inner = holdsSends(caller) ? findOnlyUnmarkedChild(caller) : undefined;
    }

    if (holdsSends(caller)) {
      if (!parent) for (const send of caller.beneath) send.orphan = outer.orphan;
      if (caller.fact.shape.throttlesWith400) markThrottledSends(caller);
      this.#enqueue(caller.beneath, parent, inherit(inherited, caller));
    } else this.#addCall(sides, caller, describeCall(outer, caller, parent, inherited));
  }

  /** A CLIENT span and its SERVER child are one attempt. */
  #addCall(callingSides: Side[], caller: Side, call: CallDescription): void {
    const receiver = isProducer(caller) ? undefined : caller.beneath.findLast(isServer);
    const attempt = this.#add(receiver ? append(callingSides, receiver) : callingSides, caller, receiver, call);
    let earlierReceivers: Side[] = EMPTY_LIST;
    for (const side of caller.beneath) {
      if (!receiver || !isServer(side)) this.#enqueue([side], attempt);
      else if (side !== receiver) earlierReceivers = append(earlierReceivers, side);
    }
    if (receiver) this.#enqueue(receiver.beneath, attempt);
    this.#addEarlierTries(attempt, caller, earlierReceivers);
  }

  /**
   * Several SERVER children are that many attempts, retried by something in between. The calling span may also count
   * tries that have no span at all.
   *
   *     POST    |----------- 200 -----------|
   *     server    |-503-|  |-500-|  |-200-|      three attempts, and the last has the calling side
   */
  #addEarlierTries(last: Attempt, caller: Side, receivers: Side[]): void {
    for (let count = receivers.length; count < caller.fact.shape.hiddenRetries; count++) {
      const attempt = this.#add([caller], caller, undefined, last);
      attempt.resentAs = last;
      attempt.hidden = true;
    }
    for (const receiver of receivers) {
      const attempt = this.#add([receiver], undefined, receiver, last);
      attempt.resentAs = last;
      this.#enqueue(receiver.beneath, attempt);
    }
  }

  #add(sides: Side[], caller: Side | undefined, receiver: Side | undefined, call: CallDescription): Attempt {
    const { layer, request, rpc, enclosing, parent } = call;
    const attempt: Attempt = {
      sides,
      outer: sides[0] as Side,
      caller,
      receiver,
      wrapper: false,
      layer,
      request,
      rpc,
      enclosing,
      parent,
      children: EMPTY_LIST,
      resentAs: undefined,
      hidden: false,
      entry: false,
      outcome: "failed",
      error: undefined,
      step: undefined as unknown as Step,
      previous: undefined,
      try: 1,
    };
    this.all = append(this.all, attempt);
    if (parent) parent.children = append(parent.children, attempt);
    else this.roots = append(this.roots, attempt);
    return attempt;
  }
}

function describeCall(outer: Side, caller: Side, parent: Attempt | undefined, inherited: Inherited): CallDescription {
  const { shape } = caller.fact;
  const callee = inherited.callee ?? shape.callee ?? outer.fact.shape.callee;
  const layer = callee === shape.callee ? shape.callingLayer : makeLayer(shape.service, callee as string);
  if (inherited === NOTHING_INHERITED)
    return { layer, request: caller.fact.request, rpc: shape.rpc, enclosing: undefined, parent };
  const { request, rpc } = inherit(inherited, caller);
  return { layer, request, rpc, enclosing: shape.system === null ? inherited.enclosing : undefined, parent };
}

/** `all` lists every attempt and wrapper, each after its parent. `roots` lists those with no parent, earliest first. */
export function buildAttempts(outermost: Side[]): { all: Attempt[]; roots: Attempt[] } {
  const builder = new AttemptBuilder();
  builder.build(outermost);
  for (const { children } of builder.all) sortInPlace(children, earlierAttempt);
  sortInPlace(builder.roots, earlierAttempt);
  return builder;
}
