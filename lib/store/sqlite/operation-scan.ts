import { setImmediate } from "node:timers/promises";
import type { Range, TermFilter } from "../store";
import type { Connection } from "./connection";
import { activeFrom, allOf, BY_TIME, conditionsOf, lookBack, REACHES, startedIn } from "./operation-indexes";

const ACCOUNTS_PER_RUN = 10_000;

export function reachesInUse(connection: Connection): number[] {
  const sql =
    "SELECT json_group_array(value) FROM json_each(?) WHERE EXISTS (SELECT 1 FROM Operation WHERE reach = value)";
  return connection.json<number>(sql, [JSON.stringify([...REACHES.keys()])]);
}

export function extentOf(connection: Connection, reaches: number[], range: Range): Range | undefined {
  const ends = reaches.flatMap((reach) => {
    const { sql, values } = startedIn(reach, range);
    const end = (which: string): number | undefined =>
      connection.value<number>(
        `SELECT ${which}(startedAt) FROM Operation INDEXED BY ${BY_TIME.index} WHERE ${sql}`,
        values,
      );
    return [end("min") ?? [], end("max") ?? []].flat();
  });
  return ends.length ? { from: Math.min(...ends), to: Math.max(...ends) + 1 } : undefined;
}

/** A long scan is cut into runs, between which other requests get their turn. */
export async function* accountRuns(
  connection: Connection,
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
      const to = connection.value<number>(limit, ahead.values) ?? range.to;
      const { sql, values } = allOf([...conditions, startedIn(reach, { from, to }), activeFrom(range.from)]);
      const run = connection.value<Buffer>(
        `SELECT CAST(group_concat(account, '') AS BLOB) FROM ${table} WHERE ${sql}`,
        values,
      );
      if (run) yield run;
      if (to < range.to) await setImmediate();
      from = to;
    }
  }
}
