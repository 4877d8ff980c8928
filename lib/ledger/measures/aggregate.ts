// Adds accounts to aggregates, and takes them out again. `sign` says how often to add, and is negative to take out.

import { DIMENSIONS } from "../dimensions";
import { ATTEMPT_OUTCOMES, isAdmitted, OPERATION_OUTCOMES } from "../facts/outcomes";
import { type Account, followUpTime, OperationFlag, sumAccount } from "./account";
import {
  type Aggregates,
  BACKGROUND,
  BINS,
  FLOW,
  LAST_TRY,
  MEMBER,
  openUnseen,
  PLACES,
  pairKey,
  SERVICE,
  SPREAD,
  TOTALS,
  TRAITS,
  type UnseenHandling,
} from "./aggregates";
import { AttemptFlag, type AttemptRecord } from "./attempt-record";
import { COARSE, FINE, toLogTime } from "./histogram";
import type { SumTable } from "./sum-table";

const SUCCEEDED = ATTEMPT_OUTCOMES.indexOf("succeeded");
const ABANDONED = ATTEMPT_OUTCOMES.indexOf("abandoned");
const UNSERVED = OPERATION_OUTCOMES.map((outcome) => ["rejected", "expired", "late", "pending"].includes(outcome));
const UNJUDGED = OPERATION_OUTCOMES.map((outcome) => outcome === "pending" || outcome === "superseded");
const ADMITTED = ATTEMPT_OUTCOMES.map(isAdmitted);
const NAME = DIMENSIONS.indexOf("name");
const FAULTS = (["nestedRetries", "outlasting", "hopelessRetries", "retriesWhileOpen", "slow", "ranOn"] as const).map(
  (name) => [AttemptFlag[name], TOTALS[name]] as const,
);

function aggregateOperation(row: SumTable, { outcome, flags, weight }: Account, sign: number): void {
  if (flags & OperationFlag.unseen) {
    row.add(TOTALS.unseen, sign);
    row.add(TOTALS.variance, sign * (Math.abs(sign) + 1));
  } else if (weight) {
    row.add(TOTALS.sampled, sign);
    row.add(TOTALS.unseenDemand, sign * (weight - 1000));
    if (flags & OperationFlag.severalTraces) row.add(TOTALS.unweighable, sign);
  }
  row.add(TOTALS.outcomes + outcome, sign);
  if (flags & OperationFlag.exhausted) row.add(TOTALS.exhausted, sign);
  if (flags & OperationFlag.inferred) row.add(TOTALS.inferred, sign);
  if (flags & OperationFlag.degraded) row.add(TOTALS.degraded, sign);
  if (flags & OperationFlag.clientError) row.add(TOTALS.clientErrors, sign);
  if (flags & OperationFlag.unconfirmed) row.add(TOTALS.unconfirmed, sign);
  if (flags & OperationFlag.hungUp) row.add(TOTALS.hangUps, sign);
  if (flags & OperationFlag.conflict) row.add(TOTALS.conflicts, sign);
  if (flags & OperationFlag.missingParent) row.add(TOTALS.missingParents, sign);
}

function aggregateAttempt(
  row: SumTable,
  { weight }: Account,
  attemptRecord: AttemptRecord,
  opensStep: number,
  sign: number,
): void {
  const { flags, work } = attemptRecord;
  row.add(TOTALS.attemptOutcomes + attemptRecord.outcome, sign);
  row.add(TOTALS.work, sign * work);
  row.add(TOTALS.afterDeadline, sign * attemptRecord.afterDeadline);
  row.add(TOTALS.cost, sign * attemptRecord.cost);
  if (weight) row.add(TOTALS.unseenAttempts, sign * (weight - 1000));
  if (flags & AttemptFlag.oneSided) row.add(TOTALS.oneSided, sign);
  if (flags & AttemptFlag.skewed) row.add(TOTALS.skewed, sign);
  if (attemptRecord.try > 1) {
    row.add(TOTALS.retries, sign);
    row.add(TOTALS.backoff, sign * (attemptRecord.readings?.backoff ?? 0));
  }
  if (flags >= AttemptFlag.nestedRetries) for (const [flag, column] of FAULTS) if (flags & flag) row.add(column, sign);
  if (flags & opensStep) row.add(TOTALS.steps, sign);
  if (flags & AttemptFlag.priced) row.add(TOTALS.priced, sign);
  if (flags & AttemptFlag.wasted) row.add(TOTALS.waste, sign * work);
  if (flags & AttemptFlag.timedOut) row.add(TOTALS.timeouts, sign);
  if (flags & AttemptFlag.duplicateEffect) row.add(TOTALS.duplicateEffects, sign);
  if (flags & AttemptFlag.possibleDuplicate) row.add(TOTALS.possibleDuplicates, sign);
}

/** Adds to the column of logarithms, and to the column of squares that follows it. */
function addLogTime(row: SumTable, column: number, micros: number, sign: number): void {
  const logTime = toLogTime(micros);
  row.add(column, sign * logTime);
  row.add(column + 1, sign * logTime * logTime);
}

