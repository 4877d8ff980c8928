import type { Fact } from "../facts/fact";
import { append, EMPTY_LIST, SmallMap } from "../small-collections";
import { contestedSpans } from "./claims";
import { adoptionId, type LinkMessage, type Owner, type Trace, visitId } from "./link-messages";
import { type OperationKey, operationKey } from "./operation-key";
import { linksElsewhere, makeVisit, type Owners, Ownership, withoutUnrequestedWork } from "./owners";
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
export interface TraceShare {
  key: OperationKey;
  members: Member[];
}

export interface Assembly {
  shares: TraceShare[];
  /** What other traces need to hear from this one. */
  linkMessages: LinkMessage[];
  shareOf(key: OperationKey): TraceShare | undefined;
}

function visitsOf(walk: TraceNode[]): LinkMessage[] {
  const linkMessages: LinkMessage[] = [];
  for (const { fact } of walk) {
    fact.tags.links?.forEach((link, at) => {
      if (linksElsewhere(fact, link))
        linkMessages.push({ to: link.traceId, id: visitId(fact, at), visit: makeVisit(fact, link) });
    });
  }
  return linkMessages;
}

function adoptionsOf(
  walk: TraceNode[],
  owners: Owners,
  { linkMessages }: Trace,
  traceEnvironment: string | null,
): LinkMessage[] {
  const producers = new Map(
    walk.flatMap((node) => (node.fact.shape.kind === "producer" ? [[node.fact.spanId, node]] : [])),
  );
  // An answer can depend on the answer to a delivery above the producer. Only on an earlier one, so that none goes round.
  const since: number[] = [];
  for (const { fact, parent } of walk)
    since.push(Math.max(fact.tags.links ? fact.start : 0, parent ? (since[parent.first] as number) : 0));

  return linkMessages.flatMap(({ id, visit }): LinkMessage[] => {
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
  shares: TraceShare[] = EMPTY_LIST;
  linkMessages: LinkMessage[] = EMPTY_LIST;
  readonly #byText = new SmallMap<string, TraceShare>();
  #latest: TraceShare | undefined;

  constructor(readonly environment: string | null) {}

  shareOf({ text }: OperationKey): TraceShare | undefined {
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
    share.members = append(members, { fact, parent, last, orphan, deadline, messageId });
  }

  #shareFor({ identity, scope, id }: Owner, environment: string | null): TraceShare {
    const key = this.#latest?.key;
    if (!(key?.id === id && key.scope === scope && key.identity === identity && key.environment === environment)) {
      const own = operationKey(identity, environment, scope, id);
      this.#latest = this.shareOf(own) ?? this.#open(own);
    }
    return this.#latest as TraceShare;
  }

  #open(key: OperationKey): TraceShare {
    const share = this.#byText.add(key.text, { key, members: EMPTY_LIST });
    this.shares = append(this.shares, share);
    return share;
  }
}

const statesEnvironment = ({ shape }: Fact): boolean => shape.environment !== null;

/** Shares out one trace among operations. */
export function assemble(trace: Trace): Assembly {
  const natural = shareOut(trace, undefined);
  const contested = trace.linkMessages.length > 0 ? contestedSpans(trace, natural) : undefined;
  return contested?.size ? shareOut(trace, contested) : natural;
}

/** A span that is in `claimed` goes to those operations, in place of its own. */
function shareOut(trace: Trace, claimed: Map<string, OperationKey[]> | undefined): Assembly {
  const walk = walkTrace(trace.facts);
  const { owners: all, remainder, deliveries } = new Ownership(walk, trace);
  const owners = remainder ? withoutUnrequestedWork(walk, all, remainder) : all;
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
  if (linked) sharing.linkMessages = visitsOf(walk);
  if (trace.linkMessages.length > 0)
    sharing.linkMessages = sharing.linkMessages.concat(adoptionsOf(walk, owners, trace, sharing.environment));
  return sharing;
}
