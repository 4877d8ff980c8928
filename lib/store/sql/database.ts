// The interface that the store's SQL runs on. That SQL is written once, for both SQLite and PostgreSQL. It binds a
// value with `?` and a list with `IN ?`, and it may name an index with INDEXED BY. It writes the name of a table
// exactly as ../postgres/names.ts declares the name, and uses that word for nothing else.

/** libsql aborts the process on a boolean or an undefined, so neither is allowed here. */
export type SqlValue = string | number | Buffer | null;
export type Bound = SqlValue | number[] | string[];

export interface NativeSql {
  /** Runs a statement that Prisma wrote in the database's own dialect, unchanged. Rows are keyed by column name. */
  runNative(sql: string, values: SqlValue[]): Promise<Record<string, SqlValue>[]>;
}

export interface Sql extends NativeSql {
  all<Row extends SqlValue[]>(sql: string, values?: Bound[]): Promise<Row[]>;
  /**
   * Runs `SELECT columns rest`, for text and whole numbers only. It reads many rows several times faster than `all`.
   */
  plain<Row extends SqlValue[]>(columns: string[], rest: string, values?: Bound[]): Promise<Row[]>;
  /** Returns the bytes of one column of every row, joined end to end in any order. */
  joined(column: string, rest: string, values?: Bound[]): Promise<Buffer | undefined>;
  run(sql: string, values?: Bound[]): Promise<void>;
  /**
   * `values` holds the rows one after another. `tail` is an ON CONFLICT clause, which a table on a shard does not
   * accept.
   */
  insert(table: string, columns: string[], values: SqlValue[], tail?: string): Promise<void>;
  /** Inserts rows like `insert`, and replaces any existing rows that have the same first `keys` columns. */
  replace(table: string, keys: number, columns: string[], values: SqlValue[]): Promise<void>;
}

/**
 * A group of tables that commit together. A query that is made on the database directly runs outside any transaction.
 */
export interface Database extends SqlReading, NativeSql {
  /** `schema` is the PostgreSQL schema that holds the tables. */
  readonly dialect: { name: "sqlite" | "postgres"; schema?: string };
  /** Everything that `work` reads is from one moment. */
  read<T>(work: (sql: SqlReading) => Promise<T>): Promise<T>;
  /** Everything that `work` writes is committed together, or not at all. Only one writer runs at a time, across all processes. */
  write<T>(work: (sql: Sql) => Promise<T>, synced?: boolean): Promise<T>;
}

export type SqlReading = Pick<Sql, "all" | "plain" | "joined">;

export const queryValue = async <T extends SqlValue>(
  sql: SqlReading,
  query: string,
  values?: Bound[],
): Promise<T | undefined> => (await sql.all<[T]>(query, values))[0]?.[0] ?? undefined;

/** Runs a query whose only column holds JSON, and parses each row. */
export const queryDocuments = async <T>(sql: SqlReading, query: string, values?: Bound[]): Promise<T[]> =>
  (await sql.all<[string]>(query, values)).map(([json]) => JSON.parse(json) as T);

/** Runs work one piece at a time, in order. */
export class SerialQueue {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#last.then(work);
    this.#last = done.catch(() => {});
    return done;
  }
}
