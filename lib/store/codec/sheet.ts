import { add, type Sheet } from "../../ledger/sheet";
import { ByteReader, type ByteWriter } from "./bytes";

/** Each row is its key, a bit for each column that is not zero, and those columns. Empty rows are left out. */
export function encodeSheet(writer: ByteWriter, { rows }: Sheet): Buffer {
  for (const [key, row] of rows) {
    const present = row.reduceRight((bits, amount) => 2 * bits + (amount > 0 ? 1 : 0), 0);
    if (present === 0) continue;
    writer.number(key);
    writer.number(present);
    for (const amount of row) if (amount > 0) writer.number(amount);
  }
  return writer.take();
}

export function addEncodedSheet(into: Sheet, bytes: Buffer): void {
  for (const reader = new ByteReader(bytes); !reader.done; ) {
    const row = into.row(reader.number());
    for (let present = reader.number(), column = 0; present > 0; present = Math.floor(present / 2), column++) {
      if (present & 1) add(row, column, reader.number());
    }
  }
}
