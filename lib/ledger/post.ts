import { type Account, DIMENSIONS, OperationFlag, sequelOf, sumsOf } from "./account";
import { COARSE, FINE } from "./histogram";
import { ATTEMPT_OUTCOMES, OPERATION_OUTCOMES } from "./outcomes";
import { type Posting, PostingFlag } from "./posting";
import type { Sheet } from "./sheet";
import { BINS, FLOW, LAST_TRY, MEMBER, PLACES, pairKey, SERVICE, SPREAD, type Tally, TOTALS, TRAITS } from "./tally";

const SUCCEEDED = ATTEMPT_OUTCOMES.indexOf("succeeded");
const ABANDONED = ATTEMPT_OUTCOMES.indexOf("abandoned");
const UNSERVED = OPERATION_OUTCOMES.map((outcome) => ["rejected", "expired", "late", "pending"].includes(outcome));
const FAULTS = (["nestedRetries", "outlasting", "hopelessRetries", "retriesWhileOpen", "slow", "ranOn"] as const).map(
  (name) => [PostingFlag[name], TOTALS[name]] as const,
);

function postOperation(row: Sheet, { outcome, flags, weight }: Account, sign: number): void {
  if (weight) {
    row.add(TOTALS.sampled, sign);
    row.add(TOTALS.unseenDemand, sign * (weight - 1000));
    if (flags & OperationFlag.severalTraces) row.add(TOTALS.unweighable, sign);
  }
  row.add(TOTALS.outcomes + outcome, sign);
  if (flags & OperationFlag.exhausted) row.add(TOTALS.exhausted, sign);
  if (flags & OperationFlag.inferred) row.add(TOTALS.inferred, sign);
  if (flags & OperationFlag.degraded) row.add(TOTALS.degraded, sign);
  if (flags & OperationFlag.conflict) row.add(TOTALS.conflicts, sign);
  if (flags & OperationFlag.missingParent) row.add(TOTALS.missingParents, sign);
}

function postAttempt(row: Sheet, { weight }: Account, posting: Posting, opensStep: number, sign: number): void {
  const { flags, work } = posting;
  row.add(TOTALS.attemptOutcomes + posting.outcome, sign);
  row.add(TOTALS.work, sign * work);
  row.add(TOTALS.afterDeadline, sign * posting.afterDeadline);
  row.add(TOTALS.cost, sign * posting.cost);
  if (weight) row.add(TOTALS.unseenAttempts, sign * (weight - 1000));
  if (flags & PostingFlag.oneSided) row.add(TOTALS.oneSided, sign);
  if (flags & PostingFlag.skewed) row.add(TOTALS.skewed, sign);
  if (posting.try > 1) {
    row.add(TOTALS.retries, sign);
    row.add(TOTALS.backoff, sign * (posting.readings?.backoff ?? 0));
  }
  if (flags >= PostingFlag.nestedRetries) for (const [flag, column] of FAULTS) if (flags & flag) row.add(column, sign);
  if (flags & opensStep) row.add(TOTALS.steps, sign);
  if (flags & PostingFlag.priced) row.add(TOTALS.priced, sign);
  if (flags & PostingFlag.wasted) row.add(TOTALS.waste, sign * work);
  if (flags & PostingFlag.timedOut) row.add(TOTALS.timeouts, sign);
  if (flags & PostingFlag.duplicateEffect) row.add(TOTALS.duplicateEffects, sign);
  if (flags & PostingFlag.possibleDuplicate) row.add(TOTALS.possibleDuplicates, sign);
}

