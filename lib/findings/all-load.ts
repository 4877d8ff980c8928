// Capacity and queues belong to a callee. A filter by name or tenant leaves out load that the callee still had to serve,
// so the figures about capacity come from a second history, which has no such filter.

import type { FindingRule, Observation } from "./finding";
import type { History, LayerHistory } from "./history";
import { periodEnd, total } from "./periods";

export const ALL_LOAD_NOTE = "These figures cover all the load on the callee, and not only the filtered operations.";

export const readAllLoad = (history: History): History => history.allLoad ?? history;

/** Counts the attempts in some layers, in the periods that overlap a time. */
function countAttempts({ layerHistories }: History, layers: (number | undefined)[], from: number, to: number): number {
  const isWanted = ({ stringId }: LayerHistory): boolean => layers.includes(stringId);
  return total(
    layerHistories.filter(isWanted).flatMap(({ periods }) => periods),
    (period) => (period.t < to && periodEnd(period) > from ? period.flow.attempts : 0),
  );
}

/** Says how much of the load on some layers, between two times, comes from the selected operations. */
export function findSelectedPart(
  history: History,
  layers: (number | undefined)[],
  from = -Infinity,
  to = Infinity,
): "none" | "some" | "all" {
  if (!history.allLoad) return "all";
  if (countAttempts(history, layers, from, to) === 0) return "none";
  // The two histories divide time differently, so only their whole counts can be compared.
  const [selected, all] = [history, history.allLoad].map((each) => countAttempts(each, layers, -Infinity, Infinity));
  return selected === all ? "all" : "some";
}

/** Keeps an observation of all the load only if the selected operations met it, and says if it covers more than them. */
export function fitToSelection(history: History, observation: Observation): Observation[] {
  const { layer, otherLayers = [], startedAt, endedAt, action } = observation;
  const part = findSelectedPart(history, [layer, ...otherLayers], startedAt, endedAt);
  if (part === "none") return [];
  return [part === "all" ? observation : { ...observation, action: `${action} ${ALL_LOAD_NOTE}` }];
}

/** Makes a rule's `detect` read all the load. */
export const detectInAllLoad =
  (detect: FindingRule["detect"]): FindingRule["detect"] =>
  (history) =>
    detect(readAllLoad(history)).flatMap((observation) => fitToSelection(history, observation));
