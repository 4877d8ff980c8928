import { sum } from "../collections";
import { contains } from "../store/ranges";
import { listKeptBlocks, type RetentionContext } from "./closing";
import { MINUTE_MICROS } from "./minutes";

/** Kept operations may take this share of the store's size. Above it, the oldest are released down to `LOWER_SHARE`. */
const MOST_SHARE = 0.25;
const LOWER_SHARE = 0.2;

/** Returns the time, in microseconds, before which kept operations must be released. Returns 0 while they all fit. */
export async function findKeptCutoff(context: RetentionContext): Promise<number> {
  const { store, state, limits } = context;
  const all = await Promise.all(store.partitions.map(({ readLatest }) => readLatest().measureKept()));
  const minutes = all.flat().sort((a, b) => b.minute - a.minute);
  const inLedger = sum(minutes.map(({ bytes }) => bytes));
  if (inLedger === 0) return 0;
  // A block that starts outside the sealed periods was left for a pin or an import.
  const blocks = (await listKeptBlocks(context)).flat().filter(({ times }) => contains(state.sealed, times.from));
  const taken = inLedger + sum(blocks.map(({ bytes }) => bytes));
  if (taken <= MOST_SHARE * limits.bytes) return 0;

  let room = (LOWER_SHARE * limits.bytes * inLedger) / taken;
  for (const { minute, bytes } of minutes) {
    room -= bytes;
    if (room < 0) return (minute + 1) * MINUTE_MICROS;
  }
  return 0;
}
