import { DIMENSIONS } from "../../ledger/dimensions";
import { type Account, OperationFlag } from "../../ledger/measures/account";
import type { AttemptRecord, Readings } from "../../ledger/measures/attempt-record";
import type { ByteReader, ByteWriter } from "../../spans/bytes";

// Kept operations are stored permanently in this encoding, so any change to the encoding needs a migration.

/**
 * Every account has these dimensions. The number of further ones is stored above the bits of the outcome, so an account
 * that was written before a dimension was added can still be read.
 */
const FIRST_DIMENSIONS = 5;
const OUTCOME_BITS = 4;

function writeAttemptRecord(writer: ByteWriter, attemptRecord: AttemptRecord, origin: number): void {
  const { readings, duration, work, inDependency } = attemptRecord;
  writer.number(attemptRecord.layer);
  writer.number(attemptRecord.traits);
  writer.number(attemptRecord.receiver);
  writer.number(attemptRecord.outcome);
  writer.number(attemptRecord.flags);
  writer.number(attemptRecord.try);
  writer.number(attemptRecord.startedAt - origin);
  writer.number(attemptRecord.afterDeadline);
  writer.number(attemptRecord.cost);
  // The remaining values mostly follow from one another, so differences are stored. A difference of zero takes one
  // byte.
  writer.number(work);
  writer.signed(duration - work);
  writer.signed(attemptRecord.admission - (duration - work));
  writer.number(inDependency);
  writer.number(work - inDependency - attemptRecord.executing);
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
  writer.number(readings.followUp + 1);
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
  followUp: reader.number() - 1,
});

const blankAttemptRecord = (): AttemptRecord => ({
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

function readAttemptRecord(reader: ByteReader, origin: number, attemptRecord: AttemptRecord): void {
  attemptRecord.layer = reader.number();
  attemptRecord.traits = reader.number();
  attemptRecord.receiver = reader.number();
  attemptRecord.outcome = reader.number();
  attemptRecord.flags = reader.number();
  attemptRecord.try = reader.number();
  attemptRecord.startedAt = origin + reader.number();
  attemptRecord.afterDeadline = reader.number();
  attemptRecord.cost = reader.number();
  attemptRecord.work = reader.number();
  const outside = reader.signed();
  attemptRecord.duration = attemptRecord.work + outside;
  attemptRecord.admission = outside + reader.signed();
  attemptRecord.inDependency = reader.number();
  attemptRecord.executing = attemptRecord.work - attemptRecord.inDependency - reader.number();
  attemptRecord.readings = reader.number() ? readReadings(reader) : undefined;
}

export function writeAccount(writer: ByteWriter, account: Account): void {
  const { startedAt } = account;
  writer.number(startedAt);
  writer.number(account.usefulAt ? account.usefulAt - startedAt + 1 : 0);
  const { dimensions } = account;
  for (let at = 0; at < FIRST_DIMENSIONS; at++) writer.number(dimensions[at] as number);
  writer.number(((dimensions.length - FIRST_DIMENSIONS) << OUTCOME_BITS) | account.outcome);
  for (let at = FIRST_DIMENSIONS; at < dimensions.length; at++) writer.number(dimensions[at] as number);
  writer.number(account.flags);
  if (account.flags & OperationFlag.background) writer.number(account.sourceKey);
  writer.number(account.endedAt - startedAt);
  writer.number(account.weight);
  writer.number(account.services.length);
  for (const service of account.services) writer.number(service);
  writer.number(account.attemptRecords.length);
  for (const attemptRecord of account.attemptRecords) writeAttemptRecord(writer, attemptRecord, startedAt);
}

export const blankAccount = (): Account => ({
  dimensions: [],
  outcome: 0,
  flags: 0,
  sourceKey: 0,
  startedAt: 0,
  endedAt: 0,
  usefulAt: 0,
  weight: 0,
  services: [],
  attemptRecords: [],
});

function readStringIds(reader: ByteReader, count: number, stringIds: number[]): void {
  for (let at = 0; at < count; at++) stringIds[at] = reader.number();
  if (stringIds.length > count) stringIds.length = count;
}

/**
 * Overwrites `account`. A caller that reads many accounts and keeps none saves most of the cost by reusing one object.
 */
export function readAccount(reader: ByteReader, account: Account): Account {
  const startedAt = reader.number();
  const useful = reader.number();
  account.startedAt = startedAt;
  account.usefulAt = useful ? startedAt + useful - 1 : 0;
  const { dimensions } = account;
  for (let at = 0; at < FIRST_DIMENSIONS; at++) dimensions[at] = reader.number();
  const bits = reader.number();
  const stored = FIRST_DIMENSIONS + (bits >> OUTCOME_BITS);
  for (let at = FIRST_DIMENSIONS; at < DIMENSIONS.length; at++) dimensions[at] = at < stored ? reader.number() : 0;
  account.outcome = bits & ((1 << OUTCOME_BITS) - 1);
  account.flags = reader.number();
  account.sourceKey = account.flags & OperationFlag.background ? reader.number() : 0;
  account.endedAt = startedAt + reader.number();
  account.weight = reader.number();
  readStringIds(reader, reader.number(), account.services);
  const { attemptRecords } = account;
  const count = reader.number();
  for (let at = 0; at < count; at++) {
    if (at === attemptRecords.length) attemptRecords.push(blankAttemptRecord());
    readAttemptRecord(reader, startedAt, attemptRecords[at] as AttemptRecord);
  }
  if (attemptRecords.length > count) attemptRecords.length = count;
  return account;
}
