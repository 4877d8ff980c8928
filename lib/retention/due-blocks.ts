// Blocks go in the order of their arrival, so neither an old file nor a sender's wrong clock decides what is old.
import { millis } from "../queries/core/selection";
import type { BlockHead, JournalPartition } from "../store/journal/journal";
import type { Sealing } from "../store/sealing/state";
import type { Store } from "../store/store";

/** However short of room the store is, this much of the present stays. */
export const YOUNGEST_MS = 300_000;
/** The clocks of two collectors may differ by this much. */
const SKEW_MS = 600_000;

export const arrivalTime = ({ receivedAt }: BlockHead): number => millis(Math.abs(receivedAt));

/** The first of the blocks after `position` that arrived by `time`, up to about `weight` of them. Times are milliseconds. */
export async function blocksArrivedBy(
  journal: JournalPartition,
  position: number,
  workUnits: number,
  time: number,
  now: number,
): Promise<BlockHead[]> {
  const due: BlockHead[] = [];
  // A block that was stored while the collector's clock was ahead is no younger than the next one with a sound time.
  let nextSound: number | undefined;
  // Most looks find nothing due, and the first block says so.
  for (const wanted of [1, workUnits]) {
    for (const head of await journal.heads(due.at(-1)?.position ?? position, wanted)) {
      if (arrivalTime(head) <= now + SKEW_MS) nextSound = undefined;
      else nextSound ??= millis((await journal.firstArrivalBy(head.position, (now + SKEW_MS) * 1000)) ?? Infinity);
      if ((nextSound ?? arrivalTime(head)) > time) return due;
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

/** When the oldest block arrived that retention has not passed, if it did so by `time`. */
export async function oldestArrivalBy({ store, state, now }: BlockSearch, time: number): Promise<number | undefined> {
  const firsts = await Promise.all(
    store.partitions.map(({ journal }, index) => blocksArrivedBy(journal, state.swept[index] ?? 0, 1, time, now)),
  );
  const arrivals = firsts.flat().map(arrivalTime);
  return arrivals.length > 0 ? Math.min(...arrivals) : undefined;
}

/** How far back the blocks go that retention has not passed. */
export const measureHistoryMs = async (look: BlockSearch): Promise<number> =>
  look.now - ((await oldestArrivalBy(look, look.now)) ?? look.now);
