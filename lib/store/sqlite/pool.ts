import { Connection } from "./connection";

const IDLE_READERS = 4;
export const READING = ["query_only = ON", "cache_size = -16000"];

/** One thread's connections to one file: any number that read, and one that writers take turns at. */
export class Pool {
  readonly #idle: Connection[] = [];
  #writer: Connection | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly file: string,
    private readonly writing: string[],
  ) {}

  async read<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = this.#idle.pop() ?? new Connection(this.file, READING);
    try {
      connection.exec("BEGIN");
      return await work(connection);
    } finally {
      connection.rollBack();
      if (this.#idle.length < IDLE_READERS) this.#idle.push(connection);
      else connection.close();
    }
  }

  write<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const written = this.#last.then(() => this.#commit(work));
    this.#last = written.catch(() => {});
    return written;
  }

  async close(): Promise<void> {
    await this.#last;
    for (const connection of this.#idle.splice(0)) connection.close();
    this.#writer?.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    this.#writer?.close();
  }

  async #commit<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    this.#writer ??= new Connection(this.file, this.writing);
    const connection = this.#writer;
    connection.exec("BEGIN IMMEDIATE");
    try {
      const result = await work(connection);
      connection.exec("COMMIT");
      return result;
    } finally {
      connection.rollBack();
    }
  }
}
