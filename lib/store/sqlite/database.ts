import { type Bound, type Database, SerialQueue, type Sql, type SqlReading, type SqlValue } from "../sql/database";
import { Connection } from "./connection";

const IDLE_READERS = 4;
const EMPTYING_MS = 500;
// Every commit empties a reader's cache, so a large one only takes memory.
const READING = ["query_only = ON", "cache_size = -4000"];

// Without this, what is deleted stays in the file until its page is used again.
const ERASING = "secure_delete = ON";

const indexSegment = (sql: string): string => sql.replaceAll("IN ?", "IN (SELECT value FROM json_each(?))");
const scalars = (values: Bound[]): SqlValue[] =>
  values.map((value) => (Array.isArray(value) ? JSON.stringify(value) : value));

class SqliteSql implements Sql {
  constructor(readonly connection: Connection) {}

  async all<Row extends SqlValue[]>(sql: string, values: Bound[] = []): Promise<Row[]> {
    return this.connection.all<Row>(indexSegment(sql), scalars(values));
  }

  async plain<Row extends SqlValue[]>(columns: string[], rest: string, values: Bound[] = []): Promise<Row[]> {
    const names = columns.map((_, at) => `c${at}`);
    const sql = `WITH found(${names}) AS (SELECT ${columns} ${rest}) SELECT json_group_array(json_array(${names})) FROM found`;
    return this.connection.json<Row>(indexSegment(sql), scalars(values));
  }

  async joined(column: string, rest: string, values: Bound[] = []): Promise<Buffer | undefined> {
    return this.connection.value<Buffer>(
      indexSegment(`SELECT CAST(group_concat(${column}, '') AS BLOB) ${rest}`),
      scalars(values),
    );
  }

  async run(sql: string, values: Bound[] = []): Promise<void> {
    this.connection.run(indexSegment(sql), scalars(values));
  }

  // Without OR FAIL, SQLite copies each page that the statement touches, in case it must undo it.
  async insert(table: string, columns: string[], values: SqlValue[], tail?: string): Promise<void> {
    this.connection.insert(`INSERT OR FAIL INTO ${table} (${columns})`, columns.length, values, tail);
  }

  // OR REPLACE would take each row out of every index, and put it in again.
  replace(table: string, keys: number, columns: string[], values: SqlValue[]): Promise<void> {
    const changes = columns.slice(keys).map((column) => `${column} = excluded.${column}`);
    return this.insert(
      table,
      columns,
      values,
      `ON CONFLICT DO ${changes.length > 0 ? `UPDATE SET ${changes}` : "NOTHING"}`,
    );
  }
}

/** One thread's connections to one file: any number that read, and one that writers take turns at. */
export class SqliteDatabase extends SqliteSql implements Database {
  readonly #idle: SqliteSql[] = [];
  readonly #turns = new SerialQueue();
  #writer: SqliteSql | undefined;

  /** `writing` begins with how a commit is usually synced. */
  constructor(
    private readonly file: string,
    private readonly writing: string[],
  ) {
    super(new Connection(file, READING));
  }

  async read<T>(work: (sql: SqlReading) => Promise<T>): Promise<T> {
    const reader = this.#idle.pop() ?? new SqliteSql(new Connection(this.file, READING));
    try {
      reader.connection.exec("BEGIN");
      return await work(reader);
    } finally {
      reader.connection.rollBack();
      if (this.#idle.length < IDLE_READERS) this.#idle.push(reader);
      else reader.connection.close();
    }
  }

  write<T>(work: (sql: Sql) => Promise<T>, synced = false): Promise<T> {
    return this.#turns.take(async () => {
      const writer = this.#opened();
      const { connection } = writer;
      if (synced) connection.exec("PRAGMA synchronous = FULL");
      connection.exec("BEGIN IMMEDIATE");
      try {
        const result = await work(writer);
        connection.exec("COMMIT");
        return result;
      } finally {
        connection.rollBack();
        if (synced) connection.exec(`PRAGMA ${this.writing[0]}`);
      }
    });
  }

  /** Gives free pages back. The file itself shrinks at a checkpoint. */
  shrink(pages: number, checkpoint: boolean): Promise<void> {
    return this.#turns.take(async () => {
      const { connection } = this.#opened();
      connection.exec(`PRAGMA incremental_vacuum(${pages})`);
      if (checkpoint) connection.exec("PRAGMA wal_checkpoint(PASSIVE)");
    });
  }

  /** Writers wait meanwhile, so it gives up soon. A busy file writes over its log anyway. */
  async emptyLog(): Promise<void> {
    const connection = new Connection(this.file, [], EMPTYING_MS);
    try {
      connection.exec("PRAGMA wal_checkpoint(PASSIVE); PRAGMA wal_checkpoint(TRUNCATE)");
    } finally {
      connection.close();
    }
  }

  #opened(): SqliteSql {
    this.#writer ??= new SqliteSql(new Connection(this.file, [...this.writing, ERASING]));
    return this.#writer;
  }

  close(): Promise<void> {
    return this.#turns.take(async () => {
      for (const { connection } of [this, ...this.#idle.splice(0)]) connection.close();
      this.#writer?.connection.exec("PRAGMA wal_checkpoint(TRUNCATE)");
      this.#writer?.connection.close();
    });
  }
}
