import { ByteWriter } from "../../lib/spans/bytes";
import { RowReader, type Rows, seekPlace, toPlace } from "../../lib/store/codec/rows";
import { releaseBuffers } from "../garbage";

/** The rows that were sent to the writer thread in one call. */
interface SentBatch {
  reader: RowReader;
  first: number;
  last: number;
  commit: number;
  indexed: boolean;
}

/**
 * Holds the rows of one table that were sent to the writer thread and may not be committed yet. The accountant can then
 * read those rows without waiting for the thread.
 */
export class UncommittedRows {
  #batches: SentBatch[] = [];
  /**
   * Maps a row to its place in a batch; see `toPlace`. Most rows are never read again, so a batch is indexed only when
   * it may hold a requested row.
   */
  #index = new Map<number, number>();

  constructor(private readonly readCommitted: (rows: number[]) => Promise<Rows>) {}

  add(rows: Rows, commit: number): void {
    // A copy shares its memory with no other buffer, so the copy can be released.
    const reader = new RowReader(Buffer.from(new Uint8Array(rows).buffer));
    const batch = { reader, first: Infinity, last: 0, commit, indexed: false };
    while (reader.next()) {
      batch.first = Math.min(batch.first, reader.row);
      batch.last = Math.max(batch.last, reader.row);
    }
    this.#batches.push(batch);
  }

  /** Call this once the given commit and all earlier commits have been made or abandoned. */
  forget(commit: number): void {
    releaseBuffers(this.#batches.flatMap((batch) => (batch.commit > commit ? [] : batch.reader.bytes)));
    this.#batches = this.#batches.filter((batch) => batch.commit > commit);
    this.#index = new Map();
    for (const batch of this.#batches) batch.indexed = false;
  }

  async read(rows: number[]): Promise<Rows> {
    for (const [at, batch] of this.#batches.entries())
      if (!batch.indexed && rows.some((row) => row >= batch.first && row <= batch.last)) this.#addToIndex(batch, at);
    const [found, readers] = [new ByteWriter(256), this.#batches.map(({ reader }) => reader)];
    const others = rows.filter((row) => {
      const place = this.#index.get(row);
      if (place === undefined) return true;
      const reader = seekPlace(readers, place);
      if (!reader.isEmpty) found.copy(reader.bytes, reader.from, reader.to);
      return false;
    });
    return Buffer.concat([found.take(), await this.readCommitted(others)]);
  }

  #addToIndex(batch: SentBatch, at: number): void {
    const { reader } = batch;
    for (reader.to = 0; reader.next(); )
      this.#index.set(reader.row, Math.max(toPlace(at, reader), this.#index.get(reader.row) ?? 0));
    batch.indexed = true;
  }
}
