import type { Account } from "../../ledger/account";
import type { ByteWriter } from "../../spans/bytes";
import { readAccount, writeAccount } from "./account";
import { type Dossier, readDossier, writeDossier } from "./dossier";
import { mapRows, openRow, type RowReader, type Rows } from "./rows";

// An operation's row is its dossier, when it expires, and then its account unless its spans are only context.

export interface Stored {
  row: number;
  dossier: Dossier;
}

export interface Booked {
  /** When its outcome will change with no new span. */
  expiresAt: number | undefined;
  account: Account | undefined;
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

function readRest(reader: RowReader): Booked {
  const expiry = reader.number();
  return { expiresAt: expiry ? expiry - 1 : undefined, account: reader.isEmpty ? undefined : readAccount(reader) };
}

export function readBooked(reader: RowReader): Booked {
  const length = reader.number();
  reader.position += length;
  return readRest(reader);
}

export const dossiersIn = (rows: Rows): Stored[] => mapRows(rows, readStored);

/** Those that are counted. */
export const operationsIn = (rows: Rows): (Stored & { account: Account })[] =>
  mapRows(rows, (reader) => {
    const { row, dossier } = readStored(reader);
    const { account } = readRest(reader);
    return account ? { row, dossier, account } : [];
  }).flat();
