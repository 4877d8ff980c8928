// Works out which minutes to seal, and which days of sealed totals have expired.

import { groupBy } from "../collections";
import { Unpacker } from "../spans/unpacker";
import { unpackBlock } from "../store/journal/blocks";
import type { BlockHead, JournalPartition } from "../store/journal/journal";
import { contains, joinRanges, type Range } from "../store/ranges";
import type { SealedPeriod } from "../store/sealing/state";
import { DAY, HOUR, MINUTE, SECOND } from "../store/time-units";

export const MINUTE_MICROS = MINUTE * SECOND;
/** A gap no longer than this is sealed with the minutes around it, which keeps the list of periods short. */
const SHORT_GAP_MINUTES = 60;
/**
 * A minute this far ahead is sealed without waiting. It is opened again two days before it comes, so that the spans
 * that really belong to the minute are accepted.
 */
export const FAR_FUTURE_MS = 7 * DAY * 1000;
const REOPENING_MS = 2 * DAY * 1000;

const toMinute = (micros: number): number => Math.floor(micros / MINUTE_MICROS);

const toDay = (micros: number): number => Math.floor(micros / (DAY * SECOND));

/**
 * Returns the minutes that a block's spans are in. A stray date adds only its own minute, and not the years between.
 */
export async function findBlockMinutes(
  journal: JournalPartition,
  { position, times }: BlockHead,
): Promise<Set<number>> {
  const minutes = new Set<number>();
  if (times.to - times.from > HOUR * SECOND) {
    const spans = new Unpacker();
    for (const block of await journal.at([position]))
      spans.walk(unpackBlock(block), () => void minutes.add(toMinute(spans.start)).add(toMinute(spans.end)));
  } else if (times.to > 0)
    for (let minute = toMinute(times.from); minute <= toMinute(times.to); minute++) minutes.add(minute);
  return minutes;
}

/** Joins the periods that touch, but never across midnight UTC. */
function mergeSealed(ranges: SealedPeriod[]): SealedPeriod[] {
  const all: SealedPeriod[] = [];
  for (const range of ranges.toSorted((a, b) => a.from - b.from)) {
    const last = all.at(-1);
    if (last?.to === range.from && range.from % (DAY * SECOND) !== 0)
      Object.assign(last, { to: range.to, at: Math.max(last.at, range.at) });
    else all.push({ ...range });
  }
  return all;
}

const toMinuteRange = (minute: number): Range => ({ from: minute * MINUTE_MICROS, to: (minute + 1) * MINUTE_MICROS });

export const toMinuteRanges = (minutes: Set<number>): Range[] => joinRanges(Array.from(minutes, toMinuteRange));

/** Returns these minutes, which are not sealed yet, together with the short gaps before them. */
export function withShortGaps(sealed: SealedPeriod[], minutes: Set<number>): Set<number> {
  const all = new Set(minutes);
  for (const minute of minutes) {
    let back = 1;
    while (back <= SHORT_GAP_MINUTES && !all.has(minute - back) && !contains(sealed, (minute - back) * MINUTE_MICROS))
      back++;
    if (back <= SHORT_GAP_MINUTES) while (--back > 0) all.add(minute - back);
  }
  return all;
}

/** Seals these minutes, except any that are pinned. Returns the new periods, and the whole list of sealed periods. */
export function sealMinutes(
  sealed: SealedPeriod[],
  minutes: Set<number>,
  pinned: Range[],
  at: number,
): { added: Range[]; sealed: SealedPeriod[] } {
  const added = Array.from(minutes, (minute) => ({ ...toMinuteRange(minute), at })).filter(
    ({ from, to }) => !pinned.some((pin) => pin.from < to && from < pin.to),
  );
  return { added: mergeSealed(added), sealed: mergeSealed([...sealed, ...added]) };
}

/** Returns the days whose periods were all sealed before `time`. */
export const findDaysSealedBefore = (sealed: SealedPeriod[], time: number): number[] =>
  [...groupBy(sealed, ({ from }) => toDay(from))].flatMap(([day, own]) =>
    own.every(({ at }) => at < time) ? day : [],
  );

/**
 * Returns the days whose totals are removed: those sealed before `time`, and those that were sealed far ahead and are
 * now near.
 */
export function findExpiredDays(sealed: SealedPeriod[], time: number, now: number): number[] {
  const near = sealed.filter(({ from, at }) => from / 1000 > at + REOPENING_MS && from / 1000 < now + REOPENING_MS);
  return [...new Set([...findDaysSealedBefore(sealed, time), ...near.map(({ from }) => toDay(from))])];
}
