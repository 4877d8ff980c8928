import { ByteWriter } from "../../lib/spans/bytes";
import { placeIn, RowReader, type Rows, readerAt } from "../../lib/store/codec/rows";
import { release } from "../garbage";

/** Rows that were handed over together. */
interface SentRows {
  reader: RowReader;
  first: number;
  last: number;
  commit: number;
  indexed: boolean;
}

/** The rows of one table that a clerk has been handed and may not have committed, so that they can be read without waiting for it. */
export class UncommittedRows {
  #parts: SentRows[] = [];
  /** By row, its part and its place there. Most rows are never asked for, so a part is put in it only when it may have one that is. */
  #index = new Map<number, number>();

  constructor(private readonly committed: (rows: number[]) => Promise<Rows>) {}

  add(rows: Rows, commit: number): void {
    // A copy shares its memory with nothing, and so can be released.
    const reader = new RowReader(Buffer.from(new Uint8Array(rows).buffer));
    const part = { reader, first: Infinity, last: 0, commit, indexed: false };
    while (reader.next()) {
      part.first = Math.min(part.first, reader.row);
      part.last = Math.max(part.last, reader.row);
    }
    this.#parts.push(part);
  }

  /** Call once this commit and those before it are made, or abandoned. */
  forget(commit: number): void {
    release(this.#parts.flatMap((part) => (part.commit > commit ? [] : part.reader.bytes)));
    this.#parts = this.#parts.filter((part) => part.commit > commit);
    this.#index = new Map();
    for (const part of this.#parts) part.indexed = false;
  }

  async read(rows: number[]): Promise<Rows> {
    for (const [at, part] of this.#parts.entries())
      if (!part.indexed && rows.some((row) => row >= part.first && row <= part.last)) this.#enter(part, at);
    const [found, readers] = [new ByteWriter(256), this.#parts.map(({ reader }) => reader)];
    const others = rows.filter((row) => {
      const place = this.#index.get(row);
      if (place === undefined) return true;
      const reader = readerAt(readers, place);
      if (!reader.isEmpty) found.copy(reader.bytes, reader.from, reader.to);
      return false;
    });
    return Buffer.concat([found.take(), await this.committed(others)]);
  }

  #enter(part: SentRows, at: number): void {
    const { reader } = part;
    for (reader.to = 0; reader.next(); )
      this.#index.set(reader.row, Math.max(placeIn(at, reader), this.#index.get(reader.row) ?? 0));
    part.indexed = true;
  }
}
