import type { Fact } from "./fact";
import type { Identity } from "./operation-key";
import type { TraceNode } from "./trace-tree";

/** The operation that a span belongs to, but for its environment. */
export interface Owner {
  identity: Identity;
  scope: string | null;
  id: string;
}

/** By a span's place in the walk. */
export type Owners = (Owner | undefined)[];

const RECEIVED_BY = { client: "server", producer: "consumer" } as const;

/** The last child that is the receiving side of `node` and for which `read` gives something. */
function fromReceiver<T>(node: TraceNode, read: (fact: Fact) => T | undefined): T | undefined {
  const kind = RECEIVED_BY[node.fact.shape.kind as keyof typeof RECEIVED_BY];
  for (let at = kind ? node.children.length - 1 : -1; at >= 0; at--) {
    const { fact } = node.children[at] as TraceNode;
    const found = fact.shape.kind === kind ? read(fact) : undefined;
    if (found) return found;
  }
  return undefined;
}

const tagOf = ({ tags }: Fact): Owner | undefined =>
  tags.operationId === undefined
    ? undefined
    : { identity: "explicit", scope: tags.scope ?? null, id: tags.operationId };

/** In a trace with tags, a span with no owner is context. */
export function taggedOwners(walk: TraceNode[]): Owners {
  const owners: Owners = [];
  for (const node of walk) {
    owners.push(tagOf(node.fact) ?? fromReceiver(node, tagOf) ?? (node.parent && owners[node.parent.first]));
  }
  return owners;
}

export const messageOwner = ({ shape }: Fact, id: string): Owner => ({
  identity: "inferred",
  scope: shape.destination,
  id,
});

function messageOf(fact: Fact): Owner | undefined {
  const { shape, tags } = fact;
  if ((shape.kind !== "producer" && shape.kind !== "consumer") || shape.deadLetters || shape.role === "chore")
    return undefined;
  const id = tags.messageId ?? tags.linkedMessageIds?.[0];
  return id === undefined ? undefined : messageOwner(fact, id);
}

function idempotencyKeyOf({ shape, tags }: Fact, tenant: string | undefined): Owner | undefined {
  if (tags.idempotencyKey === undefined || (shape.kind !== "client" && shape.kind !== "server")) return undefined;
  const callee = shape.kind === "client" ? shape.callingLayer.to : shape.service;
  const whose = tags.tenant ?? tenant;
  return { identity: "inferred", scope: whose === undefined ? callee : `${callee} ${whose}`, id: tags.idempotencyKey };
}

/** In a trace with no tags: messages, then idempotency keys, and `remainder` for what is left. */
export function inferredOwners(walk: TraceNode[], remainder: Owner): Owners {
  const owners: Owners = [];
  const tenants: (string | undefined)[] = [];
  for (const node of walk) {
    const { fact, parent } = node;
    const tenant = fact.tags.tenant ?? (parent && tenants[parent.first]);
    tenants.push(tenant);
    const inherited = parent ? (owners[parent.first] as Owner) : remainder;
    const keyOf = (side: Fact): Owner | undefined => messageOf(side) ?? idempotencyKeyOf(side, tenant);
    const own = keyOf(fact) ?? (fact.shape.deadLetters ? undefined : fromReceiver(node, keyOf));
    // The two sides of one call or message may name its destination differently.
    const isReceiver = parent && RECEIVED_BY[parent.fact.shape.kind as keyof typeof RECEIVED_BY] === fact.shape.kind;
    owners.push(own && !(isReceiver && own.id === inherited.id) ? own : inherited);
  }
  return owners;
}
