// The one formula of each figure that is worked out from counts. Pages, the API, alerts, reports and `goodput check` all
// use these functions. A ratio with nothing to divide by is null, because unknown is not zero.
// Client components import this file, so it must not import the store.
import { sum } from "../../collections";
import { OPERATION_OUTCOMES, type OperationOutcome } from "../../ledger/facts/outcomes";
import { type AttemptCounts, ratio } from "./counts";

type Counts<Name extends string> = Record<Name, number>;

export interface OperationCounts {
  demand: number;
  outcomes: Counts<OperationOutcome>;
}

/** Queued operations have not failed, and superseded operations were no longer wanted, so neither kind is judged. */
export const countUnjudged = ({ outcomes }: OperationCounts): number => outcomes.pending + outcomes.superseded;

/** Counts the operations that are known to have gone well or badly. */
export const countJudged = (counts: OperationCounts): number => counts.demand - countUnjudged(counts);

/** Counts the operations that ended without a useful result. */
export const countLost = (counts: OperationCounts): number => countJudged(counts) - counts.outcomes.useful;

/** Returns `count` as a share of the judged operations. The shares of all judged outcomes add up to 1. */
export const shareOfJudged = (count: number, { demand, unjudged }: Counts<"demand" | "unjudged">): number | null =>
  ratio(count, demand - unjudged);

const outcomeShare = (count: number, counts: OperationCounts): number | null =>
  shareOfJudged(count, { demand: counts.demand, unjudged: countUnjudged(counts) });

/** With 30 useful, 10 failed, 50 queued and 10 superseded operations, the useful share is 30 / 40. */
export const usefulShare = (counts: OperationCounts): number | null => outcomeShare(counts.outcomes.useful, counts);

/** A late result missed its deadline too, so it counts as expired work. */
export const countExpired = ({ outcomes }: OperationCounts): number => outcomes.expired + outcomes.late;

export const countCompleted = ({ outcomes }: OperationCounts): number => outcomes.useful + outcomes.late;

export const expiredShare = (counts: OperationCounts): number | null => outcomeShare(countExpired(counts), counts);

export const uncertainShare = (counts: OperationCounts): number | null =>
  outcomeShare(counts.outcomes.uncertain, counts);

/** The share of demand that was answered with a 4xx. Such operations are useful, so the useful share hides them. */
export const clientErrorShare = ({ clientErrors, demand }: Counts<"clientErrors" | "demand">): number | null =>
  ratio(clientErrors, demand);

/** A rise in this share is a sign that spans are being lost. */
export const missingParentShare = ({ missingParents, demand }: Counts<"missingParents" | "demand">): number | null =>
  ratio(missingParents, demand);

export const amplification = ({ attempts, steps }: Counts<"attempts" | "steps">): number | null =>
  ratio(attempts, steps);

/** Each step needs one attempt. The extra attempts are the retries, and the calls that are made again beneath them. */
export const countExtraAttempts = ({ attempts, steps }: Counts<"attempts" | "steps">): number => attempts - steps;

export const retryRate = ({ retries, attempts }: Counts<"retries" | "attempts">): number | null =>
  ratio(retries, attempts);

export const countFirstTries = ({ attempts, retries }: Counts<"attempts" | "retries">): number => attempts - retries;

/** Counts the repeated attempts that a layer's own caller did not retry. A layer further up tried again. */
export const countInheritedRetries = (counts: Counts<"attempts" | "steps" | "retries">): number =>
  Math.max(0, countExtraAttempts(counts) - counts.retries);

/** Counts the attempts that were refused or never sent. */
export const countRefused = ({ attempts, admitted }: Counts<"attempts" | "admitted">): number => attempts - admitted;

export const countUnsuccessful = ({ attempts, attemptOutcomes }: AttemptCounts): number =>
  attempts - attemptOutcomes.succeeded;

export const attemptSuccessShare = ({ attempts, attemptOutcomes }: AttemptCounts): number | null =>
  ratio(attemptOutcomes.succeeded, attempts);

export const wastedShare = ({ wastedMs, workMs }: Counts<"wastedMs" | "workMs">): number | null =>
  ratio(wastedMs, workMs);

export const afterDeadlineShare = ({ afterDeadlineMs, workMs }: Counts<"afterDeadlineMs" | "workMs">): number | null =>
  ratio(afterDeadlineMs, workMs);

/** `spent` is all cost or all time worked, including what failed and what was repeated. */
export const costPerUseful = (spent: number, useful: number): number | null => ratio(spent, useful);

export type PeriodCounts = OperationCounts & Counts<"attempts" | "steps" | "missingParents">;

/** A figure of several periods comes from their summed counts. The mean of their own figures would be wrong. */
export function sumPeriods(periods: { totals: PeriodCounts }[]): PeriodCounts {
  const add = (read: (totals: PeriodCounts) => number): number => sum(periods.map(({ totals }) => read(totals)));
  const outcomes = OPERATION_OUTCOMES.map((outcome) => [outcome, add((totals) => totals.outcomes[outcome])]);
  return {
    demand: add(({ demand }) => demand),
    attempts: add(({ attempts }) => attempts),
    steps: add(({ steps }) => steps),
    missingParents: add(({ missingParents }) => missingParents),
    outcomes: Object.fromEntries(outcomes),
  };
}
