import type { Account, Posting } from "../../ledger/account";
import { ByteReader, type ByteWriter } from "./bytes";

// Objects are read as literals, whose properties are evaluated in the order in which they are written here.

function writePosting(writer: ByteWriter, posting: Posting, origin: number): void {
  writer.number(posting.layer);
  writer.number(posting.receiver);
  writer.number(posting.outcome);
  writer.number(posting.flags);
  writer.number(posting.startedAt - origin);
  writer.number(posting.work);
  writer.number(posting.afterDeadline);
  writer.number(posting.cost);
}

const readPosting = (reader: ByteReader, origin: number): Posting => ({
  layer: reader.number(),
  receiver: reader.number(),
  outcome: reader.number(),
  flags: reader.number(),
  startedAt: origin + reader.number(),
  work: reader.number(),
  afterDeadline: reader.number(),
  cost: reader.number(),
});

export function encodeAccount(writer: ByteWriter, account: Account): Buffer {
  const { startedAt } = account;
  writer.number(startedAt);
  writer.number(account.usefulAt ? account.usefulAt - startedAt + 1 : 0);
  for (const term of account.dimensions) writer.number(term);
  writer.number(account.outcome);
  writer.number(account.flags);
  writer.number(account.endedAt - startedAt);
  writer.number(account.steps);
  writer.number(account.duplicateEffects);
  writer.number(account.possibleDuplicates);
  writer.number(account.postings.length);
  for (const posting of account.postings) writePosting(writer, posting, startedAt);
  return writer.take();
}

function readAccount(reader: ByteReader): Account {
  const startedAt = reader.number();
  const useful = reader.number();
  return {
    dimensions: [reader.number(), reader.number(), reader.number(), reader.number()],
    outcome: reader.number(),
    flags: reader.number(),
    startedAt,
    endedAt: startedAt + reader.number(),
    usefulAt: useful ? startedAt + useful - 1 : 0,
    steps: reader.number(),
    duplicateEffects: reader.number(),
    possibleDuplicates: reader.number(),
    postings: reader.list(() => readPosting(reader, startedAt)),
  };
}

export const decodeAccount = (bytes: Buffer): Account => readAccount(new ByteReader(bytes));

/** Accounts end by themselves, so many can be read from one run of bytes. */
export function forEachAccount(bytes: Buffer, visit: (account: Account) => void): void {
  for (const reader = new ByteReader(bytes); !reader.done; ) visit(readAccount(reader));
}
