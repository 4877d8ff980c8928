import { groupBy } from "@/lib/collections";
import type { AttemptItem } from "@/lib/queries/operations/attempt-items";

export type TimelineRow = { depth: number } & ({ step: AttemptItem[] } | { attempt: AttemptItem; ordinal: number });

export const attemptKey = ({ traceId, spanId }: AttemptItem): string => `${traceId}-${spanId}`;

/**
 * Orders the timeline's rows: a step's heading, then the step's attempts, then the steps that those attempts called.
 */
export function buildTimelineRows(attempts: AttemptItem[]): TimelineRow[] {
  const steps = [...groupBy(attempts, ({ step }) => step).values()];
  const childSteps = groupBy(steps, ([first]) => attempts[first?.parent ?? -1]?.step);
  const rows: TimelineRow[] = [];
  const placed = new Set<AttemptItem[]>();
  // The attribute `attempt.step` can make a step its own descendant, which no root leads to. So after the real roots,
  // every step that is not yet placed is tried as a root.
  for (const root of [...(childSteps.get(undefined) ?? []), ...steps]) {
    const stack = [{ step: root, depth: 0 }];
    for (let next = stack.pop(); next; next = stack.pop()) {
      const { step, depth } = next;
      if (placed.has(step)) continue;
      placed.add(step);
      rows.push({ step, depth });
      step.forEach((attempt, at) => void rows.push({ attempt, ordinal: at + 1, depth }));
      for (const child of childSteps.get(step[0]?.step)?.toReversed() ?? [])
        stack.push({ step: child, depth: depth + 1 });
    }
  }
  return rows;
}
