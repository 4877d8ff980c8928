import { type Account, DIMENSIONS, OperationFlag, sumsOf } from "./account";
import { COARSE, FINE } from "./histogram";
import { ATTEMPT_OUTCOMES } from "./outcomes";
import { type Posting, PostingFlag } from "./posting";
import { add, type Sheet } from "./sheet";
import { BINS, FLOW, LAST_TRY, MEMBER, PLACES, pairKey, SERVICE, SPREAD, type Tally, TOTALS, TRAITS } from "./tally";

const SUCCEEDED = ATTEMPT_OUTCOMES.indexOf("succeeded");

function postOperation(row: number[], { outcome, flags, weight }: Account, sign: number): void {
  if (weight) {
    add(row, TOTALS.sampled, sign);
    add(row, TOTALS.unseenDemand, sign * (weight - 1000));
    if (flags & OperationFlag.severalTraces) add(row, TOTALS.unweighable, sign);
  }
  add(row, TOTALS.outcomes + outcome, sign);
  if (flags & OperationFlag.inferred) add(row, TOTALS.inferred, sign);
  if (flags & OperationFlag.degraded) add(row, TOTALS.degraded, sign);
  if (flags & OperationFlag.conflict) add(row, TOTALS.conflicts, sign);
  if (flags & OperationFlag.missingParent) add(row, TOTALS.missingParents, sign);
}

function postAttempt(row: number[], { weight }: Account, posting: Posting, opensStep: number, sign: number): void {
  const { flags, work } = posting;
  add(row, TOTALS.attemptOutcomes + posting.outcome, sign);
  add(row, TOTALS.work, sign * work);
  add(row, TOTALS.afterDeadline, sign * posting.afterDeadline);
  add(row, TOTALS.cost, sign * posting.cost);
  if (weight) add(row, TOTALS.unseenAttempts, sign * (weight - 1000));
  if (flags & PostingFlag.oneSided) add(row, TOTALS.oneSided, sign);
  if (flags & PostingFlag.skewed) add(row, TOTALS.skewed, sign);
  if (posting.try > 1) add(row, TOTALS.retries, sign);
  if (flags & opensStep) add(row, TOTALS.steps, sign);
  if (flags & PostingFlag.priced) add(row, TOTALS.priced, sign);
  if (flags & PostingFlag.wasted) add(row, TOTALS.waste, sign * work);
  if (flags & PostingFlag.timedOut) add(row, TOTALS.timeouts, sign);
  if (flags & PostingFlag.duplicateEffect) add(row, TOTALS.duplicateEffects, sign);
  if (flags & PostingFlag.possibleDuplicate) add(row, TOTALS.possibleDuplicates, sign);
}

function postPlaces(row: number[], { admission, executing, inDependency, readings }: Posting, sign: number): void {
  add(row, PLACES.admission, sign * admission);
  add(row, PLACES.executing, sign * executing);
  add(row, PLACES.inDependency, sign * inDependency);
  if (!readings) return;
  if (readings.waiting >= 0) add(row, PLACES.waiting, sign * readings.waiting);
  if (readings.bulkheadActive >= 0 && readings.bulkheadLimit > 0) {
    add(row, PLACES.bulkheadActive, sign * readings.bulkheadActive);
    add(row, PLACES.bulkheadLimit, sign * readings.bulkheadLimit);
  }
  if (readings.queueDepth >= 0) {
    add(row, PLACES.queueDepth, sign * readings.queueDepth);
    add(row, PLACES.queueReports, sign);
  }
}

