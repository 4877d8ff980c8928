// Defines which lists the index has, and reads their segments from the table `Listing`. `entries.ts` says what a
// segment holds.
import { DIMENSIONS_FEWEST_VALUES_FIRST } from "../../ledger/dimensions";
import { BACKGROUND_KINDS, type BackgroundKind } from "../../ledger/facts/outcomes";
import type { DimensionFilter } from "../partition";
import type { Range } from "../ranges";
import type { SqlReading } from "../sql/database";
import { SECOND } from "../time-units";
import { EntryReader, PERIOD, SEGMENT_ROWS, segmentSlot } from "./entries";

/**
 * Operations are divided into duration classes, by how long after the start their last event is. Each class has its own
 * lists. A search for the operations that were active at some time then looks back only as far as each class needs.
 */
const DURATION_LIMITS = [1, 16, 256, 4096, 65_536, Infinity].map((seconds) => seconds * SECOND);

/** Background work of any duration is a class of its own, so that a search for demand never reads it. */
export const BACKGROUND_CLASS = DURATION_LIMITS.length;
const CLASSES = [...DURATION_LIMITS.keys(), BACKGROUND_CLASS];

/** Keeps the class of background work, or else the classes of demand. */
export const selectClasses = (durationClasses: number[], background: boolean): number[] =>
  durationClasses.filter((durationClass) => (durationClass === BACKGROUND_CLASS) === background);

export function toDurationClass(length: number): number {
  let durationClass = 0;
  while (length > (DURATION_LIMITS[durationClass] as number)) durationClass++;
  return durationClass;
}

/** Returns the earliest start of an operation of this class that can have an event at `time`. */
export const findEarliestStart = (time: number, durationClass: number): number =>
  Math.max(0, time - (DURATION_LIMITS[durationClass] ?? Infinity));

// Every operation is listed under ALL, and under the string id of each of its dimensions. An operation with any sign is
// also listed under SIGNED, and an operation that was not useful is also listed under its outcome. Background work
// is also listed under its kind.
export const ALL = 0;
export const SIGNED = -2;
export const outcomeListId = (outcome: number): number => SIGNED - outcome;
export const kindListId = (kind: BackgroundKind): number => -32 - BACKGROUND_KINDS.indexOf(kind);

export const listKey = (stringId: number, durationClass: number): number => 8 * stringId + durationClass;

/** A dimension with more values usually narrows a search more. */
const MOST_SELECTIVE_FIRST = DIMENSIONS_FEWEST_VALUES_FIRST.toReversed();

export const filterStringIds = (filter: DimensionFilter): number[] =>
  MOST_SELECTIVE_FIRST.flatMap((dimension) => filter[dimension] ?? []);

/** Returns the slots of the operations that started in `range`. The slots may hold other operations on either side. */
export const slotRange = ({ from, to }: Range): Range => ({
  from: segmentSlot(from, 0),
  to: segmentSlot(to + PERIOD - 1, 0),
});

/** Returns the duration classes that have any operation. */
export async function readDurationClasses(sql: SqlReading): Promise<number[]> {
  const [row = []] = await sql.all<(number | null)[]>(
    `SELECT ${CLASSES.map((durationClass) => `(SELECT min(list) FROM Listing WHERE list = ${listKey(ALL, durationClass)})`)}`,
  );
  return row.flatMap((list, durationClass) => (list === null ? [] : durationClass));
}

const listCounts = new Uint8Array(SEGMENT_ROWS);

/** Visits the entries in these slots that are in every one of `lists`. */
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
    if (others.length > 0) listCounts.fill(0);
    for (const entries of others)
      for (const entry = new EntryReader(entries, slot); entry.next(); ) (listCounts[entry.row] as number)++;
    for (const entry = new EntryReader(leading as Buffer, slot); entry.next(); )
      if (others.length === 0 || listCounts[entry.row] === others.length) visit(entry.read());
  }
}
