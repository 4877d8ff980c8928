import type { Fact } from "./fact";
import { type OperationKey, operationKey } from "./operation-key";
import { inferredOwners, messageOwner, type Owner, type Owners, taggedOwners } from "./owners";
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

interface OpenShare extends Share {
  /** The members that the walk is still inside, with the place in the walk where each ends. */
  ancestors: { place: number; last: number }[];
}

function withoutHollowRemainder(walk: TraceNode[], owners: Owners, remainder: Owner): Owners {
  const isWork = ({ fact, first }: TraceNode): boolean => owners[first] === remainder && fact.shape.kind !== "internal";
  if (owners.every((owner) => owner === remainder) || walk.some(isWork)) return owners;
  return owners.map((owner) => (owner === remainder ? undefined : owner));
}

function ownersOf(walk: TraceNode[], traceId: string): Owners {
  if (walk.some(({ fact }) => fact.tags.operationId !== undefined)) return taggedOwners(walk);
  const remainder: Owner = { identity: "inferred", scope: null, id: traceId };
  return withoutHollowRemainder(walk, inferredOwners(walk, remainder), remainder);
}

/** Shares out one trace among operations, by key text. `facts` are as `mergeFacts` gives them. */
export function assemble(facts: readonly Fact[]): Map<string, Share> {
  const shares = new Map<string, OpenShare>();
  if (!facts[0]) return shares;
  const walk = walkTrace(facts);
  const owners = ownersOf(walk, facts[0].traceId);
  const traceEnvironment = facts.find(({ shape }) => shape.environment !== null)?.shape.environment ?? null;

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
    const { members, ancestors } = shareOf(owner, fact.shape.environment ?? traceEnvironment);
    while (ancestors.length && (ancestors.at(-1)?.last as number) < first) ancestors.pop();
    const parent = ancestors.at(-1)?.place ?? -1;
    const place = members.push({ fact, parent, orphan, deadline: deadlines[first], messageId }) - 1;
    if (last > first) ancestors.push({ place, last });
  };

  for (const node of walk) {
    const { fact, parent } = node;
    const { deadline, messageId, linkedMessageIds } = fact.tags;
    deadlines.push(deadline ?? (parent && fact.shape.kind !== "consumer" ? deadlines[parent.first] : undefined));
    const owner = owners[node.first];
    if (!owner) continue;
    const batch = messageId === undefined && owner.identity === "inferred" ? linkedMessageIds : undefined;
    join(node, owner, messageId ?? batch?.[0]);
    // The calls beneath a batch stay with its first message, so that they count once.
    for (const id of batch?.slice(1) ?? []) join(node, messageOwner(fact, id), id);
  }
  return shares;
}
