import { groupBy } from "../collections";
import { Unpacker } from "../spans/unpacker";
import { unpackBlock } from "../store/journal/blocks";
import type { BlockHead, JournalPartition } from "../store/journal/journal";
import type { Range } from "../store/ranges";
import { contains, joinedRanges } from "../store/ranges";
import { DAY, HOUR, MINUTE } from "../store/rollups/sealed-totals";
import { SECOND } from "../store/rollups/sum-range";
import type { Sealed } from "../store/sealing/state";

export const MINUTE_MICROS = MINUTE * SECOND;
/** A lull no longer than this is sealed with what is around it, which keeps the list of periods short. */
const LULL_MINUTES = 60;
/** A minute this far ahead is sealed with no wait. It is opened again two days before it comes, for the spans that are truly its own. */
export const FAR_FUTURE_MS = 7 * DAY * 1000;
const REOPENING_MS = 2 * DAY * 1000;

const minuteOf = (micros: number): number => Math.floor(micros / MINUTE_MICROS);

const dayOf = (micros: number): number => Math.floor(micros / (DAY * SECOND));

/** The minutes that a block's spans are in. A stray date adds its own minute, and not the years between. */
export async function findBlockMinutes(
  journal: JournalPartition,
  { position, times }: BlockHead,
): Promise<Set<number>> {
  const minutes = new Set<number>();
  if (times.to - times.from > HOUR * SECOND) {
    const spans = new Unpacker();
    for (const block of await journal.at([position]))
      spans.walk(unpackBlock(block), () => void minutes.add(minuteOf(spans.start)).add(minuteOf(spans.end)));
  } else if (times.to > 0)
    for (let minute = minuteOf(times.from); minute <= minuteOf(times.to); minute++) minutes.add(minute);
  return minutes;
}

/** Joins those that touch, within a day. */
function merged(ranges: Sealed[]): Sealed[] {
  const all: Sealed[] = [];
  for (const range of ranges.toSorted((a, b) => a.from - b.from)) {
    const last = all.at(-1);
    if (last?.to === range.from && range.from % (DAY * SECOND) !== 0)
      Object.assign(last, { to: range.to, at: Math.max(last.at, range.at) });
    else all.push({ ...range });
  }
  return all;
}

const rangeOfMinute = (minute: number): Range => ({ from: minute * MINUTE_MICROS, to: (minute + 1) * MINUTE_MICROS });

export const rangesOfMinutes = (minutes: Set<number>): Range[] => joinedRanges(Array.from(minutes, rangeOfMinute));

/** These minutes, which are not sealed yet, and the short lulls before them. */
export function withShortGaps(sealed: Sealed[], minutes: Set<number>): Set<number> {
  const all = new Set(minutes);
  for (const minute of minutes) {
    let back = 1;
    while (back <= LULL_MINUTES && !all.has(minute - back) && !contains(sealed, (minute - back) * MINUTE_MICROS))
      back++;
    if (back <= LULL_MINUTES) while (--back > 0) all.add(minute - back);
  }
  return all;
}

/** Seals these minutes, but for any that are pinned. Gives what is new, and the whole. */
export function sealedWith(
  sealed: Sealed[],
  minutes: Set<number>,
  pinned: Range[],
  at: number,
): { added: Range[]; sealed: Sealed[] } {
  const added = Array.from(minutes, (minute) => ({ ...rangeOfMinute(minute), at })).filter(
    ({ from, to }) => !pinned.some((pin) => pin.from < to && from < pin.to),
  );
  return { added: merged(added), sealed: merged([...sealed, ...added]) };
}

/** The days whose every period was sealed before `time`. */
export const daysSealedBefore = (sealed: Sealed[], time: number): number[] =>
  [...groupBy(sealed, ({ from }) => dayOf(from))].flatMap(([day, own]) =>
    own.every(({ at }) => at < time) ? day : [],
  );

/** The days whose totals go: those sealed before `time`, and those that were sealed far ahead and are now near. */
export function expiredDays(sealed: Sealed[], time: number, now: number): number[] {
  const near = sealed.filter(({ from, at }) => from / 1000 > at + REOPENING_MS && from / 1000 < now + REOPENING_MS);
  return [...new Set([...daysSealedBefore(sealed, time), ...near.map(({ from }) => dayOf(from))])];
}
