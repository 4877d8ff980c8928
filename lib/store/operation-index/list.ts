// Finds one page of a sorted list of operations, and reads as few index segments as it can.

import { filtersManyValued } from "../../ledger/dimensions";
import { readCountedOperations } from "../codec/operation";
import type { Rows } from "../codec/rows";
import { tiebreakHash } from "../hashes";
import type { ListRequest, Rank, RankedOperation } from "../partition";
import type { Range } from "../ranges";
import { rankComparator, sortDirection } from "../ranks";
import type { SqlReading } from "../sql/database";
import { type IndexEntry, PERIOD, slotStart } from "./entries";
import {
  ALL,
  filterStringIds,
  findEarliestStart,
  kindListId,
  listKey,
  outcomeListId,
  SIGNED,
  slotRange,
  visitEntries,
} from "./segments";

const HEADS_TOGETHER = 256;
const MOST_SEGMENTS = 64;

/** A rank without its tiebreak. For an ascending list both values are negated, so the greatest always comes first. */
interface ListPosition {
  value: number;
  start: number;
}

type TopEntry = ListPosition & { row: number };

const comparePositions = (a: ListPosition, b: ListPosition): number => b.value - a.value || b.start - a.start;

/** Collects the first `limit` entries after a cursor, and any entries that differ from them only in the tiebreak. */
class TopEntries {
  readonly #atCursor: TopEntry[] = [];
  #best: TopEntry[] = [];
  #last: ListPosition = { value: -Infinity, start: -Infinity };
  #trimAt: number;

  constructor(
    private readonly limit: number,
    private readonly cursor: ListPosition | undefined,
  ) {
    this.#trimAt = limit;
  }

