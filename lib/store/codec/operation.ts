import type { Account } from "../../ledger/account";
import type { ByteWriter } from "../../spans/bytes";
import { blankAccount, readAccount, writeAccount } from "./account";
import { type Dossier, readDossier, writeDossier } from "./dossier";
import { mapRows, openRow, type RowReader, type Rows } from "./rows";

// An operation's row is its dossier, when it expires, and then its account unless its spans are only context.

export interface Stored {
  row: number;
  dossier: Dossier;
}

export function writeOperation(
  writer: ByteWriter,
  row: number,
  dossier: Dossier,
  account: Account | undefined,
  expiresAt: number | undefined,
): void {
  const opened = openRow(writer, row);
  const inner = writer.open();
  writeDossier(writer, dossier);
  writer.close(inner);
  writer.number(expiresAt === undefined ? 0 : expiresAt + 1);
  if (account) writeAccount(writer, account);
  writer.close(opened);
}

function readStored(reader: RowReader): Stored {
  reader.number();
  return { row: reader.row, dossier: readDossier(reader) };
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

export const dossiersIn = (rows: Rows): Stored[] => mapRows(rows, readStored);

/** Those that are counted. */
export const operationsIn = (rows: Rows): (Stored & { account: Account; expiresAt: number | undefined })[] =>
  mapRows(rows, (reader) => {
    const { row, dossier } = readStored(reader);
    const expiresAt = expiryAt(reader);
    return reader.isEmpty ? [] : { row, dossier, expiresAt, account: readAccount(reader, blankAccount()) };
  }).flat();
