import type { Partition, PartitionReader, PartitionWriter } from "../store";
import { Connection } from "./connection";
import { SqlitePartitionReader } from "./partition-reader";
import { SqlitePartitionWriter } from "./partition-writer";

const IDLE_READERS = 4;
const READING = ["query_only = ON", "cache_size = -16000"];
// A commit lost in a power cut is made again from the journal, so commits need not wait for the disk.
const WRITING = [
  "synchronous = NORMAL",
  "cache_size = -64000",
  "wal_autocheckpoint = 16000",
  "journal_size_limit = 134217728",
];

export class SqlitePartition implements Partition {
  readonly #idle: Connection[] = [];
  #writer: Connection | undefined;

  constructor(private readonly file: string) {}

  async read<T>(work: (reader: PartitionReader) => Promise<T>): Promise<T> {
    const connection = this.#idle.pop() ?? new Connection(this.file, READING);
    try {
      connection.exec("BEGIN");
      return await work(new SqlitePartitionReader(connection));
    } finally {
      connection.rollBack();
      if (this.#idle.length < IDLE_READERS) this.#idle.push(connection);
      else connection.close();
    }
  }

  async write<T>(work: (writer: PartitionWriter) => Promise<T>): Promise<T> {
    this.#writer ??= new Connection(this.file, WRITING);
    const connection = this.#writer;
    connection.exec("BEGIN IMMEDIATE");
    try {
      const result = await work(new SqlitePartitionWriter(connection));
      connection.exec("COMMIT");
      return result;
    } finally {
      connection.rollBack();
    }
  }

  close(): void {
    for (const connection of this.#idle.splice(0)) connection.close();
    this.#writer?.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    this.#writer?.close();
  }
}
