// Blocks are removed in the order of their arrival. So neither an old file nor a sender's wrong clock decides what is
// old.
import { toMillis } from "../queries/core/selection";
import { arrivalTime, type BlockHead, type JournalPartition } from "../store/journal/journal";
import type { Sealing } from "../store/sealing/state";
import type { Store } from "../store/store";

/** However short of room the store is, the spans that arrived within this time stay. */
export const YOUNGEST_MS = 300_000;
/** The clocks of two collectors may differ by this much. */
const SKEW_MS = 600_000;

/**
 * Returns the first blocks after `position` that arrived by `time`, up to about `workUnits`. Times are milliseconds.
 */
export async function findBlocksArrivedBy(
  journal: JournalPartition,
  position: number,
  workUnits: number,
  time: number,
  now: number,
): Promise<BlockHead[]> {
  const due: BlockHead[] = [];
  // A block may have been stored while the collector's clock was ahead. Such a block is no younger than the next block
  // that has a plausible time.
  let nextPlausible: number | undefined;
  // Usually nothing is due, and reading only the first block shows that.
  for (const wanted of [1, workUnits]) {
    for (const head of await journal.heads(due.at(-1)?.position ?? position, wanted)) {
      if (arrivalTime(head) <= now + SKEW_MS) nextPlausible = undefined;
      else
        nextPlausible ??= toMillis((await journal.firstArrivalBy(head.position, (now + SKEW_MS) * 1000)) ?? Infinity);
      if ((nextPlausible ?? arrivalTime(head)) > time) return due;
      due.push(head);
    }
    if (due.length === 0) break;
  }
  return due;
}

interface BlockSearch {
  store: Store;
  state: Sealing;
  now: number;
}

/** Returns when the oldest block that has not been swept arrived, or undefined if no such block arrived by `time`. */
export async function findOldestArrival({ store, state, now }: BlockSearch, time: number): Promise<number | undefined> {
  const firsts = await Promise.all(
    store.partitions.map(({ journal }, index) => findBlocksArrivedBy(journal, state.swept[index] ?? 0, 1, time, now)),
  );
  const arrivals = firsts.flat().map(arrivalTime);
  return arrivals.length > 0 ? Math.min(...arrivals) : undefined;
}

/** Returns the age of the oldest block that has not been swept. */
export const measureHistoryMs = async (search: BlockSearch): Promise<number> =>
  search.now - ((await findOldestArrival(search, search.now)) ?? search.now);
