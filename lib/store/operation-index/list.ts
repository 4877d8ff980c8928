import { filtersManyValued } from "../../ledger/dimensions";
import { readCountedOperations } from "../codec/operation";
import type { Rows } from "../codec/rows";
import { tiebreakHash } from "../id-index/hashes";
import type { ListRequest, Rank, RankedOperation } from "../partition";
import type { Range } from "../ranges";
import type { SqlReading } from "../sql/database";
import { type IndexEntry, PERIOD, slotStart } from "./entries";
import { rankComparator, sortDirection } from "./ranks";
import { ALL, filterStringIds, listKey, lookBack, outcomeListId, SIGNED, slotRange, visitEntries } from "./segments";

const HEADS_TOGETHER = 256;
const MOST_INDEX_SEGMENTS = 64;

/** A place in a list, but for its tiebreak. Both are negated for a list that runs upwards, so the greatest comes first. */
interface ListPosition {
  value: number;
  start: number;
}

type Top = ListPosition & { row: number };

const byStanding = (a: ListPosition, b: ListPosition): number => b.value - a.value || b.start - a.start;

/** The first `limit` entries after a cursor, and any that only their tiebreaks could tell from those. */
class Leaders {
  readonly #atCursor: Top[] = [];
  #best: Top[] = [];
  #last: ListPosition = { value: -Infinity, start: -Infinity };
  #trimAt: number;

  constructor(
    private readonly limit: number,
    private readonly cursor: ListPosition | undefined,
  ) {
    this.#trimAt = limit;
  }

  get all(): Top[] {
    return [...this.#atCursor, ...this.#best];
  }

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
    this.#last = this.#best.sort(byStanding)[this.limit - 1] ?? this.#last;
    this.#best = this.#best.filter(({ value, start }) => this.admits(value, start));
    this.#trimAt = 2 * this.#best.length + HEADS_TOGETHER;
  }
}

/** The first is read, and the others only narrow it. Entries say for themselves what their outcome and signs are. */
function stringIdsFor({ filter, outcome, signs }: ListRequest): number[] {
  const stringIds = filterStringIds(filter);
  if (!filtersManyValued(filter) && (outcome || signs)) stringIds.unshift(outcome ? outcomeListId(outcome) : SIGNED);
  return stringIds.length > 0 ? stringIds : [ALL];
}

const matches = ({ range, active, outcome, signs, minAttempts = 0 }: ListRequest, entry: IndexEntry): boolean =>
  entry.startedAt < range.to &&
  (active ? entry.lastEventAt : entry.startedAt) >= range.from &&
  (outcome === undefined || entry.outcome === outcome) &&
  (entry.signs & signs) === signs &&
  entry.attempts >= minAttempts;

/** The listings that may have a match, each with the best standing that one could have. By time, only the nearest few. */
async function headsOf(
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

/** Reads the most promising listings first, and none that cannot beat what has been found. */
export async function topEntries(sql: SqlReading, reaches: number[], request: ListRequest): Promise<Top[]> {
  const { range, active, sort, beyond, limit } = request;
  const sign = sortDirection(sort);
  const sortedBy = isByTime(sort) ? "startedAt" : sort;
  const leaders = new Leaders(limit, beyond && { value: sign * beyond[0], start: sign * beyond[1] });
  const left = { ...range };
  if (beyond && sort === "started") left.to = Math.min(left.to, beyond[1] + 1);
  const narrowed = { ...request, range: left };

  for (const reach of reaches) {
    const lists = stringIdsFor(request).map((stringId) => listKey(stringId, reach));
    const from = Math.max(active ? lookBack(left.from, reach) : left.from, beyond && sort === "oldest" ? beyond[1] : 0);
    for (const slots = slotRange({ from, to: left.to }); ; ) {
      const heads = await headsOf(sql, lists[0] as number, slots, narrowed);
      const last = isByTime(sort) ? heads[HEADS_TOGETHER - 1]?.slot : undefined;
      heads.sort(byStanding);
      for (let count = 1; ; count = Math.min(MOST_INDEX_SEGMENTS, 4 * count)) {
        const next = heads.splice(0, count).filter(({ value, start }) => leaders.admits(value, start));
        if (next.length === 0) break;
        await visitEntries(
          sql,
          lists,
          next.map(({ slot }) => slot),
          (entry) => {
            if (matches(request, entry))
              leaders.add(sign * entry[sortedBy], sign * entry.startedAt, entry.firstRow + entry.row);
          },
        );
        leaders.trim();
      }
      if (last === undefined) break;
      const edge = sign > 0 ? slotStart(last) + PERIOD : -slotStart(last);
      if (!leaders.admits(edge, edge)) break;
      Object.assign(slots, sign > 0 ? { to: last } : { from: last + 1 });
    }
  }
  return leaders.all;
}

/** Breaks the ties among the top entries, given their operations. */
export function ranked(top: Top[], operations: Rows, { sort, beyond, limit }: ListRequest): RankedOperation[] {
  const standings = new Map(top.map((each) => [each.row, each]));
  const order = rankComparator(sort);
  return readCountedOperations(operations)
    .map((operation) => {
      const { value, start } = standings.get(operation.row) as Top;
      return { ...operation, rank: [Math.abs(value), Math.abs(start), tiebreakHash(operation.record.key)] as Rank };
    })
    .filter((operation) => !beyond || order({ rank: beyond }, operation) < 0)
    .sort(order)
    .slice(0, limit);
}

/** Asks for the first `limit` operations that started in `range`, from one end. */
export const requestFromEnd = (range: Range, sort: "started" | "oldest", limit: number): ListRequest => ({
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
