// Joins each queue to its consumers in the call graph.
import type { Traits } from "../../ledger/facts/shape";
import { AttemptFlag, type AttemptRecord } from "../../ledger/measures/attempt-record";
import type { Store } from "../../store/store";
import type { Selection } from "../core/selection";
import { loadTexts } from "../core/texts";
import { countBy } from "../core/traits";
import { listOperations } from "../operations/list";
import { type CalleeTraits, type LayerEnds, MOST_PARTIES, type Party, toQueue, UNKNOWN_PARTY } from "./callee";

/** The latest operations are searched for messages whose sender and consumer give the queue different names. */
const SAMPLE_SIZE = 300;

export interface GraphEnds extends LayerEnds {
  callers: Party[];
  callees: Party[];
}

/** A layer with no caller is fed by the queues that its consumers name, and by unknown callers for its other attempts. */
export function listCallers({ from }: LayerEnds, traits: CalleeTraits[]): Party[] {
  if (from !== null) return [{ kind: "service", name: from }];
  const queues = countBy(
    traits,
    ({ destination }) => (destination ? toQueue(destination).name : null),
    ({ calling }) => calling,
  ).map(({ name }): Party => ({ kind: "queue", name }));
  const hasOthers = queues.length === 0 || traits.some(({ destination, calling }) => !destination && calling > 0);
  return [...(hasOthers ? [UNKNOWN_PARTY] : []), ...queues].slice(0, MOST_PARTIES);
}

const listQueues = (parties: Party[]): string[] => parties.flatMap(({ kind, name }) => (kind === "queue" ? name : []));

/** Returns each delivery with the send that caused it. An operation that sends in several layers does not show that. */
async function sampleDeliveries(store: Store, selection: Selection): Promise<[AttemptRecord, AttemptRecord][]> {
  const { found } = await listOperations(store, { ...selection, layer: undefined }, { limit: SAMPLE_SIZE });
  return found.flatMap(({ account: { attemptRecords } }) => {
    const [send, ...more] = attemptRecords.filter(({ flags }) => flags & AttemptFlag.enqueued);
    if (!send || more.some(({ layer }) => layer !== send.layer)) return [];
    return attemptRecords
      .filter(({ flags, startedAt }) => flags & AttemptFlag.delivery && startedAt >= send.startedAt)
      .map((delivery): [AttemptRecord, AttemptRecord] => [send, delivery]);
  });
}

/**
 * A queue that both sides call by one name is one node already. But a sender may name an exchange or a topic, while
 * the consumer names a queue or a subscription. This changes the sender's `callees` to the queues that its messages
 * were seen in. The layers are keyed by their string ids.
 */
export async function joinQueues(store: Store, selection: Selection, layers: Map<number, GraphEnds>): Promise<void> {
  const rows = [...layers.values()];
  const sentTo = new Set(rows.flatMap(({ callees }) => listQueues(callees)));
  const consumed = new Set(rows.flatMap(({ callers }) => listQueues(callers)));
  const allMatch = sentTo.size === consumed.size && [...sentTo].every((name) => consumed.has(name));
  if (sentTo.size === 0 || allMatch || !rows.some(({ from }) => from === null)) return;

  const deliveries = await sampleDeliveries(store, selection);
  const texts = await loadTexts(store, [...new Set(deliveries.map(([, { traits }]) => traits))]);
  const reached = new Map<GraphEnds, Set<string>>();
  for (const [send, delivery] of deliveries) {
    const [sender, consumer] = [layers.get(send.layer), layers.get(delivery.layer)];
    const [sent] = sender?.callees ?? [];
    if (!sender || !consumer || sent?.kind !== "queue") continue;
    const { destination } = JSON.parse(texts.get(delivery.traits) as string) as Traits;
    const queue = destination ? toQueue(destination) : sent;
    if (!listQueues(consumer.callers).includes(queue.name)) consumer.callers.push(queue);
    reached.set(
      sender,
      (reached.get(sender) ?? new Set(listQueues([sent]).filter((name) => consumed.has(name)))).add(queue.name),
    );
  }
  for (const [sender, names] of reached)
    sender.callees = [...names]
      .sort()
      .slice(0, MOST_PARTIES)
      .map((name) => ({ kind: "queue", name }));
}
