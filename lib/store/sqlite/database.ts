import { type Bound, type Database, SerialQueue, type Sql, type SqlReading, type SqlValue } from "../sql/database";
import { Connection } from "./connection";

const MAX_IDLE_READERS = 4;
const EMPTY_LOG_TIMEOUT_MS = 500;
// Every commit empties a reader's cache, so a large cache would only waste memory.
const READER_PRAGMAS = ["query_only = ON", "cache_size = -4000"];

// Without this setting, deleted data stays in the file until its page is used again.
const SECURE_DELETE = "secure_delete = ON";

const expandLists = (sql: string): string => sql.replaceAll("IN ?", "IN (SELECT value FROM json_each(?))");
const encodeLists = (values: Bound[]): SqlValue[] =>
  values.map((value) => (Array.isArray(value) ? JSON.stringify(value) : value));

class SqliteSql implements Sql {
  constructor(readonly connection: Connection) {}

  async all<Row extends SqlValue[]>(sql: string, values: Bound[] = []): Promise<Row[]> {
    return this.connection.all<Row>(expandLists(sql), encodeLists(values));
  }

  async plain<Row extends SqlValue[]>(columns: string[], rest: string, values: Bound[] = []): Promise<Row[]> {
    const names = columns.map((_, at) => `c${at}`);
    const sql = `WITH found(${names}) AS (SELECT ${columns} ${rest}) SELECT json_group_array(json_array(${names})) FROM found`;
    return this.connection.json<Row>(expandLists(sql), encodeLists(values));
  }

  async joined(column: string, rest: string, values: Bound[] = []): Promise<Buffer | undefined> {
    return this.connection.value<Buffer>(
      expandLists(`SELECT CAST(group_concat(${column}, '') AS BLOB) ${rest}`),
      encodeLists(values),
    );
  }

  async run(sql: string, values: Bound[] = []): Promise<void> {
    this.connection.run(expandLists(sql), encodeLists(values));
  }

  async runNative(sql: string, values: SqlValue[]): Promise<Record<string, SqlValue>[]> {
    return this.connection.allAsObjects(sql, values);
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

/** One thread's connections to one file: any number of readers, and one connection that all writes share. */
export class SqliteDatabase extends SqliteSql implements Database {
  readonly dialect = { name: "sqlite" } as const;
  readonly #idle: SqliteSql[] = [];
  readonly #writes = new SerialQueue();
  #writer: SqliteSql | undefined;

  /** The first of `writerPragmas` must be the `synchronous` setting that commits normally use. */
  constructor(
    private readonly file: string,
    private readonly writerPragmas: string[],
  ) {
    super(new Connection(file, READER_PRAGMAS));
  }

  async read<T>(work: (sql: SqlReading) => Promise<T>): Promise<T> {
    const reader = this.#idle.pop() ?? new SqliteSql(new Connection(this.file, READER_PRAGMAS));
    try {
      reader.connection.exec("BEGIN");
      return await work(reader);
    } finally {
      reader.connection.rollBack();
      if (this.#idle.length < MAX_IDLE_READERS) this.#idle.push(reader);
      else reader.connection.close();
    }
  }

  write<T>(work: (sql: Sql) => Promise<T>, synced = false): Promise<T> {
    return this.#writes.run(async () => {
      const writer = this.#openWriter();
      const { connection } = writer;
      if (synced) connection.exec("PRAGMA synchronous = FULL");
      connection.exec("BEGIN IMMEDIATE");
      try {
        const result = await work(writer);
        connection.exec("COMMIT");
        return result;
      } finally {
        connection.rollBack();
        if (synced) connection.exec(`PRAGMA ${this.writerPragmas[0]}`);
      }
    });
  }

  /** Returns free pages to the file system. The file itself shrinks at a checkpoint. */
  shrink(pages: number, checkpoint: boolean): Promise<void> {
    return this.#writes.run(async () => {
      const { connection } = this.#openWriter();
      connection.exec(`PRAGMA incremental_vacuum(${pages})`);
      if (checkpoint) connection.exec("PRAGMA wal_checkpoint(PASSIVE)");
    });
  }

  /**
   * Empties the write-ahead log. Writers must wait meanwhile, so this gives up after a short time. A busy file soon
   * overwrites its log anyway.
   */
  async emptyLog(): Promise<void> {
    const connection = new Connection(this.file, [], EMPTY_LOG_TIMEOUT_MS);
    try {
      connection.exec("PRAGMA wal_checkpoint(PASSIVE); PRAGMA wal_checkpoint(TRUNCATE)");
    } finally {
      connection.close();
    }
  }

  #openWriter(): SqliteSql {
    this.#writer ??= new SqliteSql(new Connection(this.file, [...this.writerPragmas, SECURE_DELETE]));
    return this.#writer;
  }

  close(): Promise<void> {
    return this.#writes.run(async () => {
      for (const { connection } of [this, ...this.#idle.splice(0)]) connection.close();
      this.#writer?.connection.exec("PRAGMA wal_checkpoint(TRUNCATE)");
      this.#writer?.connection.close();
    });
  }
}
