import type { ListRequest, Rank, Sort } from "../store";
import { firstOf, type Reading } from "./database";
import {
  activeFrom,
  allOf,
  BY_ATTEMPTS,
  BY_TIME,
  type Condition,
  conditionsOf,
  type Indexed,
  lookBack,
  startedIn,
} from "./operation-indexes";

/** Up to this many rows are quicker to sort than to look for along an index in the order wanted. */
const FEW = 20_000;

const SORTED_BY: Record<Sort, string> = {
  started: "startedAt",
  oldest: "startedAt",
  attempts: "attempts",
  cost: "cost",
  work: "work",
  waste: "waste",
};

/** The indexed conditions of a request, those that usually narrow the most first. */
function indexedOf({ filter, outcome, signs }: ListRequest): Indexed[] {
  const dimensions = conditionsOf(filter);
  const narrowest = filter.tenant === undefined ? [] : dimensions.splice(0, 1);
  return [
    ...narrowest,
    ...(outcome ? [{ sql: "outcome > 0 AND outcome = ?", values: [outcome], index: "x_Operation_outcome" }] : []),
    ...(signs ? [{ sql: "signs > 0 AND signs & ? = ?", values: [signs, signs], index: "x_Operation_signs" }] : []),
    ...dimensions,
  ];
}

/** The ranks of at least the first `limit` rows, by row. */
export async function listOperations(
  sql: Reading,
  reaches: number[],
  request: ListRequest,
): Promise<Map<number, Rank>> {
  const { range, active, outcome, minAttempts, sort, beyond, limit } = request;
  const byTime = SORTED_BY[sort] === "startedAt";
  const rank = `${SORTED_BY[sort]}, startedAt, tiebreak`;
  const order = [...new Set(rank.split(", "))].map(
    (column) => `Operation.${column} ${sort === "oldest" ? "ASC" : "DESC"}`,
  );
  const indexed = indexedOf(request);
  const enough: Indexed[] =
    minAttempts === undefined ? [] : [{ sql: "attempts >= ?", values: [minAttempts], index: BY_ATTEMPTS }];
  const conditions: Condition[] = [
    ...indexed,
    ...enough,
    ...(outcome === 0 ? [{ sql: "outcome = 0", values: [] }] : []),
    ...(active ? [activeFrom(range.from)] : []),
    ...(beyond ? [{ sql: `(${rank}) ${sort === "oldest" ? ">" : "<"} (?, ?, ?)`, values: beyond }] : []),
  ];

  const windowOf = (reach: number): Condition => {
    const from = active ? lookBack(range.from, reach) : range.from;
    if (!beyond || !byTime) return startedIn(reach, { from, to: range.to });
    return startedIn(
      reach,
      sort === "oldest"
        ? { from: Math.max(from, beyond[1]), to: range.to }
        : { from, to: Math.min(range.to, beyond[1] + 1) },
    );
  };
  const areFew = async (index: string, all: Condition[]): Promise<boolean> => {
    for (const each of all)
      if (
        await firstOf(
          sql,
          `SELECT 1 FROM Operation INDEXED BY ${index} WHERE ${each.sql} LIMIT 1 OFFSET ${FEW}`,
          each.values,
        )
      )
        return false;
    return all.length > 0;
  };
  const leading = indexed[0] ?? BY_TIME;
  const byAttempts =
    (await areFew(BY_ATTEMPTS, enough)) ||
    (sort === "attempts" &&
      !(await areFew(
        leading.index,
        reaches.map((reach) => allOf([leading, windowOf(reach)])),
      )));
  const anyReach = { sql: "startedAt >= ? AND startedAt < ?", values: [active ? 0 : range.from, range.to] };
  const ranks = new Map<number, Rank>();
  for (const window of byAttempts ? [anyReach] : reaches.map(windowOf)) {
    const where = allOf([window, ...conditions]);
    const query = `SELECT row, ${rank} FROM Operation INDEXED BY ${byAttempts ? BY_ATTEMPTS : leading.index} WHERE ${where.sql} ORDER BY ${order} LIMIT ?`;
    for (const [row, ...own] of await sql.all<[number, ...Rank]>(query, [...where.values, limit])) ranks.set(row, own);
  }
  return ranks;
}
