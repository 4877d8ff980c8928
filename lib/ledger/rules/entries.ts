import { sortInPlace } from "../small-collections";
import { type Attempt, attemptKind, earlierAttempt } from "./attempts";
import type { Side } from "./sides";

export const isConsumer = (attempt: Attempt): boolean => attemptKind(attempt) === "consumer";
export const isProducer = (attempt: Attempt): boolean => attemptKind(attempt) === "producer";

const onlyProduces = (root: Attempt): boolean => isProducer(root) || (root.wrapper && root.children.every(isProducer));
const saysAsynchronous = ({ fact }: Side): boolean => fact.shape.async;

export const isAsynchronous = (sides: Side[], roots: Attempt[]): boolean =>
  sides.some(saysAsynchronous) || roots.some(onlyProduces);

/** Sets `entry`, and gives the entries earliest first. */
export function markEntries(all: Attempt[], roots: Attempt[], async: boolean): Attempt[] {
  const entries = async
    ? sortInPlace(
        all.filter((attempt) => !attempt.parent || isConsumer(attempt)),
        earlierAttempt,
      )
    : !roots.some(isConsumer) || roots.every(isConsumer)
      ? roots
      : roots.filter((root) => !isConsumer(root));
  for (const attempt of entries) attempt.entry = true;
  return entries;
}

/** Sets every side's deadline, and gives the latest that the operation states outside background work. */
export function applyDeadlines(sides: Side[], attempts: Attempt[], otherwise: number | undefined): number | undefined {
  for (const attempt of attempts) if (isConsumer(attempt) && !attempt.entry) attempt.outer.background = true;

  let latest: number | undefined;
  for (const side of sides) {
    const { parent } = side;
    const own = side.fact.tags.deadline;
    if (side.background) side.deadline = own;
    else if (parent) side.deadline = own ?? parent.deadline;
    side.background ||= parent?.background ?? false;
    if (!side.background && side.deadline !== undefined) latest = Math.max(latest ?? 0, side.deadline);
  }
  latest ??= otherwise;
  for (const side of sides) if (!side.background) side.deadline ??= latest;
  return latest;
}
