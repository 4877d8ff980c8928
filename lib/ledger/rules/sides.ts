// Decides which of an operation's spans describe attempts, and arranges those spans in a tree.
// See "Attempts and steps" in docs/counting.md.

import type { ShareSpan, TraceShare } from "../assembly/assemble";
import { earlier, type Fact, isMarked } from "../facts/fact";
import { append, EMPTY_LIST, sortInPlace } from "../small-collections";
import { markGraphqlErrors } from "./graphql";
import type { Side } from "./side";
import { nestTwins } from "./twins";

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

function listSides(
  shares: readonly TraceShare[],
  isIgnored: ((fact: Fact) => boolean) | undefined,
  keepsAll: boolean,
): Side[] {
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
        secondary: false,
        standIn: undefined,
        beneath: EMPTY_LIST,
        effect: fact.shape.effect,
        deliveryFailed: false,
        innerError: undefined,
        throttled: false,
        connectionWait: -1,
        connecting: undefined,
        excluded: isIgnored?.(fact) === true || (keepsAll ? parent?.excluded === true : isOverhead(fact, parent)),
      });
    }
  }
  return sides;
}

/**
 * Some libraries mark a function of their own as SERVER, and two instrumentations can each make a span for one request.
 * No request crossed the network to reach such a span.
 */
function isInProcessServer(fact: Fact, above: Fact): boolean {
  const { kind, service, method, rpc } = fact.shape;
  if (kind !== "server" || service !== above.shape.service || isMarked(fact)) return false;
  if (above.shape.kind === "server") return true;
  return method === null && !rpc && (above.shape.kind === "consumer" || isUnmarkedInternal(above));
}

/** Getting a connection is an attempt only if it fails, and no call around it shows that failure already. */
function isPartOfCall({ fact, parent }: Side, above: Side | undefined): boolean {
  const { role, result } = fact.shape;
  if (role !== "connect" && role !== "detail") return false;
  if (isMarked(fact) || fact.tags.operationId !== undefined) return false;
  const isInside = above?.fact.shape.kind === "client" || parent?.fact.shape.background === "connection";
  return role === "detail" || result === "ok" || isInside;
}

/** The time that it took to get a connection is the wait of the next call to a database. */
function notePoolWait(side: Side, above: Side): void {
  const { fact } = side;
  const { connecting } = above;
  if (fact.shape.role === "connect") {
    if (fact.shape.result === "ok" && side.parent?.fact.shape.background !== "connection") above.connecting = fact;
  } else if (connecting && fact.shape.background === "database") {
    side.connectionWait = Math.max(0, Math.min(connecting.end, fact.start) - connecting.start);
    above.connecting = undefined;
  }
}

/** Links the sides into a tree through `beneath`, and returns the roots. */
function linkSides(sides: Side[], keepsAll: boolean): Side[] {
  let outermost: Side[] = EMPTY_LIST;
  let processingServices: Set<string> | undefined;
  let hasGraphql = false;
  for (const side of sides) {
    const { fact } = side;
    const { role, service, graphql } = fact.shape;
    const above = side.parent?.standIn;
    if (above?.fact.shape.kind === "consumer") above.deliveryFailed ||= showsFailedDelivery(side, above);
    if (side.excluded) continue;

    hasGraphql ||= graphql !== null;
    if (above) notePoolWait(side, above);
    if (role === "receive") processingServices ??= findProcessingServices(sides);
    const isLookedThrough =
      (role === "receive" && processingServices?.has(service)) ||
      (above && (isUnmarkedInternal(fact) || isInProcessServer(fact, above.fact))) ||
      ((above || !keepsAll) && isPartOfCall(side, above));
    if (isLookedThrough) {
      side.standIn = above;
      if (above) above.effect ??= side.effect;
    } else {
      side.standIn = side;
      if (above) above.beneath = append(above.beneath, side);
      else outermost = append(outermost, side);
    }
  }
  if (hasGraphql) markGraphqlErrors(sides);
  for (const side of sides)
    if (side.beneath.length > 1) side.beneath = nestTwins(sortInPlace(side.beneath, earlierSide));
  return outermost.length > 1 ? nestTwins(sortInPlace(outermost, earlierSide)) : outermost;
}

function buildTree(
  shares: readonly TraceShare[],
  isIgnored: ((fact: Fact) => boolean) | undefined,
  keepsAll: boolean,
): Sides {
  const all = listSides(shares, isIgnored, keepsAll);
  return { all, outermost: linkSides(all, keepsAll) };
}

/** Background work may be nothing but overhead or a connection. Those spans then are its attempts. */
export function buildSides(shares: readonly TraceShare[], isIgnored?: (fact: Fact) => boolean): Sides {
  const sides = buildTree(shares, isIgnored, false);
  return sides.outermost.length === 0 && shares[0]?.background ? buildTree(shares, isIgnored, true) : sides;
}
