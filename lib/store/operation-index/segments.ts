// Which listings there are, and how they are read. codec/listing.ts says what one holds.
import { DIMENSIONS_FEWEST_VALUES_FIRST } from "../../ledger/dimensions";
import type { DimensionFilter } from "../partition";
import type { Range } from "../ranges";
import { SECOND } from "../rollups/sum-range";
import type { SqlReading } from "../sql/database";
import { EntryReader, PERIOD, SEGMENT_ROWS, segmentSlot } from "./entries";

/**
 * How long after its start an operation's last event can be, by class. Each class has lists of its own,
 * so that finding what was still active at a moment looks back only as far as each requires.
 */
const REACHES = [1, 16, 256, 4096, 65_536, Infinity].map((seconds) => seconds * SECOND);

export function reachClass(length: number): number {
  let reach = 0;
  while (length > (REACHES[reach] as number)) reach++;
  return reach;
}

/** The earliest start of an operation of this class that can have an event at `time`. */
export const lookBack = (time: number, reach: number): number => Math.max(0, time - (REACHES[reach] as number));

// An operation is listed under ALL, under each of its dimensions' terms, and unless it is healthy, under these.
export const ALL = 0;
export const SIGNED = -2;
export const outcomeListId = (outcome: number): number => SIGNED - outcome;

export const listKey = (stringId: number, reach: number): number => 8 * stringId + reach;

/** Those that usually narrow the most come first. */
const NARROWEST = DIMENSIONS_FEWEST_VALUES_FIRST.toReversed();

export const filterStringIds = (filter: DimensionFilter): number[] =>
  NARROWEST.flatMap((dimension) => filter[dimension] ?? []);

/** The slots of the operations that started in `range`, and of some on either side. */
export const slotRange = ({ from, to }: Range): Range => ({
  from: segmentSlot(from, 0),
  to: segmentSlot(to + PERIOD - 1, 0),
});

export async function reachesInUse(sql: SqlReading): Promise<number[]> {
  const [row = []] = await sql.all<(number | null)[]>(
    `SELECT ${REACHES.map((_, reach) => `(SELECT min(list) FROM Listing WHERE list = ${listKey(ALL, reach)})`)}`,
  );
  return row.flatMap((list, reach) => (list === null ? [] : reach));
}

const marks = new Uint8Array(SEGMENT_ROWS);

/** Visits the entries of these slots that every one of `lists` has. */
export async function visitEntries(
  sql: SqlReading,
  lists: number[],
  slots: number[],
  visit: (entry: EntryReader) => void,
): Promise<void> {
  let found = new Map(slots.map((slot): [number, Buffer[]] => [slot, []]));
  for (const list of lists) {
    if (found.size === 0) return;
    const query = "SELECT slot, entries FROM Listing WHERE list = ? AND slot IN ?";
    const rows = await sql.all<[number, Buffer]>(query, [list, [...found.keys()]]);
    found = new Map(rows.map(([slot, entries]) => [slot, [...(found.get(slot) as Buffer[]), entries]]));
  }
  for (const [slot, [leading, ...others]] of found) {
    if (others.length > 0) marks.fill(0);
    for (const entries of others)
      for (const entry = new EntryReader(entries, slot); entry.next(); ) (marks[entry.row] as number)++;
    for (const entry = new EntryReader(leading as Buffer, slot); entry.next(); )
      if (others.length === 0 || marks[entry.row] === others.length) visit(entry.read());
  }
}
