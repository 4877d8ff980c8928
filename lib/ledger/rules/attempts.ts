import { earlier, type Fact, isMarked } from "../facts/fact";
import { type Layer, makeLayer } from "../facts/layer";
import type { AttemptOutcome } from "../facts/outcomes";
import { append, EMPTY_LIST, sortInPlace } from "../small-collections";
import { isWrapper, type Side } from "./sides";
import type { Step } from "./steps";

export interface Attempt {
  /** Outermost first: any marked span around the call, the call, and the receiving side. Never empty. */
  sides: Side[];
  outer: Side;
  /** The innermost side that is not the receiving one. */
  caller: Side | undefined;
  receiver: Side | undefined;
  /** An unmarked INTERNAL entry with attempts beneath it. It has an outcome, but is not counted. */
  wrapper: boolean;
  layer: Layer;
  request: number;
  rpc: boolean;
  parent: Attempt | undefined;
  /** Earliest first. */
  children: Attempt[];
  /** Set on the tries that something between a caller and its callee made before this last one. */
  resentAs: Attempt | undefined;
  /** A try that its caller's span only counts. It shares that span, and has no time of its own. */
  hidden: boolean;
  /** Set by `markEntries`. */
  entry: boolean;
  /** Set by `judgeAttempt`. */
  outcome: AttemptOutcome;
  /** Set by `groupSteps`, as is `previous`: the attempt that this one's own caller was retrying. */
  step: Step;
  previous: Attempt | undefined;
  /** How many attempts `previous` leads back through, plus one. */
  try: number;
}

/** What sends inherit from the CLIENT span that was looked through to reach them. */
interface Inherited {
  callee: string | null;
  request: number;
  rpc: boolean;
}

const NOTHING: Inherited = { callee: null, request: 0, rpc: false };
const REQUEST_RANGE = 2 ** 48;

const kindOf = ({ fact }: Side): Fact["shape"]["kind"] => fact.shape.kind;
const isServer = (side: Side): boolean => kindOf(side) === "server";
const isSend = (side: Side): boolean => kindOf(side) === "client" || kindOf(side) === "internal";

/** The kind of the span that makes the call, or of the only side there is. */
export const attemptKind = (attempt: Attempt): Fact["shape"]["kind"] => kindOf(attempt.caller ?? attempt.outer);

/** The first value that one of the attempt's sides gives, outermost first. */
export function stated<T>({ sides }: Attempt, read: (fact: Fact) => T | null | undefined): T | undefined {
  for (let at = 0; at < sides.length; at++) {
    const value = read((sides[at] as Side).fact);
    if (value !== null && value !== undefined) return value;
  }
  return undefined;
}

/** What is asked of every attempt. A function that is written where it is used would be made anew each time. */
export const STATED = {
  kind: ({ shape }: Fact) => shape.attemptKind,
  outcome: ({ shape }: Fact) => shape.attemptOutcome,
  number: ({ tags }: Fact) => tags.number,
  step: ({ tags }: Fact) => tags.step,
  timeout: ({ tags }: Fact) => tags.timeout,
  queued: ({ tags }: Fact) => tags.queued,
  cost: ({ tags }: Fact) => tags.cost,
};

/** A marked span around exactly one unmarked call is that call. */
function soleCall(side: Side): Side | undefined {
  const only = side.beneath.length === 1 ? side.beneath[0] : undefined;
  if (!only || !isSend(side) || !isMarked(side.fact) || isMarked(only.fact)) return undefined;
  return kindOf(only) === "client" || kindOf(only) === "producer" ? only : undefined;
}

const holdsSends = (side: Side): boolean =>
  kindOf(side) === "client" && side.beneath.some(isSend) && !side.beneath.some(isServer);

function inherit(outer: Inherited, { fact }: Side): Inherited {
  const { callee, rpc } = fact.shape;
  return {
    callee: outer.callee ?? callee,
    request: (outer.request * 3 + fact.request) % REQUEST_RANGE,
    rpc: outer.rpc || rpc,
  };
}

/** A side that is yet to be made part of an attempt. */
interface Waiting {
  side: Side;
  parent: Attempt | undefined;
  inherited: Inherited;
  next: Waiting | undefined;
}

class Builder {
  all: Attempt[] = EMPTY_LIST;
  roots: Attempt[] = EMPTY_LIST;
  #first: Waiting | undefined;
  #last: Waiting | undefined;

