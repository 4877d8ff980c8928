import { sum } from "../collections";
import { contains } from "../store/ranges";
import { blocksLeft, type RetentionContext } from "./closing";
import { MINUTE_MICROS } from "./minutes";

/** Kept operations may take this share of the store's size. Past it, the oldest go until they take the lower share. */
const MOST_SHARE = 0.25;
const LOWER_SHARE = 0.2;

/** Kept operations that started before this time, in microseconds, must go to make room. It is 0 while they all fit. */
export async function keptFitFrom(situation: RetentionContext): Promise<number> {
  const { store, state, limits } = situation;
  const all = await Promise.all(store.partitions.map(({ readLatest }) => readLatest().keptBytes()));
  const minutes = all.flat().sort((a, b) => b.minute - a.minute);
  const inLedger = sum(minutes.map(({ bytes }) => bytes));
  if (inLedger === 0) return 0;
  // A block that starts outside the sealed periods was left for a pin or an import.
  const blocks = (await blocksLeft(situation)).flat().filter(({ times }) => contains(state.sealed, times.from));
  const taken = inLedger + sum(blocks.map(({ bytes }) => bytes));
  if (taken <= MOST_SHARE * limits.bytes) return 0;

  let room = (LOWER_SHARE * limits.bytes * inLedger) / taken;
  for (const { minute, bytes } of minutes) {
    room -= bytes;
    if (room < 0) return (minute + 1) * MINUTE_MICROS;
  }
  return 0;
}
