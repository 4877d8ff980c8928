import type { Account } from "../../ledger/measures/account";
import type { ByteWriter } from "../../spans/bytes";
import type { AccountedOperation, OperationRecord, StoredOperation } from "../stored";
import { blankAccount, readAccount, writeAccount } from "./account";
import { readOperationRecord, writeOperationRecord } from "./operation-record";
import { mapRows, openRow, type RowReader, type Rows } from "./rows";

// An operation's row holds its record, then its expiry, and then its account. An operation whose spans are only context
// has no account.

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

function readStoredOperation(reader: RowReader): StoredOperation {
  reader.number();
  return { row: reader.row, record: readOperationRecord(reader) };
}

function decodeExpiry(reader: RowReader): number | undefined {
  const expiry = reader.number();
  return expiry ? expiry - 1 : undefined;
}

/**
 * Skips the record of the operation that `reader` is at, and returns when the outcome will change if no span arrives.
 * The reader is then at the account, if there is one.
 */
export function readExpiry(reader: RowReader): number | undefined {
  const length = reader.number();
  reader.position += length;
  return decodeExpiry(reader);
}

/** Reads the account of an operation that is counted, by overwriting `account`. */
export function readCounted(reader: RowReader, account: Account): Account {
  readExpiry(reader);
  return readAccount(reader, account);
}

export const readOperationRecords = (rows: Rows): StoredOperation[] => mapRows(rows, readStoredOperation);

/** Leaves out the operations that are not counted. */
export const readCountedOperations = (rows: Rows): AccountedOperation[] =>
  mapRows(rows, (reader) => {
    const { row, record } = readStoredOperation(reader);
    const expiresAt = decodeExpiry(reader);
    return reader.isEmpty ? [] : { row, record, expiresAt, account: readAccount(reader, blankAccount()) };
  }).flat();
