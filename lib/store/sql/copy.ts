// Copies tables between two databases, which may be of different kinds.
import { queryValue, type Sql, type SqlReading, type SqlValue } from "./database";

const ROWS_PER_BATCH = 2000;

export interface TableDescription {
  name: string;
  /** The columns of the key come first. */
  columns: string[];
  /** The number of columns in the key. */
  keys: number;
}

export const describeTable = (name: string, key: string, rest = ""): TableDescription => ({
  name,
  columns: `${key} ${rest}`.trim().split(" "),
  keys: key.split(" ").length,
});

/** Reads every row in key order, a few thousand rows at a time. */
export async function* readTableRows(
  from: SqlReading,
  { name, columns, keys }: TableDescription,
): AsyncIterable<SqlValue[][]> {
  const key = columns.slice(0, keys);
  for (let after: SqlValue[] = []; ; ) {
    const where = after.length ? `WHERE (${key}) > (${key.map(() => "?")})` : "";
    const rows = await from.all(
      `SELECT ${columns} FROM ${name} ${where} ORDER BY ${key} LIMIT ${ROWS_PER_BATCH}`,
      after,
    );
    if (rows.length > 0) yield rows;
    if (rows.length < ROWS_PER_BATCH) return;
    after = (rows.at(-1) as SqlValue[]).slice(0, keys);
  }
}

/** The copied rows replace all rows that `to` has in the table. */
export async function copyTable(from: SqlReading, to: Sql, table: TableDescription): Promise<void> {
  await to.run(`DELETE FROM ${table.name}`);
  for await (const rows of readTableRows(from, table)) await to.insert(table.name, table.columns, rows.flat());
}

export const hasRows = async (sql: SqlReading, table: string): Promise<boolean> =>
  (await queryValue(sql, `SELECT 1 FROM ${table} LIMIT 1`)) !== undefined;
