import type { Member, TraceShare } from "../assembly/assemble";
import { earlier, type Fact, isMarked } from "../facts/fact";
import type { Effect } from "../facts/shape";
import { append, EMPTY_LIST, sortInPlace } from "../small-collections";

/** A span of an operation. Those that describe attempts, and wrappers, form a tree through `beneath`. */
export interface Side {
  fact: Fact;
  parent: Side | undefined;
  orphan: boolean;
  messageId: string | undefined;
  /** Set by `applyDeadlines`. */
  deadline: number | undefined;
  /** At or below a CONSUMER that is not an entry. Set by `applyDeadlines`. */
  background: boolean;
  /** Itself, or for a span that is looked through the nearest one above that is not. Undefined in a chore. */
  holder: Side | undefined;
  /** Directly beneath it, once other spans are looked through. Earliest first. */
  beneath: Side[];
  /** Stated on it, or on a span of its own that is looked through. */
  effect: Effect | null;
  /** A delivery that something beneath it shows to have failed: its settlement, or a handler that ran after it. */
  undone: boolean;
  /** Neither it nor what it leads to is an attempt. */
  chore: boolean;
}

export interface Sides {
  /** Every span of the operation, each after its ancestors. */
  all: Side[];
  outermost: Side[];
}

export const isWrapper = (fact: Fact): boolean => fact.shape.kind === "internal" && !isMarked(fact);

const byEarlier = (a: Side, b: Side): number => earlier(a.fact, b.fact);

const byFirstMember = (a: TraceShare, b: TraceShare): number =>
  earlier((a.members[0] as Member).fact, (b.members[0] as Member).fact);

/** The services whose spans show a message being worked on. There, taking delivery of it is not another attempt. */
function processors(shares: readonly TraceShare[]): Set<string> {
  const services = new Set<string>();
  for (const { members } of shares) {
    for (const { fact } of members) {
      if (fact.shape.kind === "consumer" && fact.shape.role === "work") services.add(fact.shape.service);
    }
  }
  return services;
}

function isChore(fact: Fact, parent: Side | undefined): boolean {
  const { role, kind } = fact.shape;
  if (role === "chore" || !parent) return role === "chore";
  // A worker's loop can be the parent of the deliveries that it fetches.
  if (kind === "consumer") return false;
  return parent.chore || (parent.fact.shape.role === "receive" && kind === "client" && fact.start < parent.fact.end);
}

export function buildSides(shares: readonly TraceShare[], ignored?: (fact: Fact) => boolean): Sides {
  let count = 0;
  for (const { members } of shares) count += members.length;
  const all = new Array<Side>(count);
  let outermost: Side[] = EMPTY_LIST;
  let processing: Set<string> | undefined;

  count = 0;
  // All that is sorted later is then nearly in order already.
  for (const { members } of shares.length > 1 ? sortInPlace(shares.slice(), byFirstMember) : shares) {
    const offset = count;
    for (const { fact, orphan, messageId, deadline, parent: place } of members) {
      const { role, service, effect } = fact.shape;
      const parent = place < 0 ? undefined : all[offset + place];
      const side: Side = {
        fact,
        parent,
        orphan,
        messageId,
        deadline,
        background: false,
        holder: undefined,
        beneath: EMPTY_LIST,
        effect,
        undone: false,
        chore: isChore(fact, parent) || ignored?.(fact) === true,
      };
      all[count++] = side;
      const above = parent?.holder;
      if (above?.fact.shape.kind === "consumer") {
        const handlerFailed =
          parent === above && isWrapper(fact) && fact.shape.error !== null && fact.end > above.fact.end;
        above.undone ||= fact.shape.failsDelivery || handlerFailed;
      }
      if (side.chore) continue;
      if (role === "receive") processing ??= processors(shares);
      if ((role === "receive" && processing?.has(service)) || (above && isWrapper(fact))) {
        side.holder = above;
        if (above) above.effect ??= effect;
      } else {
        side.holder = side;
        if (above) above.beneath = append(above.beneath, side);
        else outermost = append(outermost, side);
      }
    }
  }
  for (const { beneath } of all) if (beneath.length > 1) sortInPlace(beneath, byEarlier);
  return { all, outermost: sortInPlace(outermost, byEarlier) };
}
