// Finds an operation's entries: the attempts that say what its caller saw. See "Operations" in docs/counting.md.

import { sortInPlace } from "../small-collections";
import { type Attempt, attemptSpanKind, earlierAttempt } from "./attempts";
import type { Side } from "./side";

export const isConsumer = (attempt: Attempt): boolean => attemptSpanKind(attempt) === "consumer";
export const isProducer = (attempt: Attempt): boolean => attemptSpanKind(attempt) === "producer";

const onlyProduces = (root: Attempt): boolean => isProducer(root) || (root.wrapper && root.children.every(isProducer));

/** An operation is asynchronous if it says so, or if an entry is a PRODUCER or a wrapper around only producers. */
export const isAsynchronous = (sides: Side[], roots: Attempt[]): boolean =>
  sides.some(({ fact }) => fact.shape.async) || roots.some(onlyProduces);

const isOrphan = ({ outer }: Attempt): boolean => outer.orphan;

/** If a trace's own root is here, a span whose parent is missing was somewhere beneath that root. It is no entry. */
export function dropOrphans(roots: Attempt[]): Attempt[] {
  if (roots.length === 1 || !roots.some(isOrphan)) return roots;
  const rooted = new Set(roots.flatMap(({ outer: { fact } }) => (fact.parentId ? [] : fact.traceId)));
  return roots.filter((root) => !isOrphan(root) || isConsumer(root) || !rooted.has(root.outer.fact.traceId));
}

function findEntries(all: Attempt[], roots: Attempt[], async: boolean): Attempt[] {
  // Every CONSUMER of an asynchronous operation is an entry too.
  if (async) {
    const entries = roots.concat(all.filter((attempt) => attempt.parent && isConsumer(attempt)));
    return sortInPlace(entries, earlierAttempt);
  }
  // Otherwise a CONSUMER is secondary work, unless there is no other entry.
  const hasSecondaryRoots = roots.some(isConsumer) && !roots.every(isConsumer);
  return hasSecondaryRoots ? roots.filter((root) => !isConsumer(root)) : roots;
}

/** Sets `entry` on each entry, and returns the entries earliest first. */
export function markEntries(all: Attempt[], roots: Attempt[], async: boolean): Attempt[] {
  const entries = findEntries(all, roots, async);
  for (const attempt of entries) attempt.entry = true;
  return entries;
}
