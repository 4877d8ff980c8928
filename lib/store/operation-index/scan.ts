import { setImmediate } from "node:timers/promises";
import type { DimensionFilter } from "../partition";
import type { Range } from "../ranges";
import { overlaps } from "../ranges";
import type { SqlReading } from "../sql/database";
import { ALL, filterStringIds, listKey, lookBack, slotRange, visitEntries } from "./segments";

const INDEX_SEGMENTS_TOGETHER = 64;
const ROWS_TOGETHER = 512;

/** Joins those that overlap, so that no listing is read twice. */
function slotRangesOf(ranges: Range[], reach: number, earlier: boolean): Range[] {
  const joined: Range[] = [];
  for (const { from, to } of ranges) {
    const [slots, last] = [slotRange({ from: earlier ? lookBack(from, reach) : from, to }), joined.at(-1)];
    if (last && slots.from <= last.to) last.to = slots.to;
    else joined.push(slots);
  }
  return joined;
}

/** The rows of the operations in `ranges`. A long scan is cut into parts, between which other requests get their turn. */
export async function* rowsWithin(
  sql: SqlReading,
  reaches: number[],
  filter: DimensionFilter,
  ranges: Range[],
  earlier: boolean,
): AsyncIterable<number[]> {
  const [leading = ALL, ...others] = filterStringIds(filter);
  const touches = (from: number, last: number): boolean => overlaps(ranges, { from, to: last + 1 });
  const rows: number[] = [];
  for (const reach of reaches) {
    const lists = [leading, ...others].map((stringId) => listKey(stringId, reach));
    const slots: number[] = [];
    for (const { from, to } of slotRangesOf(ranges, reach, earlier)) {
      const heads = await sql.plain<[number, number, number]>(
        ["slot", "firstStart", earlier ? "lastEventAt" : "lastStart"],
        "FROM Listing WHERE list = ? AND slot >= ? AND slot < ?",
        [listKey(leading, reach), from, to],
      );
      for (const [slot, first, last] of heads) if (touches(first, last)) slots.push(slot);
    }
    for (let at = 0; at < slots.length; at += INDEX_SEGMENTS_TOGETHER) {
      await visitEntries(sql, lists, slots.slice(at, at + INDEX_SEGMENTS_TOGETHER), (entry) => {
        if (touches(entry.startedAt, earlier ? entry.lastEventAt : entry.startedAt))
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
