// What an attempt and a step are. build-attempts.ts makes attempts from spans, and steps.ts groups them into steps.

import type { SpanKind } from "../../spans/span";
import { earlier, type Fact } from "../facts/fact";
import type { Layer } from "../facts/layer";
import type { AttemptOutcome } from "../facts/outcomes";
import type { Shape } from "../facts/shape";
import type { SmallMap } from "../small-collections";
import type { Side } from "./side";

/** One try at a step. */
export interface Attempt {
  /** Its spans, outermost first: any marked span around the call, the call, and the receiving side. Never empty. */
  sides: Side[];
  /** The first of `sides`. */
  outer: Side;
  /** The calling side: the innermost side that is not the receiving side. */
  caller: Side | undefined;
  /** The receiving side: a SERVER or CONSUMER span. */
  receiver: Side | undefined;
  /** A wrapper is an unmarked INTERNAL entry with attempts beneath it. It has an outcome, but is not counted. */
  wrapper: boolean;
  layer: Layer;
  /** A hash of what was asked for. See `Fact.request`. */
  request: number;
  rpc: boolean;
  /** The shape of a CLIENT span that was looked through to reach this attempt, if that span names a system. */
  enclosing: Shape | undefined;
  parent: Attempt | undefined;
  /** The attempts directly beneath this attempt, earliest first. */
  children: Attempt[];
  /** If something between caller and callee retried the call, each of its earlier tries points here to its last try. */
  resentAs: Attempt | undefined;
  /** A hidden try has no span, and is only counted by its caller's span. It shares that span and takes no time. */
  hidden: boolean;
  /** Set by `markEntries`. */
  entry: boolean;
  /** Set by `buildOperation`, from `judgeAttempt` or the user's overrides. */
  outcome: AttemptOutcome;
  /** Set by `judgeAttempt`, for an attempt that went wrong although none of its spans says so. */
  error: string | undefined;
  /** Set by `groupSteps`, as are `previous` and `try`. */
  step: Step;
  /** The attempt that this attempt's own caller was retrying. */
  previous: Attempt | undefined;
  /** The attempt's number in its own caller's retry loop, from 1. */
  try: number;
}

/** One call that the operation needed. */
export interface Step {
  index: number;
  /** The attempts, earliest first. An entry step may hold wrappers too. */
  attempts: Attempt[];
  /** The steps directly beneath this step's attempts. */
  beneath: StepsByCall | undefined;
}

/** For each call (a layer and a request), its steps, in the order in which one caller opens them. */
export type StepsByCall = SmallMap<number, Step[]>;

export const isRead = ({ sides, enclosing }: Attempt): boolean =>
  enclosing?.reads === true || sides.some(({ fact }) => fact.shape.reads);

export const hashCall = ({ request, layer }: Attempt): number => request + layer.hash;

export const earlierAttempt = (a: Attempt, b: Attempt): number => earlier(a.outer.fact, b.outer.fact);

/** Returns the kind of the span that makes the call, or of the attempt's only side. */
export const attemptSpanKind = ({ caller, outer }: Attempt): SpanKind => (caller ?? outer).fact.shape.kind;

/** Returns the first value that one of the attempt's sides gives, looking from the outermost side inwards. */
export function readStated<T>({ sides }: Attempt, read: (fact: Fact) => T | null | undefined): T | undefined {
  for (const { fact } of sides) {
    const value = read(fact);
    if (value !== null && value !== undefined) return value;
  }
  return undefined;
}

export const statedKind = (attempt: Attempt) => readStated(attempt, ({ shape }) => shape.attemptKind);
export const statedOutcome = (attempt: Attempt) => readStated(attempt, ({ shape }) => shape.attemptOutcome);
export const statedMethod = (attempt: Attempt) => readStated(attempt, ({ shape }) => shape.method);
export const statedError = (attempt: Attempt) => attempt.error ?? readStated(attempt, ({ shape }) => shape.error);
export const statedNumber = (attempt: Attempt) => readStated(attempt, ({ tags }) => tags.number);
export const statedStep = (attempt: Attempt) => readStated(attempt, ({ tags }) => tags.step);
export const statedTimeout = (attempt: Attempt) => readStated(attempt, ({ tags }) => tags.timeout);
export const statedWait = (attempt: Attempt) => readStated(attempt, ({ tags }) => tags.queued);
export const statedCost = (attempt: Attempt) => readStated(attempt, ({ tags }) => tags.cost);
