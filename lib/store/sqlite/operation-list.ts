import type { ListRequest, OperationRow, Rank, Sort } from "../store";
import type { Connection } from "./connection";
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

/** Gives at least the first `limit` rows, in no order. */
export function listOperations(
  connection: Connection,
  reaches: number[],
  request: ListRequest,
): (OperationRow & { rank: Rank })[] {
  const { range, active, outcome, minAttempts, sort, beyond, limit } = request;
  const byTime = SORTED_BY[sort] === "startedAt";
  const rank = `${SORTED_BY[sort]}, startedAt, tiebreak`;
  const order = [...new Set(rank.split(", "))].map((column) => `${column} ${sort === "oldest" ? "ASC" : "DESC"}`);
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
  const isFew = (index: string, { sql, values }: Condition): boolean =>
    connection.value(`SELECT 1 FROM Operation INDEXED BY ${index} WHERE ${sql} LIMIT 1 OFFSET ${FEW}`, values) ===
    undefined;
  const select = (index: string, window: Condition): [number, Buffer, Buffer, ...Rank][] => {
    const { sql, values } = allOf([window, ...conditions]);
    const rows = `SELECT row FROM Operation INDEXED BY ${index} WHERE ${sql} ORDER BY ${order} LIMIT ?`;
    return connection.all(`SELECT row, account, dossier, ${rank} FROM Operation WHERE row IN (${rows})`, [
      ...values,
      limit,
    ]);
  };

  const leading = indexed[0] ?? BY_TIME;
  const byAttempts =
    enough.some((condition) => isFew(BY_ATTEMPTS, condition)) ||
    (sort === "attempts" && !reaches.every((reach) => isFew(leading.index, allOf([leading, windowOf(reach)]))));
  const anyReach = { sql: "startedAt >= ? AND startedAt < ?", values: [active ? 0 : range.from, range.to] };
  const rows = byAttempts
    ? select(BY_ATTEMPTS, anyReach)
    : reaches.flatMap((reach) => select(leading.index, windowOf(reach)));
  return rows.map(([row, account, dossier, ...rank]) => ({ row, account, dossier, rank }));
}
