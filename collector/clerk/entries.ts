import { ByteReader, type ByteWriter } from "../../lib/spans/bytes";

/** What becomes of one operation's row. Entries are handed over as bytes, which is far quicker than cloning objects. */
export interface Entry {
  row: number;
  /** The account that the totals have now, and the one that they are to have. */
  before: Buffer | null;
  account: Buffer | null;
  /** Without one, the row goes. */
  dossier: Buffer | null;
  tiebreak: number;
  expiresAt: number | undefined;
}

export const removalOf = (row: number, before: Buffer | null): Entry => ({
  row,
  before,
  account: null,
  dossier: null,
  tiebreak: 0,
  expiresAt: undefined,
});

export function writeEntry(writer: ByteWriter, entry: Entry): void {
  writer.number(entry.row);
  writer.run(entry.before);
  writer.run(entry.account);
  writer.run(entry.dossier);
  writer.number(entry.tiebreak);
  writer.number(entry.expiresAt === undefined ? 0 : entry.expiresAt + 1);
}

export function entriesIn(bytes: Buffer): Entry[] {
  const entries: Entry[] = [];
  for (const reader = new ByteReader(bytes); !reader.done; ) {
    const [row, before, account, dossier] = [reader.number(), reader.run(), reader.run(), reader.run()];
    const [tiebreak, expiry] = [reader.number(), reader.number()];
    entries.push({ row, before, account, dossier, tiebreak, expiresAt: expiry ? expiry - 1 : undefined });
  }
  return entries;
}
