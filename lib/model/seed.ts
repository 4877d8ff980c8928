// Builds a model from a sample of real operations, by estimating each layer's policy and health from its attempts.

import { groupBy } from "../collections";
import type { Tags } from "../ledger/facts/fact";
import { isAdmitted } from "../ledger/facts/outcomes";
import { beganAt } from "../ledger/measures/attempt-record";
import { type Attempt, readStated } from "../ledger/rules/attempts";
import { HUNG_UP } from "../ledger/rules/hang-ups";
import type { Operation } from "../ledger/rules/operation";
import { gaveUpOn, ranOn } from "../ledger/rules/retry-faults";
import { breakDownTime } from "../ledger/rules/time-breakdown";
import { measureWork } from "../ledger/rules/work";
import { type ChainLayer, listFirstCalls } from "./chain";
import { averageByStep, findStep, type Grid, MIN_SAMPLES, mean, quantile, readStep } from "./grid";
import type { Model, ModelLayer } from "./model";
import { estimateQueue, type QueueWait } from "./seed-queue";

/** A queue is taken to be full if more than this share of the calls that timed out never reached a worker. */
const DROPPED_SHARE = 0.2;

type UnnamedLayer = Omit<ModelLayer, "callee">;
type CallerSettings = Pick<ModelLayer, "attempts" | "budget" | "backoffMs" | "jitter" | "timeoutMs" | "lost">;

/** What a callee did with one attempt. Times are epoch microseconds. */
interface Handling {
  takenAt: number;
  waiting: number | undefined;
  /** The time of the callee's own work. It leaves out waiting, and the call that the next layer models. */
  ms: number;
  failed: boolean;
  callsNext: boolean;
}

const collectTag = (attempts: Attempt[], name: keyof Tags): number[] =>
  attempts.flatMap((attempt) => readStated(attempt, ({ tags }) => tags[name] as number | undefined) ?? []);
const lostItsCaller = (attempt: Attempt): boolean => gaveUpOn(attempt) || attempt.error === HUNG_UP;

function measureHandling(attempt: Attempt, next: Set<Attempt>): Handling {
  const { work } = measureWork(attempt, []);
  const { executing, inDependency, waiting } = breakDownTime(attempt, work, undefined);
  const last = attempt.children.findLast((child) => next.has(child));
  const first = attempt.children.find((child) => child.step === last?.step);
  const inNextLayer = first && last ? last.outer.fact.end - first.outer.fact.start : 0;
  const passedUp = last !== undefined && last.outcome !== "succeeded";
  const refusedWithNoQueue = !isAdmitted(attempt.outcome) && collectTag([attempt], "queueDepth").length === 0;
  return {
    takenAt: (attempt.receiver ?? attempt.outer).fact.end - executing - inDependency,
    // A wait for a connection says nothing of the callee's workers, because the pool belongs to the caller.
    waiting: attempt.outer.connectionWait < 0 ? waiting : undefined,
    ms: Math.max(0, executing + inDependency - inNextLayer) / 1000,
    failed: (attempt.outcome === "failed" && !passedUp) || refusedWithNoQueue,
    callsNext: last !== undefined,
  };
}

function estimateErrors(grid: Grid, handlings: Map<Attempt, Handling>): Pick<ModelLayer, "errors" | "repeats"> {
  const tried = [...handlings.keys()];
  const listAfterFailure = (readGroup: (attempt: Attempt) => unknown): Attempt[] =>
    [...groupBy(tried, readGroup).values()].flatMap((own) =>
      own.filter((_, at) => handlings.get(own[at - 1] as Attempt)?.failed),
    );
  const averageFailures = (attempts: Attempt[]): number[] =>
    averageByStep(
      grid,
      attempts
        .map((attempt) => handlings.get(attempt) as Handling)
        .map(({ takenAt, failed }) => [takenAt, Number(failed)]),
      0,
    );
  const retries = new Set(listAfterFailure(({ step }) => step));
  return {
    errors: averageFailures(tried.filter((attempt) => !retries.has(attempt))),
    // If nothing was retried, the next request of the same name shows what a retry would have met.
    repeats: averageFailures(retries.size > 0 ? [...retries] : listAfterFailure(({ outer }) => outer.fact.shape.name)),
  };
}