function aggregateTimeBreakdown(
  row: SumTable,
  { admission, executing, inDependency, readings, flags, outcome }: AttemptRecord,
  sign: number,
): void {
  row.add(PLACES.admission, sign * admission);
  row.add(PLACES.executing, sign * executing);
  row.add(PLACES.inDependency, sign * inDependency);
  if (flags & AttemptFlag.delivery) row.add(PLACES.deliveries, sign);
  if (flags & AttemptFlag.ownFault) row.add(PLACES.ownFaults, sign);
  if (ADMITTED[outcome]) {
    row.add(PLACES.timed, sign);
    if (executing >= 250_000) row.add(PLACES.over250Ms, sign);
    if (executing >= 1_000_000) row.add(PLACES.over1000Ms, sign);
    addLogTime(row, PLACES.executingLogs, executing, sign);
    if (admission > 0) addLogTime(row, PLACES.admissionLogs, admission, sign);
  }
  if (!readings) return;
  if (readings.waiting >= 0) row.add(PLACES.waiting, sign * readings.waiting);
  if (readings.bulkheadActive >= 0 && readings.bulkheadLimit > 0) {
    row.add(PLACES.bulkheadActive, sign * readings.bulkheadActive);
    row.add(PLACES.bulkheadReports, sign);
    row.add(PLACES.bulkheadLimit, sign * readings.bulkheadLimit);
  }
  if (readings.queueDepth >= 0) {
    row.add(PLACES.queueDepth, sign * readings.queueDepth);
    row.add(PLACES.queueReports, sign);
    row.add(PLACES.queueLimit, sign * Math.max(0, readings.queueLimit));
  }
}

function aggregateHistograms(spreads: SumTable, account: Account, attemptRecord: AttemptRecord, sign: number): void {
  const { readings } = attemptRecord;
  const firstKey = attemptRecord.layer * SPREAD.width;
  const tryIndex = Math.min(attemptRecord.try, LAST_TRY) - 1;
  spreads.at(firstKey + SPREAD.tried + tryIndex).add(0, sign);
  spreads.at(firstKey + SPREAD.latency + COARSE.findBin(attemptRecord.duration)).add(0, sign);
  if (attemptRecord.outcome === SUCCEEDED) spreads.at(firstKey + SPREAD.succeeded + tryIndex).add(0, sign);
  if (attemptRecord.outcome === SUCCEEDED || attemptRecord.outcome === ABANDONED)
    spreads.at(firstKey + SPREAD.served + COARSE.findBin(attemptRecord.work)).add(0, sign);
  if (attemptRecord.flags & AttemptFlag.timedOut)
    spreads.at(firstKey + SPREAD.timedOut + COARSE.findBin(attemptRecord.duration)).add(0, sign);
  if (account.usefulAt && attemptRecord.flags & AttemptFlag.opensLayer) {
    spreads.at(firstKey + SPREAD.useful + COARSE.findBin(account.usefulAt - account.startedAt)).add(0, sign);
  }
  if (!readings) return;
  if (readings.waiting >= 0) spreads.at(firstKey + SPREAD.waiting + COARSE.findBin(readings.waiting)).add(0, sign);
  if (readings.backoff >= 0)
    spreads.at(firstKey + SPREAD.backoff + (tryIndex - 1) * BINS + COARSE.findBin(readings.backoff)).add(0, sign);
}

function aggregateDimensions(members: SumTable, account: Account, sign: number): void {
  const { steps, work, waste, cost } = sumAccount(account);
  for (let index = 0; index < DIMENSIONS.length; index++) {
    const stringId = account.dimensions[index] as number;
    if (stringId === 0) continue;
    const row = members.at(pairKey(index, stringId));
    row.add(MEMBER.demand, sign);
    if (account.usefulAt) row.add(MEMBER.useful, sign);
    if (UNSERVED[account.outcome]) row.add(MEMBER.unserved, sign);
    row.add(MEMBER.attempts, sign * account.attemptRecords.length);
    row.add(MEMBER.steps, sign * steps);
    row.add(MEMBER.work, sign * work);
    if (waste) row.add(MEMBER.waste, sign * waste);
    if (cost) row.add(MEMBER.cost, sign * cost);
    if (account.flags & OperationFlag.clientError) row.add(MEMBER.clientErrors, sign);
    if (index !== NAME) continue;
    if (UNJUDGED[account.outcome]) row.add(MEMBER.unjudged, sign);
    if (!account.usefulAt) continue;
    row.add(MEMBER.timed, sign);
    row.add(MEMBER.usefulTime, sign * (account.usefulAt - account.startedAt));
    addLogTime(row, MEMBER.usefulLogs, account.usefulAt - account.startedAt, sign);
  }
}

function aggregateBackground(members: SumTable, account: Account, sign: number): void {
  const row = members.at(account.sourceKey);
  row.add(BACKGROUND.runs, sign);
  if (!account.usefulAt) row.add(BACKGROUND.failures, sign);
  row.add(BACKGROUND.attempts, sign * account.attemptRecords.length);
  for (const { work } of account.attemptRecords) row.add(BACKGROUND.work, sign * work);
}

