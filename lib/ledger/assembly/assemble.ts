// Divides the spans of one trace among operations. owners.ts decides which operation each span belongs to.

import type { Fact } from "../facts/fact";
import type { BackgroundKind } from "../facts/outcomes";
import { append, EMPTY_LIST, SmallMap } from "../small-collections";
import { findContestedSpans } from "./claims";
import type { LinkMessage, Owner, Trace } from "./link-messages";
import { writeAdoptions, writeVisits } from "./links";
import { type OperationKey, operationKey } from "./operation-key";
import { findOwners } from "./owners";
import type { TraceNode } from "./trace-node";
import { walkTrace } from "./trace-tree";

/** A span, as part of one operation. */
export interface ShareSpan {
  fact: Fact;
  /** The index, among the share's members, of the span's nearest ancestor in the share. It is -1 if there is none. */
  parent: number;
  /** The position of the span's last descendant in the walk of the trace. */
  last: number;
  /** True if the span names a parent that has not been received. */
  orphan: boolean;
  /** The nearest deadline on the span or above it in the trace, not looking past a CONSUMER. */
  deadline: number | undefined;
  /** The id of the span's message. For a batch, it is the one message that the batch delivers to this operation. */
  messageId: string | undefined;
}

/** A share is the spans that one trace gives to one operation. Each span comes before its descendants. */
export interface TraceShare {
  key: OperationKey;
  members: ShareSpan[];
  background: BackgroundKind | undefined;
}

export interface Assembly {
  shares: TraceShare[];
  /** The messages that this trace sends to other traces. */
  linkMessages: LinkMessage[];
  findShare(key: OperationKey): TraceShare | undefined;
}

export function assemble(trace: Trace): Assembly {
  const byRules = divideTrace(trace, undefined);
  if (trace.linkMessages.length === 0) return byRules;
  const contested = findContestedSpans(trace, (key) => byRules.findShare(key)?.members.map(({ fact }) => fact.spanId));
  return contested.size > 0 ? divideTrace(trace, contested) : byRules;
}

/** A span whose id is in `claimed` goes to the operations that claim it, and not to its owner. */
function divideTrace(trace: Trace, claimed: Map<string, OperationKey[]> | undefined): Assembly {
  const walk = walkTrace(trace.facts);
  const { owners, deliveries } = findOwners(walk, trace);
  const environment = trace.facts.find(({ shape }) => shape.environment !== null)?.shape.environment ?? null;
  const assembly = new AssemblyBuilder(environment);

  for (const node of walk) {
    const { spanId, tags } = node.fact;
    const claimants = claimed?.get(spanId);
    const delivered = deliveries?.get(node);
    const owner = owners[node.first];
    if (claimants) {
      for (const key of claimants) assembly.addInEnvironment(key.environment, node, key, tags.messageId);
    } else if (delivered?.length) {
      // A batch is one delivery of each message. The calls beneath it stay with its first message, to count once.
      for (const delivery of delivered) assembly.add(node, delivery.owner, delivery.messageId);
    } else if (owner) assembly.add(node, owner, tags.messageId);
  }

  if (trace.facts.some(({ tags }) => tags.links)) assembly.linkMessages = writeVisits(walk);
  if (trace.linkMessages.length > 0)
    assembly.linkMessages = assembly.linkMessages.concat(writeAdoptions(walk, owners, trace, environment));
  return assembly;
}

/** Returns the index of the nearest ancestor of `node` among `members`, or -1. The members come before it in the walk. */
function findParentIndex(members: ShareSpan[], node: TraceNode): number {
  let index = members.length - 1;
  while (index >= 0) {
    const member = members[index] as ShareSpan;
    if (member.last >= node.first && member.fact !== node.fact) break;
    index = member.parent;
  }
  return index;
}

class AssemblyBuilder implements Assembly {
  shares: TraceShare[] = EMPTY_LIST;
  linkMessages: LinkMessage[] = EMPTY_LIST;
  readonly #sharesByKey = new SmallMap<string, TraceShare>();
  #latestShare: TraceShare | undefined;

  constructor(private readonly traceEnvironment: string | null) {}

  findShare({ text }: OperationKey): TraceShare | undefined {
    return this.#sharesByKey.get(text);
  }

  /** Two environments never share an operation. A span with no environment takes its trace's, or else its owner's. */
  add(node: TraceNode, owner: Owner, messageId: string | undefined): void {
    const environment = node.fact.shape.environment ?? this.traceEnvironment ?? owner.environment ?? null;
    this.addInEnvironment(environment, node, owner, messageId);
  }

  addInEnvironment(environment: string | null, node: TraceNode, owner: Owner, messageId: string | undefined): void {
    const { fact, orphan, last, deadline } = node;
    const share = this.#findOrCreateShare(owner, environment);
    const { members } = share;
    // Links of one span that name the same message, or no message, are one delivery.
    const previous = members.at(-1);
    if (previous?.fact === fact && previous.messageId === messageId) return;
    const parent = findParentIndex(members, node);
    share.members = append(members, { fact, parent, last, orphan, deadline, messageId });
  }

  #findOrCreateShare({ identity, scope, id, background }: Owner, environment: string | null): TraceShare {
    // A span nearly always goes to the same share as the span before it, and then no key has to be built.
    const latest = this.#latestShare?.key;
    const isSame =
      latest?.id === id && latest.scope === scope && latest.identity === identity && latest.environment === environment;
    if (!isSame) {
      const key = operationKey(identity, environment, scope, id);
      this.#latestShare = this.findShare(key) ?? this.#createShare(key, background);
    }
    return this.#latestShare as TraceShare;
  }

  #createShare(key: OperationKey, background: BackgroundKind | undefined): TraceShare {
    const share: TraceShare = { key, members: EMPTY_LIST, background };
    this.#sharesByKey.set(key.text, share);
    this.shares = append(this.shares, share);
    return share;
  }
}
