// One slow route can be lost in the totals of a service that has slower routes too. So an operation name that slowed
// down for no known reason is diagnosed again, by itself.

import type { Selection } from "../queries/core/selection";
import type { Store } from "../store/store";
import { diagnose } from "./diagnose";
import type { Finding } from "./finding";
import { type History, loadSelectedHistory } from "./history";
import { findSlowness } from "./incidents/bad-runs";
import { listSubjects } from "./incidents/subjects";
import { overlap } from "./origin/layer-shift";
import type { TimeRange } from "./periods";

/** These limits are low, because they only choose where to look. The finding's own rule decides. */
const SUSPECTED = { times: 1.5, addedMs: 100, fewest: 6, certain: 3 };
/** Each name costs a query. */
const MOST_NAMES = 2;

interface Suspect {
  name: string;
  startedAt: number;
  endedAt: number;
}

const happensDuring = ({ startedAt, endedAt }: Finding, suspect: Suspect): boolean =>
  overlap({ startedAt, endedAt: endedAt ?? Infinity }, suspect);

/** Returns the latest first. */
const findSuspects = (history: History, window: TimeRange): Suspect[] =>
  listSubjects(history)
    .flatMap(({ name, periods }) =>
      name === null ? [] : findSlowness(periods, SUSPECTED).map((run) => ({ ...run, name })),
    )
    .filter((run) => overlap(run, { startedAt: window.from, endedAt: window.to }))
    .sort((a, b) => b.endedAt - a.endedAt || a.startedAt - b.startedAt);

/** Returns the slow services that only one name's calls show, for the times at which `known` has no finding. */
export async function diagnoseSlowNames(
  store: Store,
  selection: Selection,
  history: History,
  known: Finding[],
  now: number,
): Promise<Finding[]> {
  const window = { from: selection.from ?? -Infinity, to: selection.to ?? Infinity };
  const found: Finding[] = [];
  let examined = 0;
  for (const suspect of selection.name === undefined ? findSuspects(history, window) : []) {
    if ([...known, ...found].some((finding) => happensDuring(finding, suspect))) continue;
    if (examined++ === MOST_NAMES) break;
    const { name, startedAt, endedAt } = suspect;
    const own = { ...selection, name, from: Math.max(startedAt, window.from), to: Math.min(endedAt, window.to) };
    for (const finding of diagnose(await loadSelectedHistory(store, own, now, []), window))
      if (finding.kind === "dependency_slow" && finding.cause === null && happensDuring(finding, suspect))
        found.push({ ...finding, title: `For ${name}, ${finding.title}`, shownBy: { ...finding.shownBy, name } });
  }
  return found;
}