function aggregateServices(sumTable: SumTable, { services, flags }: Account, sign: number): void {
  for (const service of services) {
    const row = sumTable.at(service);
    row.add(SERVICE.operations, sign);
    if (flags & OperationFlag.inferred) row.add(SERVICE.inferred, sign);
    if (flags & OperationFlag.deadline) row.add(SERVICE.withDeadline, sign);
  }
}

function aggregateFlow(row: SumTable, outcome: number, opensStep: number, sign: number): void {
  row.add(FLOW.attemptOutcomes + outcome, sign);
  row.add(opensStep ? FLOW.steps : FLOW.extraAttempts, sign);
}

/** Adds to the parts that count an operation, with all its attempts, at the time when the operation started. */
function aggregateByStart(aggregates: Aggregates<never>, account: Account, sign: number): void {
  const { times, layers, places, traits, members, spreads } = aggregates;
  const totals = aggregates.totals?.at(0);
  if (totals) aggregateOperation(totals, account, sign);
  if (times && account.usefulAt) times.at(FINE.findBin(account.usefulAt - account.startedAt)).add(0, sign);
  if (aggregates.services) aggregateServices(aggregates.services, account, sign);
  if (members) aggregateDimensions(members, account, sign);
  for (const attemptRecord of account.attemptRecords) {
    const { layer } = attemptRecord;
    if (totals) aggregateAttempt(totals, account, attemptRecord, AttemptFlag.opensStep, sign);
    if (layers) {
      const row = layers.at(layer);
      if (attemptRecord.flags & AttemptFlag.opensLayer) aggregateOperation(row, account, sign);
      aggregateAttempt(row, account, attemptRecord, AttemptFlag.opensStepInLayer, sign);
    }
    if (places) aggregateTimeBreakdown(places.at(layer), attemptRecord, sign);
    if (spreads) aggregateHistograms(spreads, account, attemptRecord, sign);
    if (traits) traits.at(pairKey(layer, attemptRecord.traits)).add(TRAITS.calling, sign);
    if (traits && attemptRecord.receiver) traits.at(pairKey(layer, attemptRecord.receiver)).add(TRAITS.receiving, sign);
  }
}

/** Returns the aggregates that a moment belongs to, if any. */
type AggregatesAt = (time: number) => Aggregates<never> | undefined;

function aggregateEvents(account: Account, sign: number, aggregatesAt: AggregatesAt): void {
  const started = aggregatesAt(account.startedAt);
  if (account.flags & OperationFlag.background) {
    if (started?.members) aggregateBackground(started.members, account, sign);
    return;
  }
  const completed = account.usefulAt ? aggregatesAt(account.usefulAt) : undefined;
  if (started) aggregateByStart(started, account, sign);
  if (started?.flow) started.flow.at(0).add(FLOW.demand, sign);
  if (completed?.flow) completed.flow.at(0).add(FLOW.useful, sign);

  for (const attemptRecord of account.attemptRecords) {
    const { layer, outcome, flags, startedAt } = attemptRecord;
    const atAttempt = aggregatesAt(startedAt);
    if (atAttempt?.flow) aggregateFlow(atAttempt.flow.at(0), outcome, flags & AttemptFlag.opensStep, sign);
    if (atAttempt?.layerFlow)
      aggregateFlow(atAttempt.layerFlow.at(layer), outcome, flags & AttemptFlag.opensStepInLayer, sign);
    if (flags & AttemptFlag.enqueued) atAttempt?.layerFlow?.at(layer).add(FLOW.enqueued, sign);
    const followedUpAt = flags & (AttemptFlag.enqueued | AttemptFlag.ranOn) ? followUpTime(attemptRecord) : undefined;
    if (followedUpAt)
      aggregatesAt(followedUpAt)
        ?.layerFlow?.at(layer)
        .add(flags & AttemptFlag.ranOn ? FLOW.finishedLate : FLOW.dequeued, sign);
    if (!(flags & AttemptFlag.opensLayer)) continue;
    if (started?.layerFlow) started.layerFlow.at(layer).add(FLOW.demand, sign);
    if (completed?.layerFlow) completed.layerFlow.at(layer).add(FLOW.useful, sign);
  }
}

function aggregateUnseen(account: Account, sign: 1 | -1, aggregatesAt: AggregatesAt, handling: UnseenHandling): void {
  const unseen = { ...account, weight: 0, flags: account.flags | OperationFlag.unseen };
  aggregateEvents(unseen, sign * (account.weight / 1000 - 1), (time) => {
    const aggregates = aggregatesAt(time);
    return aggregates && handling === "apart" ? openUnseen(aggregates) : aggregates;
  });
}

/** Adds an account or takes it out. A sampled account is repeated for each dropped operation that it stands for. */
export function aggregate(
  account: Account,
  sign: 1 | -1,
  aggregatesAt: AggregatesAt,
  handling: UnseenHandling = "apart",
): void {
  aggregateEvents(account, sign, aggregatesAt);
  if (account.weight > 1000 && handling !== "leaveOut") aggregateUnseen(account, sign, aggregatesAt, handling);
}
