import { formatCount, formatLayer, formatRate, formatShare } from "../../format";
import { fitToSelection } from "../all-load";
import { LASTING_SECONDS } from "../episodes";
import type { FindingRule, Observation } from "../finding";
import type { QueueLevel } from "../levels";
import { periodEnd, rate, total } from "../periods";
import { findQueues } from "../queues";

const SMALLEST = 20;
const NOTABLE_RESENT_SHARE = 0.2;

/** Finds each run of levels that rises from a low to a peak, and then falls halfway back. */
function findRises(levels: QueueLevel[]): { rise: QueueLevel[]; after: QueueLevel[] }[] {
  const rises: { rise: QueueLevel[]; after: QueueLevel[] }[] = [];
  for (let low = 0, peak = 0, at = 1; at <= levels.length; at++) {
    const [bottom, top] = [levels[low]?.backlog as number, levels[peak]?.backlog as number];
    const backlog = levels[at]?.backlog ?? -Infinity;
    if (backlog < (bottom + top) / 2 || backlog <= bottom + 1) {
      rises.push({ rise: levels.slice(low, peak + 1), after: levels.slice(peak + 1, at) });
      low = peak = at;
    } else if (backlog > top) peak = at;
  }
  return rises;
}

/** Work arrives faster than it is taken. */
export const backlogGrowing: FindingRule = {
  detect: (history) =>
    findQueues(history).flatMap((queue) =>
      findRises(queue.levels).flatMap(({ rise: [low, ...rise], after }): Observation[] => {
        const peak = rise.at(-1);
        if (!low || !peak) return [];
        // A queue can fill in a moment, and then stay full.
        const held = [...rise, ...after.filter(({ t }) => t < periodEnd(low) + 1000 * LASTING_SECONDS)];
        const [growth, seconds] = [peak.backlog - low.backlog, total(held, (each) => each.seconds)];
        const arrived = total(held, (each) => each.arrived);
        if (growth < SMALLEST || growth < 0.05 * arrived || seconds < LASTING_SECONDS) return [];
        // A full queue stops growing although the excess still arrives, so the rate is measured only while the queue
        // fills.
        const filling = rise.slice(0, 1 + rise.findIndex(({ backlog }) => backlog >= low.backlog + 0.95 * growth));
        const perSecond =
          ((filling.at(-1) as QueueLevel).backlog - low.backlog) / total(filling, (each) => each.seconds);
        const { layerHistory, layers } = queue;
        const arrivalsPerSecond = rate(filling, (each) => each.arrived);
        const resentShare = rate(filling, (each) => each.resent) / arrivalsPerSecond;
        const place = layers.length > 1 ? layerHistory.callee : formatLayer(layerHistory);
        const retries =
          resentShare >= NOTABLE_RESENT_SHARE
            ? ` ${formatShare(resentShare)} of those are retries of failed messages, so mend the failures first.`
            : "";
        return fitToSelection(history, {
          layer: layerHistory.stringId,
          otherLayers: layers.flatMap((other) => (other === layerHistory ? [] : other.stringId)),
          startedAt: periodEnd(low),
          endedAt: periodEnd(after.at(-1) ?? peak),
          strength: peak.counted ? Infinity : growth,
          title: `The backlog at ${place} grew to ${formatCount(Math.round(peak.backlog))}, by ${formatRate(perSecond)}`,
          action: `A longer queue will not help. Add ${formatRate(perSecond)} of capacity, or take in that much less than the ${formatRate(arrivalsPerSecond)} that arrive.${retries}`,
          evidence: {
            backlog: Math.round(peak.backlog),
            growthPerSecond: perSecond,
            arrivalsPerSecond,
          },
          shownBy: {},
        });
      }),
    ),
};
