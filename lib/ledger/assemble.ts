import { contestedSpans } from "./claims";
import type { Fact } from "./fact";
import { FewMap, NONE, plus } from "./few";
import { adoptionId, type Letter, type Owner, type Trace, visitId } from "./letters";
import { type OperationKey, operationKey } from "./operation-key";
import { leavesHome, type Owners, Ownership, visitOf, withoutHollowRemainder } from "./owners";
import { type TraceNode, walkTrace } from "./trace-tree";

/** A span, as part of one operation. */
export interface Member {
  fact: Fact;
  /** The place in the share of its nearest ancestor there, or -1. */
  parent: number;
  /** The place in the walk of its last descendant. */
  last: number;
  orphan: boolean;
  /** The nearest deadline on it or above it in the trace, not looking past a CONSUMER. */
  deadline: number | undefined;
  /** For a batch, the one message that it delivers here. */
  messageId: string | undefined;
}

/** The spans that one trace gives to one operation, each before its descendants. */
export interface Share {
  key: OperationKey;
  members: Member[];
}

export interface Assembly {
  shares: Share[];
  /** What other traces need to hear from this one. */
  letters: Letter[];
  shareOf(key: OperationKey): Share | undefined;
}

function visitsOf(walk: TraceNode[]): Letter[] {
  const letters: Letter[] = [];
  for (const { fact } of walk) {
    fact.tags.links?.forEach((link, at) => {
      if (leavesHome(fact, link)) letters.push({ to: link.traceId, id: visitId(fact, at), visit: visitOf(fact, link) });
    });
  }
  return letters;
}

function adoptionsOf(walk: TraceNode[], owners: Owners, { letters }: Trace, traceEnvironment: string | null): Letter[] {
  const producers = new Map(
    walk.flatMap((node) => (node.fact.shape.kind === "producer" ? [[node.fact.spanId, node]] : [])),
  );
  // An answer can depend on the answer to a delivery above the producer. Only on an earlier one, so that none goes round.
  const since: number[] = [];
  for (const { fact, parent } of walk)
    since.push(Math.max(fact.tags.links ? fact.start : 0, parent ? (since[parent.first] as number) : 0));

  return letters.flatMap(({ id, visit }): Letter[] => {
    const producer = visit && producers.get(visit.producerId);
    const owner = producer && owners[producer.first];
    if (!owner || visit.owner?.identity === "explicit" || visit.start <= (since[producer.first] as number)) return [];
    const { forwards, environment } = producer.fact.shape;
    // One span can send several messages, and a dead letter is not the message that it was.
    const itsOwn =
      owner.identity === "inferred" && forwards !== "retry" && visit.owner !== undefined && visit.owner.id !== owner.id;
    const adoption = {
      identity: owner.identity,
      scope: owner.scope,
      id: owner.id,
      environment: environment ?? traceEnvironment ?? owner.environment,
    };
    return itsOwn ? [] : [{ to: visit.traceId, id: adoptionId(id), adoption }];
  });
}

class Sharing implements Assembly {
  shares: Share[] = NONE;
  letters: Letter[] = NONE;
  readonly #byText = new FewMap<string, Share>();
  #latest: Share | undefined;

  constructor(readonly environment: string | null) {}

  shareOf({ text }: OperationKey): Share | undefined {
    return this.#byText.get(text);
  }

  join(node: TraceNode, owner: Owner, messageId: string | undefined): void {
    this.joinIn(node.fact.shape.environment ?? this.environment ?? owner.environment ?? null, node, owner, messageId);
  }

  joinIn(environment: string | null, node: TraceNode, owner: Owner, messageId: string | undefined): void {
    const { fact, orphan, first, last, deadline } = node;
    const share = this.#shareFor(owner, environment);
    const { members } = share;
    let parent = members.length - 1;
    // Links that name the same message, or none, are one delivery.
    if (parent >= 0 && members[parent]?.fact === fact && members[parent]?.messageId === messageId) return;
    for (; parent >= 0; parent = (members[parent] as Member).parent) {
      const member = members[parent] as Member;
      if (member.last >= first && member.fact !== fact) break;
    }
    share.members = plus(members, { fact, parent, last, orphan, deadline, messageId });
  }

  #shareFor({ identity, scope, id }: Owner, environment: string | null): Share {
    const key = this.#latest?.key;
    if (!(key?.id === id && key.scope === scope && key.identity === identity && key.environment === environment)) {
      const own = operationKey(identity, environment, scope, id);
      this.#latest = this.shareOf(own) ?? this.#open(own);
    }
    return this.#latest as Share;
  }

  #open(key: OperationKey): Share {
    const share = this.#byText.add(key.text, { key, members: NONE });
    this.shares = plus(this.shares, share);
    return share;
  }
}

const statesEnvironment = ({ shape }: Fact): boolean => shape.environment !== null;

/** Shares out one trace among operations. */
export function assemble(trace: Trace): Assembly {
  const natural = shareOut(trace, undefined);
  const contested = trace.letters.length > 0 ? contestedSpans(trace, natural) : undefined;
  return contested?.size ? shareOut(trace, contested) : natural;
}

/** A span that is in `claimed` goes to those operations, in place of its own. */
function shareOut(trace: Trace, claimed: Map<string, OperationKey[]> | undefined): Assembly {
  const walk = walkTrace(trace.facts);
  const { owners: all, remainder, deliveries } = new Ownership(walk, trace);
  const owners = remainder ? withoutHollowRemainder(walk, all, remainder) : all;
  const sharing = new Sharing(trace.facts.find(statesEnvironment)?.shape.environment ?? null);

  let linked = false;
  for (const node of walk) {
    const { tags } = node.fact;
    linked ||= tags.links !== undefined;
    const owner = owners[node.first];
    const delivered = deliveries?.get(node);
    const claimants = claimed?.get(node.fact.spanId);
    if (claimants) for (const key of claimants) sharing.joinIn(key.environment, node, key, tags.messageId);
    // The calls beneath a batch stay with its first message, so that they count once.
    else if (delivered?.length)
      for (const delivery of delivered) sharing.join(node, delivery.owner, delivery.messageId);
    else if (owner) sharing.join(node, owner, tags.messageId);
  }
  if (linked) sharing.letters = visitsOf(walk);
  if (trace.letters.length > 0)
    sharing.letters = sharing.letters.concat(adoptionsOf(walk, owners, trace, sharing.environment));
  return sharing;
}