function postPlaces(row: Sheet, { admission, executing, inDependency, readings, flags }: Posting, sign: number): void {
  row.add(PLACES.admission, sign * admission);
  row.add(PLACES.executing, sign * executing);
  row.add(PLACES.inDependency, sign * inDependency);
  if (flags & PostingFlag.delivery) row.add(PLACES.deliveries, sign);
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

function postSpreads(spreads: Sheet, account: Account, posting: Posting, sign: number): void {
  const { readings } = posting;
  const first = posting.layer * SPREAD.width;
  const tryIndex = Math.min(posting.try, LAST_TRY) - 1;
  spreads.at(first + SPREAD.tried + tryIndex).add(0, sign);
  spreads.at(first + SPREAD.latency + COARSE.binOf(posting.duration)).add(0, sign);
  if (posting.outcome === SUCCEEDED) spreads.at(first + SPREAD.succeeded + tryIndex).add(0, sign);
  if (posting.outcome === SUCCEEDED || posting.outcome === ABANDONED)
    spreads.at(first + SPREAD.served + COARSE.binOf(posting.work)).add(0, sign);
  if (posting.flags & PostingFlag.timedOut)
    spreads.at(first + SPREAD.timedOut + COARSE.binOf(posting.duration)).add(0, sign);
  if (account.usefulAt && posting.flags & PostingFlag.opensLayer) {
    spreads.at(first + SPREAD.useful + COARSE.binOf(account.usefulAt - account.startedAt)).add(0, sign);
  }
  if (!readings) return;
  if (readings.waiting >= 0) spreads.at(first + SPREAD.waiting + COARSE.binOf(readings.waiting)).add(0, sign);
  if (readings.backoff >= 0)
    spreads.at(first + SPREAD.backoff + (tryIndex - 1) * BINS + COARSE.binOf(readings.backoff)).add(0, sign);
}

function postMembers(members: Sheet, account: Account, sign: number): void {
  const { steps, work, waste, cost } = sumsOf(account);
  for (let index = 0; index < DIMENSIONS.length; index++) {
    const term = account.dimensions[index] as number;
    if (term === 0) continue;
    const row = members.at(pairKey(index, term));
    row.add(MEMBER.demand, sign);
    if (account.usefulAt) row.add(MEMBER.useful, sign);
    if (UNSERVED[account.outcome]) row.add(MEMBER.unserved, sign);
    row.add(MEMBER.attempts, sign * account.postings.length);
    row.add(MEMBER.steps, sign * steps);
    row.add(MEMBER.work, sign * work);
    if (waste) row.add(MEMBER.waste, sign * waste);
    if (cost) row.add(MEMBER.cost, sign * cost);
  }
}

function postServices(sheet: Sheet, { services, flags }: Account, sign: number): void {
  for (const service of services) {
    const row = sheet.at(service);
    row.add(SERVICE.operations, sign);
    if (flags & OperationFlag.inferred) row.add(SERVICE.inferred, sign);
    if (flags & OperationFlag.deadline) row.add(SERVICE.withDeadline, sign);
  }
}

function postCohort(tally: Tally<never>, account: Account, sign: number): void {
  const { times, layers, places, traits, members, spreads } = tally;
  const totals = tally.totals?.at(0);
  if (totals) postOperation(totals, account, sign);
  if (times && account.usefulAt) times.at(FINE.binOf(account.usefulAt - account.startedAt)).add(0, sign);
  if (tally.services) postServices(tally.services, account, sign);
  if (members) postMembers(members, account, sign);
  for (const posting of account.postings) {
    const { layer } = posting;
    if (totals) postAttempt(totals, account, posting, PostingFlag.opensStep, sign);
    if (layers) {
      const row = layers.at(layer);
      if (posting.flags & PostingFlag.opensLayer) postOperation(row, account, sign);
      postAttempt(row, account, posting, PostingFlag.opensStepInLayer, sign);
    }
    if (places) postPlaces(places.at(layer), posting, sign);
    if (spreads) postSpreads(spreads, account, posting, sign);
    if (traits) traits.at(pairKey(layer, posting.traits)).add(TRAITS.calling, sign);
    if (traits && posting.receiver) traits.at(pairKey(layer, posting.receiver)).add(TRAITS.receiving, sign);
  }
}

/** Adds an account (`sign` 1) or takes it out (-1). `tallyAt` says which tally, if any, a moment belongs to. */
export function post(account: Account, sign: 1 | -1, tallyAt: (time: number) => Tally<never> | undefined): void {
  const started = tallyAt(account.startedAt);
  const completed = account.usefulAt ? tallyAt(account.usefulAt) : undefined;
  if (started) postCohort(started, account, sign);
  if (started?.flow) started.flow.at(0).add(FLOW.demand, sign);
  if (completed?.flow) completed.flow.at(0).add(FLOW.useful, sign);

  for (const posting of account.postings) {
    const { layer, outcome, flags, startedAt } = posting;
    const tried = tallyAt(startedAt);
    if (tried?.flow) tried.flow.at(0).add(FLOW.attemptOutcomes + outcome, sign);
    if (tried?.layerFlow) tried.layerFlow.at(layer).add(FLOW.attemptOutcomes + outcome, sign);
    if (flags & PostingFlag.enqueued) tried?.layerFlow?.at(layer).add(FLOW.enqueued, sign);
    const sequel = flags & (PostingFlag.enqueued | PostingFlag.ranOn) ? sequelOf(posting) : undefined;
    if (sequel)
      tallyAt(sequel)
        ?.layerFlow?.at(layer)
        .add(flags & PostingFlag.ranOn ? FLOW.finishedLate : FLOW.dequeued, sign);
    if (!(flags & PostingFlag.opensLayer)) continue;
    if (started?.layerFlow) started.layerFlow.at(layer).add(FLOW.demand, sign);
    if (completed?.layerFlow) completed.layerFlow.at(layer).add(FLOW.useful, sign);
  }
}