  get all(): TopEntry[] {
    return [...this.#atCursor, ...this.#best];
  }

  /** Whether an entry at this position could still be on the page. */
  admits(value: number, start: number): boolean {
    return (value - this.#last.value || start - this.#last.start) >= 0;
  }

  add(value: number, start: number, row: number): void {
    const { cursor } = this;
    const past = cursor ? cursor.value - value || cursor.start - start : 1;
    if (past === 0) this.#atCursor.push({ value, start, row });
    else if (past > 0 && this.admits(value, start) && this.#best.push({ value, start, row }) > this.#trimAt)
      this.trim();
  }

  trim(): void {
    this.#last = this.#best.sort(comparePositions)[this.limit - 1] ?? this.#last;
    this.#best = this.#best.filter(({ value, start }) => this.admits(value, start));
    this.#trimAt = 2 * this.#best.length + HEADS_TOGETHER;
  }
}

/**
 * The entries of the first list are read, and the other lists only narrow them down. An entry holds its own outcome and
 * signs, so the lists of outcomes and signs are needed only to read fewer entries.
 */
function chooseLists({ filter, outcome, signs, background }: ListRequest): number[] {
  const stringIds = filterStringIds(filter);
  if (background && background !== "all") stringIds.push(kindListId(background));
  if (!filtersManyValued(filter) && (outcome || signs)) stringIds.unshift(outcome ? outcomeListId(outcome) : SIGNED);
  return stringIds.length > 0 ? stringIds : [ALL];
}

const matches = ({ range, active, outcome, signs, minAttempts = 0 }: ListRequest, entry: IndexEntry): boolean =>
  entry.startedAt < range.to &&
  (active ? entry.lastEventAt : entry.startedAt) >= range.from &&
  (outcome === undefined || entry.outcome === outcome) &&
  (entry.signs & signs) === signs &&
  entry.attempts >= minAttempts;

/**
 * Returns the segments that may hold a match, each with the best position that a match could have. For a sort by time,
 * it returns only the nearest segments.
 */
async function readSegmentHeads(
  sql: SqlReading,
  list: number,
  slots: Range,
  request: ListRequest,
): Promise<(ListPosition & { slot: number })[]> {
  const { range, active, outcome, signs, minAttempts = 0, sort } = request;
  const start = sort === "oldest" ? "firstStart" : "lastStart";
  const heads = await sql.all<[number, number, number]>(
    `SELECT slot, ${isByTime(sort) ? start : sort}, ${start} FROM Listing WHERE list = ? AND slot >= ? AND slot < ?
      AND firstStart < ? AND ${active ? "lastEventAt" : "lastStart"} >= ? AND outcomes & ? > 0 AND signs & ? = ? AND attempts >= ?
      ${isByTime(sort) ? `ORDER BY slot ${sort === "oldest" ? "ASC" : "DESC"} LIMIT ${HEADS_TOGETHER}` : ""}`,
    [
      list,
      slots.from,
      slots.to,
      range.to,
      range.from,
      outcome === undefined ? -1 : 1 << outcome,
      signs,
      signs,
      minAttempts,
    ],
  );
  const sign = sortDirection(sort);
  return heads.map(([slot, value, time]) => ({ slot, value: sign * value, start: sign * time }));
}

const isByTime = (sort: ListRequest["sort"]): sort is "started" | "oldest" => sort === "started" || sort === "oldest";

/** Reads the most promising segments first, and skips any segment whose best entry could not be on the page. */
export async function findTopEntries(
  sql: SqlReading,
  durationClasses: number[],
  request: ListRequest,
): Promise<TopEntry[]> {
  const { range, active, sort, beyond, limit } = request;
  const sign = sortDirection(sort);
  const sortedBy = isByTime(sort) ? "startedAt" : sort;
  const top = new TopEntries(limit, beyond && { value: sign * beyond[0], start: sign * beyond[1] });
  const remaining = { ...range };
  if (beyond && sort === "started") remaining.to = Math.min(remaining.to, beyond[1] + 1);
  const narrowed = { ...request, range: remaining };

  for (const durationClass of durationClasses) {
    const lists = chooseLists(request).map((stringId) => listKey(stringId, durationClass));
    const from = Math.max(
      active ? findEarliestStart(remaining.from, durationClass) : remaining.from,
      beyond && sort === "oldest" ? beyond[1] : 0,
    );
    for (const slots = slotRange({ from, to: remaining.to }); ; ) {
      const heads = await readSegmentHeads(sql, lists[0] as number, slots, narrowed);
      const last = isByTime(sort) ? heads[HEADS_TOGETHER - 1]?.slot : undefined;
      heads.sort(comparePositions);
      for (let count = 1; ; count = Math.min(MOST_SEGMENTS, 4 * count)) {
        const next = heads.splice(0, count).filter(({ value, start }) => top.admits(value, start));
        if (next.length === 0) break;
        await visitEntries(
          sql,
          lists,
          next.map(({ slot }) => slot),
          (entry) => {
            if (matches(request, entry))
              top.add(sign * entry[sortedBy], sign * entry.startedAt, entry.firstRow + entry.row);
          },
        );
        top.trim();
      }
      if (last === undefined) break;
      const edge = sign > 0 ? slotStart(last) + PERIOD : -slotStart(last);
      if (!top.admits(edge, edge)) break;
      Object.assign(slots, sign > 0 ? { to: last } : { from: last + 1 });
    }
  }
  return top.all;
}

/** Decodes the operations of the top entries, breaks their ties, and returns the page. */
export function rankOperations(
  top: TopEntry[],
  operations: Rows,
  { sort, beyond, limit }: ListRequest,
): RankedOperation[] {
  const positions = new Map(top.map((each) => [each.row, each]));
  const order = rankComparator(sort);
  return readCountedOperations(operations)
    .map((operation) => {
      const { value, start } = positions.get(operation.row) as TopEntry;
      return { ...operation, rank: [Math.abs(value), Math.abs(start), tiebreakHash(operation.record.key)] as Rank };
    })
    .filter((operation) => !beyond || order({ rank: beyond }, operation) < 0)
    .sort(order)
    .slice(0, limit);
}

/** Builds a request for the newest or the oldest `limit` operations that started in `range`. */
export const buildEdgeRequest = (range: Range, sort: "started" | "oldest", limit: number): ListRequest => ({
  range,
  sort,
  limit,
  active: false,
  filter: {},
  outcome: undefined,
  signs: 0,
  minAttempts: undefined,
  beyond: undefined,
});
