// Says where in the journal a destination has got to. Times are epoch milliseconds.
import { sum } from "../collections";
import { FORWARD_PROGRESS, type ForwardProgress } from "../store/forwarding";
import { arrivalTime, type JournalPartition } from "../store/journal/journal";
import type { Store } from "../store/store";

/** Blocks are only roughly in the order of their arrival, so a search by time looks this many positions further back. */
const POSITIONS_PER_SEARCH = 1_000_000;
const MINUTE_MS = 60_000;
const LOSSES_KEPT = 60;

export type PlacedProgress = ForwardProgress & { positions: number[] };

/** Returns the position after which the blocks that arrived at `time` or later begin. */
async function findPositionBefore(journal: JournalPartition, time: number): Promise<number> {
  let position = await journal.end();
  for (let from = position - POSITIONS_PER_SEARCH; ; from -= POSITIONS_PER_SEARCH) {
    const first = (await journal.heads(from, POSITIONS_PER_SEARCH)).find((head) => arrivalTime(head) >= time);
    if (!first || first.position > position) return position;
    position = first.position - ((await journal.at([first.position]))[0]?.workUnits ?? 1);
  }
}

/** A new destination gets the spans that arrive from `now` on, and none of the stored ones. */
export async function loadProgress(store: Store, name: string, now: number): Promise<PlacedProgress> {
  const progress = (await FORWARD_PROGRESS.get(store.records, name)) ?? {
    id: name,
    since: now,
    positions: null,
    nextArrival: now,
    counts: { received: 0, sent: 0, rejected: 0, capped: 0, removed: 0 },
    failure: null,
    losses: [],
    cappedAt: null,
  };
  const positions =
    progress.positions ??
    (await Promise.all(store.partitions.map(({ journal }) => findPositionBefore(journal, progress.nextArrival))));
  return { ...progress, positions };
}

/** Returns when the oldest block after `positions` arrived, or undefined if there is no such block. */
export async function findNextArrival({ partitions }: Store, positions: number[]): Promise<number | undefined> {
  const heads = await Promise.all(partitions.map(({ journal }, index) => journal.heads(positions[index] as number, 1)));
  return heads.flat().length > 0 ? Math.min(...heads.flat().map(arrivalTime)) : undefined;
}

/** Estimates how many spans lie between two positions of each partition. */
export const countSpansBetween = (from: number[], to: number[]): number =>
  sum(from.map((position, index) => Math.max(0, (to[index] ?? 0) - position)));

export const REMOVED_CAUSE = "the store was past its size, so retention removed them before they were sent";

export function addLoss({ losses }: ForwardProgress, spans: number, cause: string, now: number): void {
  const minute = Math.floor(now / MINUTE_MS) * MINUTE_MS;
  const earlier = losses.at(-1)?.minute === minute ? (losses.pop()?.spans ?? 0) : 0;
  if (losses.push({ minute, spans: earlier + spans, cause }) > LOSSES_KEPT) losses.shift();
}

/** Returns, for each partition, the position up to which all these destinations have been sent their spans. */
export async function findForwardedPositions(store: Store, names: string[], now: number): Promise<number[]> {
  const all = await Promise.all(names.map((name) => loadProgress(store, name, now)));
  return store.partitions.map((_, index) => Math.min(...all.map(({ positions }) => positions[index] as number)));
}
