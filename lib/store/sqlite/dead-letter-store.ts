import type { DeadLetterReader, DeadLetterStore, DeadLetterWriter } from "../dead-letters";
import { Connection } from "./connection";
import { SqliteDeadLetterReader } from "./dead-letter-reader";
import { SqliteDeadLetterWriter } from "./dead-letter-writer";
import { Pool, READING } from "./pool";

// Once a message is in custody this file may hold its only copy, so every commit waits for the disk.
const WRITING = [
  "synchronous = FULL",
  "fullfsync = ON",
  "cache_size = -16000",
  "wal_autocheckpoint = 8000",
  "journal_size_limit = 67108864",
];

export class SqliteDeadLetterStore extends SqliteDeadLetterReader implements DeadLetterStore {
  readonly #pool: Pool;

  constructor(file: string) {
    super(new Connection(file, READING));
    this.#pool = new Pool(file, WRITING);
  }

  read<T>(work: (reader: DeadLetterReader) => Promise<T>): Promise<T> {
    return this.#pool.read((connection) => work(new SqliteDeadLetterReader(connection)));
  }

  write<T>(work: (writer: DeadLetterWriter) => Promise<T>): Promise<T> {
    return this.#pool.write((connection) => work(new SqliteDeadLetterWriter(connection)));
  }

  async close(): Promise<void> {
    this.connection.close();
    await this.#pool.close();
  }
}
