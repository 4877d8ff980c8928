// Writes the link messages that one trace sends to other traces. link-messages.ts explains the exchange.

import { adoptionId, type LinkMessage, type Owner, type Trace, type Visit, visitId } from "./link-messages";
import { findNamedOwner, linksElsewhere, type Owners } from "./owners";
import type { TraceNode } from "./trace-node";

/** Writes a visit to the producer's trace for each link of each consumer. */
export function writeVisits(walk: TraceNode[]): LinkMessage[] {
  return walk.flatMap(({ fact }) =>
    (fact.tags.links ?? []).flatMap((link, index) => {
      if (!linksElsewhere(fact, link)) return [];
      const { traceId, start } = fact;
      const visit: Visit = { traceId, start, producerId: link.spanId, owner: findNamedOwner(fact, link) };
      return { to: link.traceId, id: visitId(fact, index), visit };
    }),
  );
}

/** For each span in the walk, finds when the latest consumer with links at or above it started, or 0 if there is none. */
function findLinkedDeliveryStarts(walk: TraceNode[]): number[] {
  const starts: number[] = [];
  for (const { fact, parent } of walk)
    starts.push(Math.max(fact.tags.links ? fact.start : 0, parent ? (starts[parent.first] as number) : 0));
  return starts;
}

function keepsOwnOperation({ owner: named }: Visit, producer: TraceNode, producerOwner: Owner): boolean {
  if (!named) return false;
  if (named.identity === "explicit") return true;
  // A consumer that names another message is another operation: one span can send several messages, and a dead letter
  // is a new message. Only a retry topic brings back the same message under a new id.
  const namesAnotherMessage = producerOwner.identity === "inferred" && named.id !== producerOwner.id;
  return namesAnotherMessage && producer.fact.shape.forwards !== "retry";
}

/** Answers the visits that this trace has received. Each answer names the operation that the producer belongs to. */
export function writeAdoptions(
  walk: TraceNode[],
  owners: Owners,
  { linkMessages }: Trace,
  traceEnvironment: string | null,
): LinkMessage[] {
  const producers = new Map(
    walk.filter(({ fact }) => fact.shape.kind === "producer").map((node) => [node.fact.spanId, node]),
  );
  const deliveryStarts = findLinkedDeliveryStarts(walk);

  return linkMessages.flatMap(({ id: messageId, visit }): LinkMessage[] => {
    const producer = visit && producers.get(visit.producerId);
    const owner = producer && owners[producer.first];
    if (!owner || keepsOwnOperation(visit, producer, owner)) return [];
    // The producer's owner can itself come from the adoption of a delivery above the producer. Only a consumer that
    // started after that delivery is answered, so that adoptions cannot depend on each other in a loop.
    if (visit.start <= (deliveryStarts[producer.first] as number)) return [];

    const { identity, scope, id } = owner;
    const environment = producer.fact.shape.environment ?? traceEnvironment ?? owner.environment;
    return [{ to: visit.traceId, id: adoptionId(messageId), adoption: { identity, scope, id, environment } }];
  });
}
