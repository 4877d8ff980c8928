import { setImmediate } from "node:timers/promises";
import type { Range, TermFilter } from "../store";
import { firstOf, type Reading } from "./database";
import { activeFrom, allOf, BY_TIME, conditionsOf, lookBack, REACHES, startedIn } from "./operation-indexes";

const ACCOUNTS_PER_RUN = 10_000;

export async function reachesInUse(sql: Reading): Promise<number[]> {
  const [row = []] = await sql.all<(number | null)[]>(
    `SELECT ${REACHES.map((_, reach) => `(SELECT reach FROM Operation WHERE reach = ${reach} LIMIT 1)`)}`,
  );
  return row.filter((reach) => reach !== null);
}

export async function extentOf(sql: Reading, reaches: number[], range: Range): Promise<Range | undefined> {
  if (reaches.length === 0) return undefined;
  const asked = reaches.flatMap((reach) => ["min", "max"].map((end) => ({ end, ...startedIn(reach, range) })));
  const [row = []] = await sql.all<(number | null)[]>(
    `SELECT ${asked.map((each) => `(SELECT ${each.end}(startedAt) FROM Operation INDEXED BY ${BY_TIME.index} WHERE ${each.sql})`)}`,
    asked.flatMap(({ values }) => values),
  );
  const ends = row.filter((end) => end !== null);
  return ends.length ? { from: Math.min(...ends), to: Math.max(...ends) + 1 } : undefined;
}

/** A long scan is cut into runs, between which other requests get their turn. */
export async function* accountRuns(
  sql: Reading,
  reaches: number[],
  filter: TermFilter,
  range: Range,
  earlier: boolean,
): AsyncIterable<Buffer> {
  const conditions = conditionsOf(filter);
  const leading = conditions[0] ?? BY_TIME;
  const table = `Operation INDEXED BY ${leading.index}`;
  for (const reach of reaches) {
    for (let from = earlier ? lookBack(range.from, reach) : range.from; from < range.to; ) {
      const ahead = allOf([leading, startedIn(reach, { from: from + 1, to: range.to })]);
      const limit = `SELECT startedAt FROM ${table} WHERE ${ahead.sql} ORDER BY startedAt LIMIT 1 OFFSET ${ACCOUNTS_PER_RUN}`;
      const to = (await firstOf<number>(sql, limit, ahead.values)) ?? range.to;
      const within = allOf([...conditions, startedIn(reach, { from, to }), activeFrom(range.from)]);
      const run = await sql.joined("account", `FROM ${table} WHERE ${within.sql}`, within.values);
      if (run) yield run;
      if (to < range.to) await setImmediate();
      from = to;
    }
  }
}