  build(outermost: Side[]): void {
    for (const side of outermost) this.#place(side, undefined, NOTHING);
    for (; this.#first; this.#first = this.#first.next)
      this.#place(this.#first.side, this.#first.parent, this.#first.inherited);
  }

  #queue(sides: Side[], parent: Attempt | undefined, inherited: Inherited, butServers = false): void {
    for (const side of sides) {
      if (butServers && isServer(side)) continue;
      const waiting = { side, parent, inherited, next: undefined };
      if (this.#last) this.#last.next = waiting;
      else this.#first = waiting;
      this.#last = waiting;
    }
  }

  #place(outer: Side, parent: Attempt | undefined, fromAbove: Inherited): void {
    const { shape, request } = outer.fact;
    if (shape.kind === "server" || shape.kind === "consumer" || isWrapper(outer.fact)) {
      const receiver = shape.kind === "internal" ? undefined : outer;
      const attempt = this.#add(
        [outer],
        receiver ? undefined : outer,
        receiver,
        shape.ownLayer,
        request,
        shape.rpc,
        parent,
      );
      attempt.wrapper = !receiver && outer.beneath.length > 0;
      this.#queue(outer.beneath, attempt, NOTHING);
      return;
    }

    let sides = [outer];
    let inherited = fromAbove;
    let caller = soleCall(outer) ?? outer;
    if (caller !== outer) {
      sides = [outer, caller];
      if (shape.kind === "client") inherited = inherit(inherited, outer);
    }
    // Marks are about the whole call, so a marked span stays with its one send however many CLIENT spans nest.
    while (
      caller !== outer &&
      holdsSends(caller) &&
      caller.beneath.length === 1 &&
      !isMarked((caller.beneath[0] as Side).fact)
    ) {
      inherited = inherit(inherited, caller);
      caller = caller.beneath[0] as Side;
      sides.push(caller);
    }
    if (holdsSends(caller)) {
      for (const send of caller.beneath) if (!parent) send.orphan = outer.orphan;
      this.#queue(caller.beneath, parent, inherit(inherited, caller));
    } else this.#call(sides, caller, parent, inherited);
  }

  #call(sides: Side[], caller: Side, parent: Attempt | undefined, inherited: Inherited): void {
    const { shape } = caller.fact;
    const callee = inherited.callee ?? shape.callee ?? (sides[0] as Side).fact.shape.callee;
    const layer = callee === shape.callee ? shape.callingLayer : makeLayer(shape.service, callee as string);
    const whole = inherited === NOTHING ? undefined : inherit(inherited, caller);
    const request = whole ? whole.request : caller.fact.request;
    const rpc = whole ? whole.rpc : shape.rpc;
    const receiver = shape.kind === "producer" ? undefined : caller.beneath.findLast(isServer);

    const attempt = this.#add(
      receiver ? append(sides, receiver) : sides,
      caller,
      receiver,
      layer,
      request,
      rpc,
      parent,
    );
    this.#queue(caller.beneath, attempt, NOTHING, receiver !== undefined);
    if (receiver) this.#queue(receiver.beneath, attempt, NOTHING);
    if (shape.hiddenRetries > 0 || (receiver && caller.beneath.length > 1)) this.#addResent(attempt, caller);
  }

  /** The tries before the last, which its caller's span only counts, or which only their receiving sides show. */
  #addResent(last: Attempt, caller: Side): void {
    const { layer, request, rpc, parent, receiver } = last;
    const servers = receiver ? caller.beneath.filter((side) => isServer(side) && side !== receiver) : EMPTY_LIST;
    for (let count = servers.length; count < caller.fact.shape.hiddenRetries; count++) {
      const hidden = this.#add([caller], caller, undefined, layer, request, rpc, parent);
      hidden.resentAs = last;
      hidden.hidden = true;
    }
    for (const server of servers) {
      const resent = this.#add([server], undefined, server, layer, request, rpc, parent);
      resent.resentAs = last;
      this.#queue(server.beneath, resent, NOTHING);
    }
  }

  #add(
    sides: Side[],
    caller: Side | undefined,
    receiver: Side | undefined,
    layer: Layer,
    request: number,
    rpc: boolean,
    parent: Attempt | undefined,
  ): Attempt {
    const attempt: Attempt = {
      sides,
      outer: sides[0] as Side,
      caller,
      receiver,
      wrapper: false,
      layer,
      request,
      rpc,
      parent,
      children: EMPTY_LIST,
      resentAs: undefined,
      hidden: false,
      entry: false,
      outcome: "failed",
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

export const earlierAttempt = (a: Attempt, b: Attempt): number => earlier(a.outer.fact, b.outer.fact);

/** Joins the spans of each attempt. `all` has every attempt and wrapper after its parent. */
export function buildAttempts(outermost: Side[]): { all: Attempt[]; roots: Attempt[] } {
  const builder = new Builder();
  builder.build(outermost);
  for (const { children } of builder.all) if (children.length > 1) sortInPlace(children, earlierAttempt);
  sortInPlace(builder.roots, earlierAttempt);
  return builder;
}
