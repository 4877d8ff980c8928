import type { AggregatePart, Aggregates, UnseenHandling } from "../../ledger/measures/aggregates";
import type { SumTable } from "../../ledger/measures/sum-table";
import { ByteReader, type ByteWriter } from "../../spans/bytes";

/** Each row is written as its key, a bit for each column that is not zero, and those columns. Empty rows are left out. */
function writeRows(writer: ByteWriter, sumTable: SumTable): void {
  const { values, width } = sumTable;
  sumTable.visit((key, start) => {
    let present = 0;
    for (let at = start + width - 1; at >= start; at--) present = 2 * present + ((values[at] as number) > 0 ? 1 : 0);
    if (present === 0) return;
    writer.number(key);
    writer.number(present);
    for (let at = start; at < start + width; at++) if ((values[at] as number) > 0) writer.number(values[at] as number);
  });
}

/** A row with no columns stands before and after the unseen rows. So two encoded tables can be joined end to end. */
const UNSEEN_MARK = Buffer.of(0, 0);

export function encodeSumTable(writer: ByteWriter, sumTable: SumTable): Buffer {
  writeRows(writer, sumTable);
  const seen = writer.take();
  if (!sumTable.unseen?.size) return seen;
  writeRows(writer, sumTable.unseen);
  const unseen = writer.take();
  return unseen.length > 0 ? Buffer.concat([seen, UNSEEN_MARK, unseen, UNSEEN_MARK]) : seen;
}

function addEncodedSumTable(into: SumTable, bytes: Buffer, handling: UnseenHandling): void {
  // This estimates the number of rows from the usual length of a row, and errs on the low side.
  into.expect(bytes.length / (5 + 2 * into.width));
  let target: SumTable | undefined = into;
  for (const reader = new ByteReader(bytes); !reader.done; ) {
    const key = reader.number();
    let present = reader.number();
    if (present > 0) target?.at(key);
    else if (target !== into) target = into;
    else if (handling !== "add") target = handling === "apart" ? into.openUnseen() : undefined;
    for (let column = 0; present > 0; present = Math.floor(present / 2), column++) {
      if (!(present & 1)) continue;
      const amount = reader.number();
      target?.add(column, amount);
    }
  }
}

export function addEncodedSumTables<P extends AggregatePart>(
  into: Aggregates<P>,
  parts: readonly P[],
  sumTables: Buffer[],
  handling: UnseenHandling = "apart",
): void {
  for (const [at, part] of parts.entries()) addEncodedSumTable(into[part], sumTables[at] as Buffer, handling);
}
