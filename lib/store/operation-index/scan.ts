import { setImmediate } from "node:timers/promises";
import type { DimensionFilter } from "../partition";
import type { Range } from "../ranges";
import { overlaps } from "../ranges";
import type { SqlReading } from "../sql/database";
import { ALL, filterStringIds, findEarliestStart, listKey, slotRange, visitEntries } from "./segments";

const SEGMENTS_TOGETHER = 64;
const ROWS_TOGETHER = 512;

/** Joins the ranges of slots that overlap, so that no segment is read twice. */
function toSlotRanges(ranges: Range[], durationClass: number, includesEarlier: boolean): Range[] {
  const joined: Range[] = [];
  for (const { from, to } of ranges) {
    const [slots, last] = [
      slotRange({ from: includesEarlier ? findEarliestStart(from, durationClass) : from, to }),
      joined.at(-1),
    ];
    if (last && slots.from <= last.to) last.to = slots.to;
    else joined.push(slots);
  }
  return joined;
}

/**
 * Yields the rows of the operations in `ranges`. A long scan pauses between batches, so that other requests can run.
 */
export async function* scanRows(
  sql: SqlReading,
  durationClasses: number[],
  filter: DimensionFilter,
  ranges: Range[],
  includesEarlier: boolean,
): AsyncIterable<number[]> {
  const [leading = ALL, ...others] = filterStringIds(filter);
  const touches = (from: number, last: number): boolean => overlaps(ranges, { from, to: last + 1 });
  const rows: number[] = [];
  for (const durationClass of durationClasses) {
    const lists = [leading, ...others].map((stringId) => listKey(stringId, durationClass));
    const slots: number[] = [];
    for (const { from, to } of toSlotRanges(ranges, durationClass, includesEarlier)) {
      const heads = await sql.plain<[number, number, number]>(
        ["slot", "firstStart", includesEarlier ? "lastEventAt" : "lastStart"],
        "FROM Listing WHERE list = ? AND slot >= ? AND slot < ?",
        [listKey(leading, durationClass), from, to],
      );
      for (const [slot, first, last] of heads) if (touches(first, last)) slots.push(slot);
    }
    for (let at = 0; at < slots.length; at += SEGMENTS_TOGETHER) {
      await visitEntries(sql, lists, slots.slice(at, at + SEGMENTS_TOGETHER), (entry) => {
        if (touches(entry.startedAt, includesEarlier ? entry.lastEventAt : entry.startedAt))
          rows.push(entry.firstRow + entry.row);
      });
      while (rows.length >= ROWS_TOGETHER) {
        yield rows.splice(-ROWS_TOGETHER);
        await setImmediate();
      }
    }
  }
  if (rows.length > 0) yield rows;
}
