import { type Account, DIMENSIONS } from "../../ledger/account";
import type { Posting, Readings } from "../../ledger/posting";
import type { ByteReader, ByteWriter } from "../../spans/bytes";

// Objects are read as literals, whose properties are evaluated in the order in which they are written here.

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

function readPosting(reader: ByteReader, origin: number): Posting {
  const posting: Posting = {
    layer: reader.number(),
    traits: reader.number(),
    receiver: reader.number(),
    outcome: reader.number(),
    flags: reader.number(),
    try: reader.number(),
    startedAt: origin + reader.number(),
    afterDeadline: reader.number(),
    cost: reader.number(),
    work: reader.number(),
    duration: reader.signed(),
    admission: reader.signed(),
    inDependency: reader.number(),
    executing: reader.number(),
    readings: reader.number() ? readReadings(reader) : undefined,
  };
  posting.admission += posting.duration;
  posting.duration += posting.work;
  posting.executing = posting.work - posting.inDependency - posting.executing;
  return posting;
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

export function readAccount(reader: ByteReader): Account {
  const startedAt = reader.number();
  const useful = reader.number();
  const account: Account = {
    dimensions: reader.numbers(DIMENSIONS.length),
    outcome: reader.number(),
    flags: reader.number(),
    startedAt,
    endedAt: startedAt + reader.number(),
    usefulAt: useful ? startedAt + useful - 1 : 0,
    weight: reader.number(),
    services: reader.numbers(),
    postings: new Array(reader.number()),
  };
  for (let at = 0; at < account.postings.length; at++) account.postings[at] = readPosting(reader, startedAt);
  return account;
}
