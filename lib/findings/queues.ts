// Finds the queues in a history. Each sender has its own layer, but all the senders to one destination share one queue.

import { groupBy } from "../collections";
import { countUnsuccessful } from "../queries/core/figures";
import { readAllLoad } from "./all-load";
import type { History, LayerHistory } from "./history";
import { countQueueLevels, estimateQueueLevels, type QueueLevel } from "./levels";
import { total } from "./periods";

export interface Queue {
  /** The layer that findings and forecasts name. */
  layerHistory: LayerHistory;
  /** Every layer whose attempts wait in this queue. */
  layers: LayerHistory[];
  /** The list is empty unless something shows how much waits. */
  levels: QueueLevel[];
}

const countSent = ({ periods }: LayerHistory): number => total(periods, ({ flow }) => flow.enqueued);

/** If hardly any delivery is seen, the consumer probably sends no spans. */
const hasSeenDeliveries = (layer: LayerHistory): boolean =>
  !layer.isFedByQueue &&
  countSent(layer) > 0 &&
  total(layer.periods, ({ flow }) => flow.dequeued) >= 0.1 * countSent(layer);

/** A library such as Celery retries a task by sending it again, so its worker sends at most one message a failure. */
function sendsRetries(sender: LayerHistory, { layerHistories }: History): boolean {
  const consumer = layerHistories.find(({ from, to, isFedByQueue }) => isFedByQueue && !from && to === sender.from);
  const failures = total(consumer?.periods ?? [], ({ totals }) => countUnsuccessful(totals));
  return total(sender.periods, ({ totals }) => totals.attempts) <= failures;
}

/** Prefers the layer that the user chose, then a layer that the selected operations crossed, then the busiest. */
function pickNamedLayer(senders: LayerHistory[], { layerHistories, selectedLayer }: History): LayerHistory {
  const rank = ({ text }: LayerHistory): number =>
    text === selectedLayer?.text ? 2 : Number(layerHistories.some((layer) => layer.text === text));
  return senders.toSorted((a, b) => rank(b) - rank(a) || countSent(b) - countSent(a))[0] as LayerHistory;
}

/** Returns one queue for each destination of messages, and one for each other layer. They hold all the load. */
export function findQueues(history: History): Queue[] {
  const allLoad = readAllLoad(history);
  const senders = allLoad.layerHistories.filter(hasSeenDeliveries);
  const destinations = Array.from(groupBy(senders, ({ to }) => to).values(), (layers): Queue => {
    const retrying = layers.length > 1 ? layers.filter((layer) => sendsRetries(layer, allLoad)) : [];
    const first = layers.filter((layer) => !retrying.includes(layer));
    return {
      layerHistory: pickNamedLayer(layers, history),
      layers,
      levels: first.length > 0 ? countQueueLevels(first, retrying) : countQueueLevels(layers, []),
    };
  });
  const others = allLoad.layerHistories
    .filter((layer) => !layer.isFedByQueue && !senders.includes(layer))
    .map((layer): Queue => ({ layerHistory: layer, layers: [layer], levels: estimateQueueLevels(layer) }));
  return [...destinations, ...others];
}