function postSpreads(spreads: Sheet, account: Account, posting: Posting, sign: number): void {
  const { readings } = posting;
  const first = posting.layer * SPREAD.width;
  const tryIndex = Math.min(posting.try, LAST_TRY) - 1;
  add(spreads.row(first + SPREAD.tried + tryIndex), 0, sign);
  add(spreads.row(first + SPREAD.latency + COARSE.binOf(posting.duration)), 0, sign);
  if (posting.outcome === SUCCEEDED) add(spreads.row(first + SPREAD.succeeded + tryIndex), 0, sign);
  if (account.usefulAt && posting.flags & PostingFlag.opensLayer) {
    add(spreads.row(first + SPREAD.useful + COARSE.binOf(account.usefulAt - account.startedAt)), 0, sign);
  }
  if (!readings) return;
  if (readings.waiting >= 0) add(spreads.row(first + SPREAD.waiting + COARSE.binOf(readings.waiting)), 0, sign);
  if (readings.backoff >= 0)
    add(spreads.row(first + SPREAD.backoff + (tryIndex - 1) * BINS + COARSE.binOf(readings.backoff)), 0, sign);
}

function postMembers(members: Sheet, account: Account, sign: number): void {
  const { steps, work, waste, cost } = sumsOf(account);
  for (let index = 0; index < DIMENSIONS.length; index++) {
    const row = members.row(pairKey(index, account.dimensions[index] as number));
    add(row, MEMBER.demand, sign);
    if (account.usefulAt) add(row, MEMBER.useful, sign);
    add(row, MEMBER.attempts, sign * account.postings.length);
    add(row, MEMBER.steps, sign * steps);
    add(row, MEMBER.work, sign * work);
    add(row, MEMBER.waste, sign * waste);
    add(row, MEMBER.cost, sign * cost);
  }
}

function postServices(sheet: Sheet, { services, flags }: Account, sign: number): void {
  for (const service of services) {
    const row = sheet.row(service);
    add(row, SERVICE.operations, sign);
    if (flags & OperationFlag.inferred) add(row, SERVICE.inferred, sign);
    if (flags & OperationFlag.deadline) add(row, SERVICE.withDeadline, sign);
  }
}

function postCohort(tally: Tally<never>, account: Account, sign: number): void {
  const { times, layers, places, traits, members, spreads } = tally;
  const totals = tally.totals?.row(0);
  if (totals) postOperation(totals, account, sign);
  if (times && account.usefulAt) add(times.row(FINE.binOf(account.usefulAt - account.startedAt)), 0, sign);
  if (tally.services) postServices(tally.services, account, sign);
  if (members) postMembers(members, account, sign);
  for (const posting of account.postings) {
    const { layer } = posting;
    if (totals) postAttempt(totals, account, posting, PostingFlag.opensStep, sign);
    if (layers) {
      const row = layers.row(layer);
      if (posting.flags & PostingFlag.opensLayer) postOperation(row, account, sign);
      postAttempt(row, account, posting, PostingFlag.opensStepInLayer, sign);
    }
    if (places) postPlaces(places.row(layer), posting, sign);
    if (spreads) postSpreads(spreads, account, posting, sign);
    if (traits) add(traits.row(pairKey(layer, posting.traits)), TRAITS.calling, sign);
    if (traits && posting.receiver) add(traits.row(pairKey(layer, posting.receiver)), TRAITS.receiving, sign);
  }
}

/** Adds an account (`sign` 1) or takes it out (-1). `tallyAt` says which tally, if any, a moment belongs to. */
export function post(account: Account, sign: 1 | -1, tallyAt: (time: number) => Tally<never> | undefined): void {
  const started = tallyAt(account.startedAt);
  const completed = account.usefulAt ? tallyAt(account.usefulAt) : undefined;
  if (started) postCohort(started, account, sign);
  if (started?.flow) add(started.flow.row(0), FLOW.demand, sign);
  if (completed?.flow) add(completed.flow.row(0), FLOW.useful, sign);

  for (const { layer, outcome, flags, startedAt } of account.postings) {
    const tried = tallyAt(startedAt);
    if (tried?.flow) add(tried.flow.row(0), FLOW.attemptOutcomes + outcome, sign);
    if (tried?.layerFlow) add(tried.layerFlow.row(layer), FLOW.attemptOutcomes + outcome, sign);
    if (!(flags & PostingFlag.opensLayer)) continue;
    if (started?.layerFlow) add(started.layerFlow.row(layer), FLOW.demand, sign);
    if (completed?.layerFlow) add(completed.layerFlow.row(layer), FLOW.useful, sign);
  }
}
