import Database from "libsql";
import type { SqlValue } from "../sql/database";

const BUSY_TIMEOUT_MS = 10_000;
const ROWS_PER_INSERT = 100;

/** One SQLite connection, which prepares each statement once. Rows come back as arrays. */
export class Connection {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();

  constructor(file: string, pragmas: string[] = [], timeout = BUSY_TIMEOUT_MS) {
    this.#database = new Database(file, { timeout });
    for (const pragma of pragmas) this.exec(`PRAGMA ${pragma}`);
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  run(sql: string, values: SqlValue[] = []): void {
    this.#prepare(sql, false).run(values);
  }

  all<Row extends SqlValue[]>(sql: string, values: SqlValue[] = []): Row[] {
    return this.#prepare(sql, true).all(values) as Row[];
  }

  /** Returns each row as an object that is keyed by column name. */
  allAsObjects(sql: string, values: SqlValue[]): Record<string, SqlValue>[] {
    return this.#prepare(sql, false).all(values) as Record<string, SqlValue>[];
  }

  value<T extends SqlValue>(sql: string, values: SqlValue[] = []): T | undefined {
    return this.all<[T]>(sql, values)[0]?.[0] ?? undefined;
  }

  /** Runs a query that returns one JSON array, which is several times faster to read than separate rows. */
  json<T>(sql: string, values: SqlValue[] = []): T[] {
    return JSON.parse(this.value<string>(sql, values) ?? "[]") as T[];
  }

  /** `values` holds the rows one after another, with `width` values in each row. */
  insert(head: string, width: number, values: SqlValue[], tail = ""): void {
    const row = `(${Array(width).fill("?")})`;
    let at = 0;
    for (const rows of [ROWS_PER_INSERT, 10, 1]) {
      const size = rows * width;
      const sql = values.length - at >= size ? `${head} VALUES ${Array(rows).fill(row)} ${tail}` : "";
      for (; at + size <= values.length; at += size) this.run(sql, values.slice(at, at + size));
    }
  }

  atomically<T>(work: () => T): T {
    this.exec("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } finally {
      this.rollBack();
    }
  }

  /** Does nothing if SQLite has ended the transaction itself, as it does when the disk is full. */
  rollBack(): void {
    if (this.#database.inTransaction) this.exec("ROLLBACK");
  }

  close(): void {
    this.#statements.clear();
    this.#database.close();
  }

  #prepare(sql: string, asArrays: boolean): Database.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql);
      if (asArrays) statement.raw();
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}
