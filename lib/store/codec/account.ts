import { type Account, DIMENSIONS } from "../../ledger/account";
import type { Posting, Readings } from "../../ledger/posting";
import type { ByteReader, ByteWriter } from "../../spans/bytes";

// Kept operations are stored in this encoding for good, so any change to it needs a migration.

function writePosting(writer: ByteWriter, posting: Posting, origin: number): void {
  const { readings, duration, work, inDependency } = posting;
  writer.number(posting.layer);
  writer.number(posting.traits);
  writer.number(posting.receiver);
  writer.number(posting.outcome);
  writer.number(posting.flags);
  writer.number(posting.try);
  writer.number(posting.startedAt - origin);
  writer.number(posting.afterDeadline);
  writer.number(posting.cost);
  // The rest mostly follow from one another, and a difference of zero takes one byte.
  writer.number(work);
  writer.signed(duration - work);
  writer.signed(posting.admission - (duration - work));
  writer.number(inDependency);
  writer.number(work - inDependency - posting.executing);
  writer.number(readings ? 1 : 0);
  if (readings) writeReadings(writer, readings);
}

function writeReadings(writer: ByteWriter, readings: Readings): void {
  writer.number(readings.backoff + 1);
  writer.number(readings.waiting + 1);
  writer.number(readings.bulkheadActive + 1);
  writer.number(readings.bulkheadLimit + 1);
  writer.number(readings.queueDepth + 1);
  writer.number(readings.queueLimit + 1);
  writer.number(readings.timeout + 1);
  writer.number(readings.sequel + 1);
}

// The properties of a literal are evaluated in the order in which they are written.
const readReadings = (reader: ByteReader): Readings => ({
  backoff: reader.number() - 1,
  waiting: reader.number() - 1,
  bulkheadActive: reader.number() - 1,
  bulkheadLimit: reader.number() - 1,
  queueDepth: reader.number() - 1,
  queueLimit: reader.number() - 1,
  timeout: reader.number() - 1,
  sequel: reader.number() - 1,
});

const blankPosting = (): Posting => ({
  layer: 0,
  traits: 0,
  receiver: 0,
  outcome: 0,
  flags: 0,
  try: 0,
  startedAt: 0,
  duration: 0,
  work: 0,
  afterDeadline: 0,
  cost: 0,
  admission: 0,
  executing: 0,
  inDependency: 0,
  readings: undefined,
});

function readPosting(reader: ByteReader, origin: number, posting: Posting): void {
  posting.layer = reader.number();
  posting.traits = reader.number();
  posting.receiver = reader.number();
  posting.outcome = reader.number();
  posting.flags = reader.number();
  posting.try = reader.number();
  posting.startedAt = origin + reader.number();
  posting.afterDeadline = reader.number();
  posting.cost = reader.number();
  posting.work = reader.number();
  const outside = reader.signed();
  posting.duration = posting.work + outside;
  posting.admission = outside + reader.signed();
  posting.inDependency = reader.number();
  posting.executing = posting.work - posting.inDependency - reader.number();
  posting.readings = reader.number() ? readReadings(reader) : undefined;
}

export function writeAccount(writer: ByteWriter, account: Account): void {
  const { startedAt } = account;
  writer.number(startedAt);
  writer.number(account.usefulAt ? account.usefulAt - startedAt + 1 : 0);
  for (const term of account.dimensions) writer.number(term);
  writer.number(account.outcome);
  writer.number(account.flags);
  writer.number(account.endedAt - startedAt);
  writer.number(account.weight);
  writer.number(account.services.length);
  for (const service of account.services) writer.number(service);
  writer.number(account.postings.length);
  for (const posting of account.postings) writePosting(writer, posting, startedAt);
}

export const blankAccount = (): Account => ({
  dimensions: [],
  outcome: 0,
  flags: 0,
  startedAt: 0,
  endedAt: 0,
  usefulAt: 0,
  weight: 0,
  services: [],
  postings: [],
});

function readTerms(reader: ByteReader, count: number, terms: number[]): void {
  for (let at = 0; at < count; at++) terms[at] = reader.number();
  if (terms.length > count) terms.length = count;
}

/** Overwrites `account`. Where many are read and none is kept, reading them all into one spares most of the cost. */
export function readAccount(reader: ByteReader, account: Account): Account {
  const startedAt = reader.number();
  const useful = reader.number();
  account.startedAt = startedAt;
  account.usefulAt = useful ? startedAt + useful - 1 : 0;
  readTerms(reader, DIMENSIONS.length, account.dimensions);
  account.outcome = reader.number();
  account.flags = reader.number();
  account.endedAt = startedAt + reader.number();
  account.weight = reader.number();
  readTerms(reader, reader.number(), account.services);
  const { postings } = account;
  const count = reader.number();
  for (let at = 0; at < count; at++) {
    if (at === postings.length) postings.push(blankPosting());
    readPosting(reader, startedAt, postings[at] as Posting);
  }
  if (postings.length > count) postings.length = count;
  return account;
}
