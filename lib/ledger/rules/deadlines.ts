// Gives each span its deadline. See "Operations" in docs/counting.md.

import type { Attempt } from "./attempts";
import { isConsumer } from "./entries";
import type { Side } from "./side";

/**
 * A span's deadline is the nearest on itself or above it. Secondary work is held only to deadlines that it states
 * itself, so a deadline is not passed down to a CONSUMER that is not an entry.
 */
function inheritDeadlines(sides: Side[], attempts: Attempt[]): void {
  for (const attempt of attempts) if (isConsumer(attempt) && !attempt.entry) attempt.outer.secondary = true;
  for (const side of sides) {
    const { parent } = side;
    const own = side.fact.tags.deadline;
    // A side with no parent in the operation keeps the deadline that assembly found above it in the trace.
    if (side.secondary) side.deadline = own;
    else if (parent) side.deadline = own ?? parent.deadline;
    side.secondary ||= parent?.secondary ?? false;
  }
}

function findLatestDeadline(sides: Side[]): number | undefined {
  let latest: number | undefined;
  for (const { secondary, deadline } of sides)
    if (!secondary && deadline !== undefined) latest = Math.max(latest ?? 0, deadline);
  return latest;
}

/**
 * Sets `deadline` and `secondary` on every side, and returns the operation's deadline. That is the latest deadline
 * stated outside secondary work, or else `configured`. A span with no nearer deadline takes the operation's.
 */
export function applyDeadlines(sides: Side[], attempts: Attempt[], configured: number | undefined): number | undefined {
  inheritDeadlines(sides, attempts);
  const deadline = findLatestDeadline(sides) ?? configured;
  for (const side of sides) if (!side.secondary) side.deadline ??= deadline;
  return deadline;
}
