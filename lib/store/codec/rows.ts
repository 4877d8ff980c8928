import { ByteReader, type ByteWriter } from "../../spans/bytes";

/**
 * Encoded traces or operations, end to end and in any order. Each has its row number, its length and its bytes. They
 * are stored in this form, and it is also far quicker to send to another thread than objects are. A row with no bytes
 * means that the row is removed.
 */
export type Rows = Buffer;

/** Begins a row. Once the row's bytes are written, pass the result to `writer.close`. */
export function openRow(writer: ByteWriter, row: number): number {
  writer.number(row);
  return writer.open();
}

export function encodeRemovals(writer: ByteWriter, rows: number[]): Rows {
  for (const row of rows) writer.close(openRow(writer, row));
  return writer.take();
}

/** After each call of `next`, the reader is at the first byte of a row's contents. */
export class RowReader extends ByteReader {
  row = 0;
  /** The offsets of the current row, including its number and its length. */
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

/** Copies every row for which `isLeftOut` returns false. */
export function copyRows(into: ByteWriter, reader: RowReader, isLeftOut: (reader: RowReader) => boolean): void {
  let kept = 0;
  while (reader.next()) {
    if (!isLeftOut(reader)) continue;
    into.copy(reader.bytes, kept, reader.from);
    kept = reader.to;
  }
  into.copy(reader.bytes, kept);
}

const PLACES = 2 ** 32;

/** Returns one number, a place, for the row that `readers[index]` is at. A place is never 0, so it can carry a sign. */
export const toPlace = (index: number, { from }: RowReader): number => (index + 1) * PLACES + from;

/** Moves the right reader to a place from `toPlace`, and returns that reader. */
export function seekPlace(readers: RowReader[], place: number): RowReader {
  const reader = readers[Math.floor(place / PLACES) - 1] as RowReader;
  reader.to = place >>> 0;
  reader.next();
  return reader;
}
