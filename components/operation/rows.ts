import { groupBy } from "@/lib/collections";
import type { AttemptItem } from "@/lib/queries/operations/attempt-items";

export type TimelineRow = { depth: number } & ({ step: AttemptItem[] } | { attempt: AttemptItem; ordinal: number });

export const attemptKey = ({ traceId, spanId }: AttemptItem): string => `${traceId}-${spanId}`;

/** Each step's heading, then its attempts, then the steps that they called. */
export function buildTimelineRows(attempts: AttemptItem[]): TimelineRow[] {
  const steps = [...groupBy(attempts, ({ step }) => step).values()];
  const beneath = groupBy(steps, ([first]) => attempts[first?.parent ?? -1]?.step);
  const rows: TimelineRow[] = [];
  const placed = new Set<AttemptItem[]>();
  // With attempt.step, a step can be beneath itself, so every step is tried as a root in the end.
  for (const root of [...(beneath.get(undefined) ?? []), ...steps]) {
    const stack = [{ step: root, depth: 0 }];
    for (let next = stack.pop(); next; next = stack.pop()) {
      const { step, depth } = next;
      if (placed.has(step)) continue;
      placed.add(step);
      rows.push({ step, depth });
      step.forEach((attempt, at) => void rows.push({ attempt, ordinal: at + 1, depth }));
      for (const child of beneath.get(step[0]?.step)?.toReversed() ?? []) stack.push({ step: child, depth: depth + 1 });
    }
  }
  return rows;
}
