// Decides which of an operation's spans describe attempts, and arranges those spans in a tree.
// See "Attempts and steps" in docs/counting.md.

import type { ShareSpan, TraceShare } from "../assembly/assemble";
import { earlier, type Fact, isMarked } from "../facts/fact";
import type { Effect } from "../facts/shape";
import { append, EMPTY_LIST, sortInPlace } from "../small-collections";

/**
 * One span of an operation, as the rules see it. It is called a side because an attempt can have several spans, such as
 * a calling side and a receiving side.
 */
export interface Side {
  fact: Fact;
  /** The nearest ancestor span in the same operation. */
  parent: Side | undefined;
  /** True if the span names a parent that has not been received. */
  orphan: boolean;
  messageId: string | undefined;
  /** Set by `applyDeadlines`. */
  deadline: number | undefined;
  /** True at or below a CONSUMER that is not an entry. Set by `applyDeadlines`. */
  background: boolean;
  /**
   * The side that stands for this span in the tree. That is the side itself, or the nearest side above it if this span
   * is looked through. It is undefined if the span is excluded.
   */
  standIn: Side | undefined;
  /** The side's children in the tree, earliest first. Spans that are looked through are left out. */
  beneath: Side[];
  /** The effect that this span states, or that a span which it stands in for states. */
  effect: Effect | null;
  /** True for a delivery if a span beneath it shows that it failed. */
  deliveryFailed: boolean;
  /** True if the span is overhead or the user ignores it. Neither it nor its calls are attempts. */
  excluded: boolean;
}

export interface Sides {
  /** Every span of the operation, each after its ancestors. */
  all: Side[];
  /** The roots of the tree, earliest first. */
  outermost: Side[];
}

export const isUnmarkedInternal = (fact: Fact): boolean => fact.shape.kind === "internal" && !isMarked(fact);

const earlierSide = (a: Side, b: Side): number => earlier(a.fact, b.fact);

const earlierShare = (a: TraceShare, b: TraceShare): number =>
  earlier((a.members[0] as ShareSpan).fact, (b.members[0] as ShareSpan).fact);

/** Reconnects, empty polls, settlements and all beneath them are not attempts. Nor are the calls that a poll makes. */
function isOverhead(fact: Fact, parent: Side | undefined): boolean {
  const { role, kind } = fact.shape;
  if (role === "overhead") return true;
  // A worker's loop can be the parent of the deliveries that it fetches, and those deliveries still count.
  if (!parent || kind === "consumer") return false;
  const isPartOfPoll = parent.fact.shape.role === "receive" && kind === "client" && fact.start < parent.fact.end;
  return parent.excluded || isPartOfPoll;
}

/** A delivery failed if a settlement hands its message back, or if its handler fails after the delivery's span ends. */
function showsFailedDelivery({ fact, parent }: Side, delivery: Side): boolean {
  const isHandler = parent === delivery && isUnmarkedInternal(fact);
  return fact.shape.failsDelivery || (isHandler && fact.shape.error !== null && fact.end > delivery.fact.end);
}

/** Finds the services whose spans show work on a message. In those services, receiving it is not another attempt. */
function findProcessingServices(sides: Side[]): Set<string> {
  const processing = sides.filter(({ fact: { shape } }) => shape.kind === "consumer" && shape.role === "work");
  return new Set(processing.map(({ fact }) => fact.shape.service));
}

function listSides(shares: readonly TraceShare[], isIgnored: ((fact: Fact) => boolean) | undefined): Side[] {
  let sides: Side[] = EMPTY_LIST;
  // With the traces in order, every list that is sorted later is nearly in order already.
  for (const { members } of shares.length > 1 ? shares.toSorted(earlierShare) : shares) {
    const offset = sides.length;
    for (const { fact, orphan, messageId, deadline, parent: parentIndex } of members) {
      const parent = parentIndex < 0 ? undefined : sides[offset + parentIndex];
      sides = append(sides, {
        fact,
        parent,
        orphan,
        messageId,
        deadline,
        background: false,
        standIn: undefined,
        beneath: EMPTY_LIST,
        effect: fact.shape.effect,
        deliveryFailed: false,
        excluded: isOverhead(fact, parent) || isIgnored?.(fact) === true,
      });
    }
  }
  return sides;
}

/** Links the sides into a tree through `beneath`, and returns the roots. */
function linkSides(sides: Side[]): Side[] {
  let outermost: Side[] = EMPTY_LIST;
  let processingServices: Set<string> | undefined;
  for (const side of sides) {
    const { role, service } = side.fact.shape;
    const above = side.parent?.standIn;
    if (above?.fact.shape.kind === "consumer") above.deliveryFailed ||= showsFailedDelivery(side, above);
    if (side.excluded) continue;

    if (role === "receive") processingServices ??= findProcessingServices(sides);
    const isLookedThrough =
      (role === "receive" && processingServices?.has(service)) || (above && isUnmarkedInternal(side.fact));
    if (isLookedThrough) {
      side.standIn = above;
      if (above) above.effect ??= side.effect;
    } else {
      side.standIn = side;
      if (above) above.beneath = append(above.beneath, side);
      else outermost = append(outermost, side);
    }
  }
  for (const { beneath } of sides) sortInPlace(beneath, earlierSide);
  return sortInPlace(outermost, earlierSide);
}

export function buildSides(shares: readonly TraceShare[], isIgnored?: (fact: Fact) => boolean): Sides {
  const all = listSides(shares, isIgnored);
  return { all, outermost: linkSides(all) };
}
