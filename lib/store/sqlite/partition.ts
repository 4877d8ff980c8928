import type { Partition, PartitionReader, PartitionWriter } from "../store";
import { SqlitePartitionReader } from "./partition-reader";
import { SqlitePartitionWriter } from "./partition-writer";
import { Pool } from "./pool";

// A commit lost in a power cut is made again from the journal, so commits need not wait for the disk.
const WRITING = [
  "synchronous = NORMAL",
  "cache_size = -64000",
  "wal_autocheckpoint = 16000",
  "journal_size_limit = 134217728",
];

export class SqlitePartition implements Partition {
  readonly #pool: Pool;

  constructor(file: string) {
    this.#pool = new Pool(file, WRITING);
  }

  read<T>(work: (reader: PartitionReader) => Promise<T>): Promise<T> {
    return this.#pool.read((connection) => work(new SqlitePartitionReader(connection)));
  }

  write<T>(work: (writer: PartitionWriter) => Promise<T>): Promise<T> {
    return this.#pool.write((connection) => work(new SqlitePartitionWriter(connection)));
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
