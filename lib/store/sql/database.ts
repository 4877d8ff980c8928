// What the store's SQL runs on. That SQL is written once, for SQLite and PostgreSQL alike: it binds with `?`,
// takes a list with `IN ?`, may name an index with INDEXED BY, and capitalises the names of tables and nothing else.

/** libsql aborts the process on a boolean or an undefined, so neither is allowed here. */
export type SqlValue = string | number | Buffer | null;
export type Bound = SqlValue | number[] | string[];

export interface Sql {
  all<Row extends SqlValue[]>(sql: string, values?: Bound[]): Promise<Row[]>;
  /** `SELECT columns rest`, for text and whole numbers. Many such rows are several times quicker to read this way. */
  plain<Row extends SqlValue[]>(columns: string[], rest: string, values?: Bound[]): Promise<Row[]>;
  /** The bytes in one column of every row, end to end, in any order. */
  joined(column: string, rest: string, values?: Bound[]): Promise<Buffer | undefined>;
  run(sql: string, values?: Bound[]): Promise<void>;
  /** `values` holds the rows one after another. `tail` says what to do on a conflict, which a shard's table cannot. */
  insert(table: string, columns: string[], values: SqlValue[], tail?: string): Promise<void>;
  /** The same, in place of any rows that have the same first `keys` columns. */
  replace(table: string, keys: number, columns: string[], values: SqlValue[]): Promise<void>;
}

/** Tables that commit together. What is asked of it directly is read outside any transaction. */
export interface Database extends Pick<Sql, "all" | "plain" | "joined"> {
  /** Everything that `work` reads is from one moment. */
  read<T>(work: (sql: SqlReading) => Promise<T>): Promise<T>;
  /** Everything that `work` writes is committed together, or not at all. Writers take turns, in every process. */
  write<T>(work: (sql: Sql) => Promise<T>, synced?: boolean): Promise<T>;
}

export type SqlReading = Pick<Sql, "all" | "plain" | "joined">;

export const queryValue = async <T extends SqlValue>(
  sql: SqlReading,
  query: string,
  values?: Bound[],
): Promise<T | undefined> => (await sql.all<[T]>(query, values))[0]?.[0] ?? undefined;

/** For a query whose one column is JSON. */
export const queryDocuments = async <T>(sql: SqlReading, query: string, values?: Bound[]): Promise<T[]> =>
  (await sql.all<[string]>(query, values)).map(([json]) => JSON.parse(json) as T);

/** Runs work one piece at a time, in order. */
export class SerialQueue {
  #last: Promise<unknown> = Promise.resolve();

  take<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#last.then(work);
    this.#last = done.catch(() => {});
    return done;
  }
}
