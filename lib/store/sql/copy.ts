import { queryValue, type Sql, type SqlReading, type SqlValue } from "./database";

const ROWS_TOGETHER = 2000;

export interface Table {
  name: string;
  /** Its key comes first. */
  columns: string[];
  keys: number;
}

export const describeTable = (name: string, key: string, rest = ""): Table => ({
  name,
  columns: `${key} ${rest}`.trim().split(" "),
  keys: key.split(" ").length,
});

/** Every row, a few thousand at a time, in the order of its key. */
export async function* readTableRows(from: SqlReading, { name, columns, keys }: Table): AsyncIterable<SqlValue[][]> {
  const key = columns.slice(0, keys);
  for (let after: SqlValue[] = []; ; ) {
    const where = after.length ? `WHERE (${key}) > (${key.map(() => "?")})` : "";
    const rows = await from.all(
      `SELECT ${columns} FROM ${name} ${where} ORDER BY ${key} LIMIT ${ROWS_TOGETHER}`,
      after,
    );
    if (rows.length > 0) yield rows;
    if (rows.length < ROWS_TOGETHER) return;
    after = (rows.at(-1) as SqlValue[]).slice(0, keys);
  }
}

/** In place of whatever `to` has in that table. */
export async function copyTable(from: SqlReading, to: Sql, table: Table): Promise<void> {
  await to.run(`DELETE FROM ${table.name}`);
  for await (const rows of readTableRows(from, table)) await to.insert(table.name, table.columns, rows.flat());
}

export const hasRows = async (sql: SqlReading, table: string): Promise<boolean> =>
  (await queryValue(sql, `SELECT 1 FROM ${table} LIMIT 1`)) !== undefined;
