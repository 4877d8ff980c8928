import { ByteReader, type ByteWriter } from "../../spans/bytes";

/**
 * Traces or operations, end to end and in any order: each is its row, its length and its bytes. That is how they are
 * stored, and far quicker to hand to another thread than objects are. One with no bytes says that its row goes.
 */
export type Rows = Buffer;

/** Pass what this gives to `writer.close` once the row's bytes are written. */
export function openRow(writer: ByteWriter, row: number): number {
  writer.number(row);
  return writer.open();
}

export function encodeRemovals(writer: ByteWriter, rows: number[]): Rows {
  for (const row of rows) writer.close(openRow(writer, row));
  return writer.take();
}

/** After each `next`, it is at the first byte of one row. */
export class RowReader extends ByteReader {
  row = 0;
  /** Where the row is, its number and length included. */
  from = 0;
  to = 0;

  get isEmpty(): boolean {
    return this.position >= this.to;
  }

  next(): boolean {
    this.from = this.position = this.to;
    if (this.done) return false;
    this.row = this.number();
    const length = this.number();
    this.to = this.position + length;
    return true;
  }
}

export function mapRows<T>(rows: Rows, read: (reader: RowReader) => T): T[] {
  const all: T[] = [];
  for (const reader = new RowReader(rows); reader.next(); ) all.push(read(reader));
  return all;
}

/** Copies all the rows but those that `leaves` picks. */
export function copyRows(into: ByteWriter, reader: RowReader, leaves: (reader: RowReader) => boolean): void {
  let kept = 0;
  while (reader.next()) {
    if (!leaves(reader)) continue;
    into.copy(reader.bytes, kept, reader.from);
    kept = reader.to;
  }
  into.copy(reader.bytes, kept);
}

const PLACES = 2 ** 32;

/** One number for the row that a reader is at, if it is `readers[index]`. It is never 0, so it can take a sign. */
export const placeIn = (index: number, { from }: RowReader): number => (index + 1) * PLACES + from;

export function readerAt(readers: RowReader[], place: number): RowReader {
  const reader = readers[Math.floor(place / PLACES) - 1] as RowReader;
  reader.to = place >>> 0;
  reader.next();
  return reader;
}
