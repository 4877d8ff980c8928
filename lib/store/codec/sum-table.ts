import type { AggregatePart, Aggregates } from "../../ledger/measures/aggregates";
import type { SumTable } from "../../ledger/measures/sum-table";
import { ByteReader, type ByteWriter } from "../../spans/bytes";

/**
 * Each row is written as its key, a bit for each column that is not zero, and those columns. Empty rows are left out.
 */
export function encodeSumTable(writer: ByteWriter, sumTable: SumTable): Buffer {
  const { values, width } = sumTable;
  sumTable.visit((key, start) => {
    let present = 0;
    for (let at = start + width - 1; at >= start; at--) present = 2 * present + ((values[at] as number) > 0 ? 1 : 0);
    if (present === 0) return;
    writer.number(key);
    writer.number(present);
    for (let at = start; at < start + width; at++) if ((values[at] as number) > 0) writer.number(values[at] as number);
  });
  return writer.take();
}

function addEncodedSumTable(into: SumTable, bytes: Buffer): void {
  // This estimates the number of rows from the usual length of a row, and errs on the low side.
  into.expect(bytes.length / (5 + 2 * into.width));
  for (const reader = new ByteReader(bytes); !reader.done; ) {
    into.at(reader.number());
    for (let present = reader.number(), column = 0; present > 0; present = Math.floor(present / 2), column++) {
      if (present & 1) into.add(column, reader.number());
    }
  }
}

export function addEncodedSumTables<P extends AggregatePart>(
  into: Aggregates<P>,
  parts: readonly P[],
  sumTables: Buffer[],
): void {
  for (const [at, part] of parts.entries()) addEncodedSumTable(into[part], sumTables[at] as Buffer);
}
