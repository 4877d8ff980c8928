import type { Fact } from "./fact";
import { adoptionId, type Letter, type Owner, type Trace, visitId } from "./letters";
import { type OperationKey, operationKey } from "./operation-key";
import { leavesHome, type Owners, Ownership, visitOf, withoutHollowRemainder } from "./owners";
import { type TraceNode, walkTrace } from "./trace-tree";

/** A span, as part of one operation. */
export interface Member {
  fact: Fact;
  /** The place in the share of its nearest ancestor there, or -1. */
  parent: number;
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
  /** By key text. */
  shares: Map<string, Share>;
  /** What other traces need to hear from this one. */
  letters: Letter[];
}

interface OpenShare extends Share {
  /** The members that the walk is still inside, with the place in the walk where each ends. */
  ancestors: { place: number; last: number }[];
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

/** Shares out one trace among operations. */
export function assemble(trace: Trace): Assembly {
  const shares = new Map<string, OpenShare>();
  const walk = walkTrace(trace.facts);
  const ownership = new Ownership(walk, trace);
  const owners = withoutHollowRemainder(walk, ownership);
  const traceEnvironment = trace.facts.find(({ shape }) => shape.environment !== null)?.shape.environment ?? null;

  let latest: { owner: Owner; share: OpenShare } | undefined;
  const shareOf = (owner: Owner, environment: string | null): OpenShare => {
    if (latest?.owner === owner && latest.share.key.environment === environment) return latest.share;
    const key = operationKey(owner.identity, environment, owner.scope, owner.id);
    const share = shares.get(key.text) ?? { key, members: [], ancestors: [] };
    shares.set(key.text, share);
    latest = { owner, share };
    return share;
  };

  const deadlines: (number | undefined)[] = [];
  const join = ({ fact, orphan, first, last }: TraceNode, owner: Owner, messageId: string | undefined): void => {
    const { members, ancestors } = shareOf(
      owner,
      fact.shape.environment ?? traceEnvironment ?? owner.environment ?? null,
    );
    // Links that name the same message, or none, are one delivery.
    if (members.at(-1)?.fact === fact && members.at(-1)?.messageId === messageId) return;
    while (
      ancestors.length &&
      ((ancestors.at(-1)?.last as number) < first || members[ancestors.at(-1)?.place as number]?.fact === fact)
    )
      ancestors.pop();
    const parent = ancestors.at(-1)?.place ?? -1;
    const place = members.push({ fact, parent, orphan, deadline: deadlines[first], messageId }) - 1;
    if (last > first) ancestors.push({ place, last });
  };

  let linked = false;
  for (const node of walk) {
    const { fact, parent } = node;
    deadlines.push(
      fact.tags.deadline ?? (parent && fact.shape.kind !== "consumer" ? deadlines[parent.first] : undefined),
    );
    linked ||= fact.tags.links !== undefined;
    const owner = owners[node.first];
    const deliveries = linked ? ownership.deliveries.get(node) : undefined;
    // The calls beneath a batch stay with its first message, so that they count once.
    if (deliveries?.length) for (const delivery of deliveries) join(node, delivery.owner, delivery.messageId);
    else if (owner) join(node, owner, fact.tags.messageId);
  }
  const letters = linked ? visitsOf(walk) : [];
  return {
    shares,
    letters: trace.letters.length ? letters.concat(adoptionsOf(walk, owners, trace, traceEnvironment)) : letters,
  };
}
