import { groupBy } from "../../collections";
import type { Bound, Sql, SqlValue } from "../sql/database";
import { type Scope, toPostgresSql } from "./names";
import type { Query } from "./session";

const GROUPS_PER_DELETE = 200;

function inferType(value: Bound | undefined): string {
  if (typeof value === "number") return Number.isSafeInteger(value) ? "bigint" : "float8";
  return typeof value === "string" ? "text" : "bytea";
}

/** PostgreSQL's text cannot hold a NUL. */
const replaceNuls = (value: Bound): unknown =>
  typeof value === "string"
    ? value.replaceAll("\0", "\uFFFD")
    : Array.isArray(value) && typeof value[0] === "string"
      ? value.map(replaceNuls)
      : value;

export class PostgresSql implements Sql {
  constructor(
    private readonly query: Query,
    private readonly scope: Scope,
  ) {}

  all<Row extends SqlValue[]>(sql: string, values: Bound[] = []): Promise<Row[]> {
    let count = 0;
    const text = toPostgresSql(sql, this.scope).replace(/(IN )?\?/g, (_, list) => {
      const value = values[count++] as Bound;
      return list ? `= ANY($${count})` : typeof value === "number" ? `$${count}::${inferType(value)}` : `$${count}`;
    });
    return this.query(text, values.map(replaceNuls)) as Promise<Row[]>;
  }

  plain<Row extends SqlValue[]>(columns: string[], rest: string, values?: Bound[]): Promise<Row[]> {
    return this.all(`SELECT ${columns} ${rest}`, values);
  }

  async joined(column: string, rest: string, values?: Bound[]): Promise<Buffer | undefined> {
    return (await this.all<[Buffer | null]>(`SELECT string_agg(${column}, '') ${rest}`, values))[0]?.[0] ?? undefined;
  }

  async run(sql: string, values?: Bound[]): Promise<void> {
    await this.all(sql, values);
  }

  async runNative(sql: string, values: SqlValue[]): Promise<Record<string, SqlValue>[]> {
    const rows: unknown = await this.query(sql, values.map(replaceNuls), "objects");
    return rows as Record<string, SqlValue>[];
  }

  /** Each column is sent as one array. A column that holds only nulls is left out, because its type is unknown. */
  async insert(table: string, columns: string[], values: SqlValue[], tail = ""): Promise<void> {
    const typedColumns = columns.flatMap((name, first) => {
      const cells: SqlValue[] = [];
      for (let at = first; at < values.length; at += columns.length) cells.push(values[at] as SqlValue);
      const sample = cells.find((value) => inferType(value) === "float8") ?? cells.find((value) => value !== null);
      return sample === undefined ? [] : { name, type: inferType(sample), cells };
    });
    if (typedColumns.length === 0) return;
    const arrays = typedColumns.map(({ type }, at) => `$${at + 1}::${type}[]`);
    const text = toPostgresSql(
      `INSERT INTO ${table} (${typedColumns.map(({ name }) => name)}) SELECT * FROM unnest(${arrays}) ${tail}`,
      this.scope,
    );
    await this.query(
      text,
      typedColumns.map(({ type, cells }) =>
        type === "text"
          ? cells.map(replaceNuls)
          : type === "bytea"
            ? cells
            : `{${cells.map((value) => value ?? "NULL")}}`,
      ),
    );
  }

  /** A foreign table does not accept ON CONFLICT DO UPDATE, so this deletes the old rows and then inserts. */
  async replace(table: string, keys: number, columns: string[], values: SqlValue[]): Promise<void> {
    const rowKeys = Array.from({ length: values.length / columns.length }, (_, row) =>
      values.slice(row * columns.length, row * columns.length + keys),
    );
    const matches = `(${columns
      .slice(0, keys)
      .map((name, at) => `${name} ${at < keys - 1 ? "=" : "IN"} ?`)
      .join(" AND ")})`;
    for (
      const groups = [...groupBy(rowKeys, (key) => JSON.stringify(key.slice(0, -1))).values()];
      groups.length > 0;
    ) {
      const batch = groups.splice(0, GROUPS_PER_DELETE);
      const bound = batch.flatMap((group): Bound[] => [
        ...(group[0] as SqlValue[]).slice(0, -1),
        group.map((key) => key.at(-1)) as Bound,
      ]);
      await this.run(`DELETE FROM ${table} WHERE ${batch.map(() => matches).join(" OR ")}`, bound);
    }
    await this.insert(table, columns, values);
  }
}
