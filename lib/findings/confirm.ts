// Estimates give the right figures, but make one sampled failure look like ten. The operations that arrived show what chance
// can explain, but their shares are wrong if errors were kept more often. So trouble must show in both.

import type { History } from "./history";

interface Timed {
  startedAt: number;
  endedAt: number;
}

/** Returns what `detect` finds in the history, if it also finds the same at that time among the operations that arrived. */
export function detectConfirmed<T extends Timed>(
  history: History,
  detect: (history: History) => T[],
  isSame: (a: T, b: T) => boolean,
): T[] {
  const found = detect(history);
  if (!history.arrived || found.length === 0) return found;
  const proved = detect(history.arrived);
  return found.filter((a) => proved.some((b) => a.startedAt < b.endedAt && b.startedAt < a.endedAt && isSame(a, b)));
}
