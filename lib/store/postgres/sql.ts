import { groupBy } from "../../collections";
import type { Bound, Sql, SqlValue } from "../sql/database";
import { qualified, type Scope } from "./names";
import type { Query } from "./session";

const GROUPS_PER_DELETE = 200;

function typeOf(value: Bound | undefined): string {
  if (typeof value === "number") return Number.isSafeInteger(value) ? "bigint" : "float8";
  return typeof value === "string" ? "text" : "bytea";
}

/** PostgreSQL's text cannot hold a NUL. */
const storable = (value: Bound): unknown =>
  typeof value === "string"
    ? value.replaceAll("\0", "\uFFFD")
    : Array.isArray(value) && typeof value[0] === "string"
      ? value.map(storable)
      : value;

export class PostgresSql implements Sql {
  constructor(
    private readonly query: Query,
    private readonly scope: Scope,
  ) {}

  all<Row extends SqlValue[]>(sql: string, values: Bound[] = []): Promise<Row[]> {
    let count = 0;
    const text = qualified(sql, this.scope).replace(/(IN )?\?/g, (_, list) => {
      const value = values[count++] as Bound;
      return list ? `= ANY($${count})` : typeof value === "number" ? `$${count}::${typeOf(value)}` : `$${count}`;
    });
    return this.query(text, values.map(storable)) as Promise<Row[]>;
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

  /** Each column goes as one array. One that is all nulls is left out, having no type to give. */
  async insert(table: string, columns: string[], values: SqlValue[], tail = ""): Promise<void> {
    const given = columns.flatMap((name, first) => {
      const own: SqlValue[] = [];
      for (let at = first; at < values.length; at += columns.length) own.push(values[at] as SqlValue);
      const sample = own.find((value) => typeOf(value) === "float8") ?? own.find((value) => value !== null);
      return sample === undefined ? [] : { name, type: typeOf(sample), own };
    });
    if (given.length === 0) return;
    const arrays = given.map(({ type }, at) => `$${at + 1}::${type}[]`);
    const text = qualified(
      `INSERT INTO ${table} (${given.map(({ name }) => name)}) SELECT * FROM unnest(${arrays}) ${tail}`,
      this.scope,
    );
    await this.query(
      text,
      given.map(({ type, own }) =>
        type === "text" ? own.map(storable) : type === "bytea" ? own : `{${own.map((value) => value ?? "NULL")}}`,
      ),
    );
  }

  /** A foreign table takes no ON CONFLICT DO UPDATE. */
  async replace(table: string, keys: number, columns: string[], values: SqlValue[]): Promise<void> {
    const all = Array.from({ length: values.length / columns.length }, (_, row) =>
      values.slice(row * columns.length, row * columns.length + keys),
    );
    const matches = `(${columns
      .slice(0, keys)
      .map((name, at) => `${name} ${at < keys - 1 ? "=" : "IN"} ?`)
      .join(" AND ")})`;
    for (const groups = [...groupBy(all, (key) => JSON.stringify(key.slice(0, -1))).values()]; groups.length > 0; ) {
      const some = groups.splice(0, GROUPS_PER_DELETE);
      const bound = some.flatMap((alike): Bound[] => [
        ...(alike[0] as SqlValue[]).slice(0, -1),
        alike.map((key) => key.at(-1)) as Bound,
      ]);
      await this.run(`DELETE FROM ${table} WHERE ${some.map(() => matches).join(" OR ")}`, bound);
    }
    await this.insert(table, columns, values);
  }
}
