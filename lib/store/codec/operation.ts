import type { Account } from "../../ledger/measures/account";
import type { ByteWriter } from "../../spans/bytes";
import { blankAccount, readAccount, writeAccount } from "./account";
import { type OperationRecord, readOperationRecord, writeOperationRecord } from "./operation-record";
import { mapRows, openRow, type RowReader, type Rows } from "./rows";

// An operation's row is its dossier, when it expires, and then its account unless its spans are only context.

export interface StoredOperation {
  row: number;
  record: OperationRecord;
}

export function writeOperation(
  writer: ByteWriter,
  row: number,
  record: OperationRecord,
  account: Account | undefined,
  expiresAt: number | undefined,
): void {
  const opened = openRow(writer, row);
  const inner = writer.open();
  writeOperationRecord(writer, record);
  writer.close(inner);
  writer.number(expiresAt === undefined ? 0 : expiresAt + 1);
  if (account) writeAccount(writer, account);
  writer.close(opened);
}

function readStored(reader: RowReader): StoredOperation {
  reader.number();
  return { row: reader.row, record: readOperationRecord(reader) };
}

function expiryAt(reader: RowReader): number | undefined {
  const expiry = reader.number();
  return expiry ? expiry - 1 : undefined;
}

/** When the outcome of the operation that `reader` has come to will change with no new span. Its account follows, if it has one. */
export function readExpiry(reader: RowReader): number | undefined {
  const length = reader.number();
  reader.position += length;
  return expiryAt(reader);
}

/** Of an operation that is counted. It overwrites `account`. */
export function readCounted(reader: RowReader, account: Account): Account {
  readExpiry(reader);
  return readAccount(reader, account);
}

export const readOperationRecords = (rows: Rows): StoredOperation[] => mapRows(rows, readStored);

/** Those that are counted. */
export const readCountedOperations = (
  rows: Rows,
): (StoredOperation & { account: Account; expiresAt: number | undefined })[] =>
  mapRows(rows, (reader) => {
    const { row, record } = readStored(reader);
    const expiresAt = expiryAt(reader);
    return reader.isEmpty ? [] : { row, record, expiresAt, account: readAccount(reader, blankAccount()) };
  }).flat();