function estimateCallee(
  grid: Grid,
  handled: Attempt[],
  next: Set<Attempt>,
  served: number[],
): Omit<UnnamedLayer, keyof CallerSettings | "from" | "to" | "queued" | "reached"> & { callsNext: number[] } {
  const refusals = handled.filter(({ outcome }) => outcome === "rejected");
  const tried = handled.filter(
    (attempt) =>
      attempt.outcome !== "expired" && !(attempt.outcome === "rejected" && collectTag([attempt], "queueDepth").length),
  );
  const handlings = new Map(tried.map((attempt) => [attempt, measureHandling(attempt, next)]));
  // If the callee sends spans, a timeout with no receiving side shows only how long the caller waited.
  const calleeSendsSpans = handled.some(({ receiver }) => receiver);
  const isUnseen = (attempt: Attempt): boolean => calleeSendsSpans && !attempt.receiver && gaveUpOn(attempt);
  const seen = [...handlings].filter(([attempt]) => isAdmitted(attempt.outcome) && !isUnseen(attempt));
  const works = seen.map(([, handling]) => handling);
  const workMs = averageByStep(
    grid,
    works.map(({ takenAt, ms }) => [takenAt, ms]),
    1,
  );
  const waits = seen.flatMap(([attempt, { takenAt, waiting }]): QueueWait[] => {
    const [depth] = collectTag([attempt], "queueDepth");
    return (waiting ?? depth) === undefined ? [] : [{ arrivedAt: takenAt - (waiting ?? 0), takenAt, depth }];
  });
  // The latest calls may still be waiting, so only an earlier call can be known to have been dropped.
  const lastArrival = waits.reduce((latest, { arrivedAt }) => Math.max(latest, arrivedAt), 0);
  const timeouts = handled.filter((attempt) => gaveUpOn(attempt) && attempt.outer.fact.start < lastArrival);
  const deviations = works.map(({ takenAt, ms }) => ms / (readStep(workMs, findStep(grid, takenAt)) || 1) - 1);
  return {
    ...estimateErrors(grid, handlings),
    ...estimateQueue(grid, {
      waits,
      workMs,
      served,
      statedWorkers: quantile(collectTag(handled, "bulkheadLimit"), 0.5),
      statedLimit:
        quantile(collectTag(handled, "queueLimit"), 0.5) ?? quantile(collectTag(refusals, "queueDepth"), 0.5),
      dropsCalls: timeouts.filter(isUnseen).length > Math.max(MIN_SAMPLES, DROPPED_SHARE * timeouts.length),
    }),
    variation: Math.sqrt(mean(deviations.map((deviation) => deviation ** 2)) || 0),
    dropsExpired: handled.some(({ outcome }) => outcome === "expired"),
    callsNext: averageByStep(
      grid,
      works.filter(({ failed }) => !failed).map(({ takenAt, callsNext }) => [takenAt, Number(callsNext)]),
      1,
    ),
  };
}

function estimateCaller(grid: Grid, calls: Attempt[]): CallerSettings {
  const attempts = calls.reduce((most, attempt) => Math.max(most, attempt.try), 1);
  const waits = calls.flatMap((attempt) =>
    attempt.previous ? (beganAt(attempt) - attempt.previous.outer.fact.end) / 1000 / 2 ** (attempt.try - 2) : [],
  );
  const [low, high] = [quantile(waits, 0.1) ?? 0, quantile(waits, 0.9) ?? 0];
  const jitter = high <= 1.05 * low + 3 ? "none" : high <= 1.3 * low ? "some" : "full";
  const retries = calls.filter((attempt) => attempt.try > 1).length;
  const retriable = calls.filter((attempt) => attempt.outcome !== "succeeded" && attempt.try < attempts).length;
  const timeouts = calls.filter(lostItsCaller).map(({ outer: { fact } }) => fact.end - fact.start);
  const timeout = quantile(collectTag(calls, "timeout"), 0.5) ?? quantile(timeouts, 0.5);
  const starts = calls.map(({ outer }) => outer.fact.start);
  return {
    attempts,
    // Assume a retry budget if most of the failures that could have been retried were not.
    budget:
      retriable >= 20 && retries < 0.6 * retriable
        ? Math.max(0.01, Math.round((100 * retries) / (calls.length - retries)) / 100)
        : null,
    backoffMs: Math.max(0, Math.round(jitter === "full" ? high / 0.9 : low)),
    jitter,
    timeoutMs: timeout && Math.round(timeout / 1000),
    lost: averageByStep(
      grid,
      calls.map((attempt, at) => [
        starts[at] as number,
        Number(attempt.outcome === "abandoned" && !ranOn(attempt) && attempt.error !== HUNG_UP),
      ]),
      0,
    ),
  };
}

/** `served` has, for each layer of the chain, how many attempts its callee finished in each step. */
export function seedModel(
  grid: Grid,
  demand: number[],
  sample: Operation[],
  chain: ChainLayer[],
  served: number[][],
): Omit<Model, "layers"> & { layers: UnnamedLayer[] } {
  const firstCalls = new Set(chain[0]?.calls);
  const enters = (operation: Operation): boolean => listFirstCalls(operation).some((call) => firstCalls.has(call));
  const averageOperations = (operations: Operation[], test: (operation: Operation) => boolean): number[] =>
    averageByStep(
      grid,
      operations.map((operation) => [operation.startedAt, Number(test(operation))]),
      1,
    );
  let reached = averageOperations(sample, enters);
  const layers: UnnamedLayer[] = [];
  for (const [at, { layer, queued, calls, handled }] of chain.entries()) {
    const { callsNext, ...callee } = estimateCallee(
      grid,
      handled,
      new Set(chain[at + 1]?.calls),
      served[at] as number[],
    );
    layers.push({ from: layer.from, to: layer.to, queued, reached, ...estimateCaller(grid, calls), ...callee });
    reached = callsNext;
  }
  const usefulElsewhere = averageOperations(
    sample.filter((operation) => !enters(operation)),
    ({ decision }) => decision.outcome === "useful",
  );
  const deadlines = sample.flatMap(({ deadline, startedAt }) =>
    deadline === undefined ? [] : (deadline - startedAt) / 1000,
  );
  const deadline = deadlines.length > sample.length / 2 ? quantile(deadlines, 0.5) : null;
  // Random arrivals have a variance equal to their mean count. Demand is taken as random if it has over half that
  // variance.
  const counts = demand.map((rate) => (rate * grid.stepMs) / 1000);
  const bursty = mean(counts.slice(1).map((count, at) => (count - (counts[at] as number)) ** 2)) / 2 > mean(counts) / 2;
  return {
    stepMs: grid.stepMs,
    demand,
    bursty,
    shed: 0,
    deadlineMs: deadline && Math.round(deadline),
    usefulElsewhere,
    layers,
  };
}
