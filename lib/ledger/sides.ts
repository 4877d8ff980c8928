import type { Share } from "./assemble";
import { earlier, type Fact, isMarked } from "./fact";
import type { Effect } from "./shape";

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
}

export interface Sides {
  /** Every span of the operation, each after its ancestors. */
  all: Side[];
  outermost: Side[];
}

export const isWrapper = (fact: Fact): boolean => fact.shape.kind === "internal" && !isMarked(fact);

const byEarlier = (a: Side, b: Side): number => earlier(a.fact, b.fact);

/** The services whose spans show a message being worked on. There, taking delivery of it is not another attempt. */
function processors(shares: readonly Share[]): Set<string> {
  const services = new Set<string>();
  for (const { members } of shares) {
    for (const { fact } of members) {
      if (fact.shape.kind === "consumer" && fact.shape.role === "work") services.add(fact.shape.service);
    }
  }
  return services;
}

export function sidesOf(shares: readonly Share[]): Sides {
  const all: Side[] = [];
  const outermost: Side[] = [];
  const chores = new Set<Side>();
  let processing: Set<string> | undefined;

  for (const { members } of shares) {
    const offset = all.length;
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
        beneath: [],
        effect,
      };
      all.push(side);
      if (role === "chore" || (parent && chores.size > 0 && chores.has(parent))) {
        chores.add(side);
        continue;
      }
      if (role === "receive") processing ??= processors(shares);
      const above = parent?.holder;
      if ((role === "receive" && processing?.has(service)) || (parent && isWrapper(fact))) {
        side.holder = above;
        if (above) above.effect ??= effect;
      } else {
        side.holder = side;
        (above?.beneath ?? outermost).push(side);
      }
    }
  }
  for (const { beneath } of all) if (beneath.length > 1) beneath.sort(byEarlier);
  return { all, outermost: outermost.sort(byEarlier) };
}
