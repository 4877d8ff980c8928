// Builds a model from a sample of real operations, by estimating each layer's policy and health from its attempts.

import { groupBy, sum } from "../collections";
import type { Tags } from "../ledger/facts/fact";
import { isAdmitted } from "../ledger/facts/outcomes";
import { beganAt } from "../ledger/measures/attempt-record";
import { type Attempt, readStated } from "../ledger/rules/attempts";
import { isConsumer, isProducer } from "../ledger/rules/entries";
import type { Operation } from "../ledger/rules/operation";
import { gaveUpOn, ranOn } from "../ledger/rules/retry-faults";
import { breakDownTime } from "../ledger/rules/time-breakdown";
import { measureWork } from "../ledger/rules/work";
import type { Model, ModelLayer } from "./model";

const MAX_LAYERS = 5;
/** The value of a time step is the mean of at least this many attempts. Nearby steps supply any that are missing. */
const MIN_SAMPLES = 8;

/** The times of a model's steps, in epoch milliseconds. */
export interface Grid {
  from: number;
  stepMs: number;
  steps: number;
}

type UnnamedLayer = Omit<ModelLayer, "callee">;

const mean = (values: number[]): number => sum(values) / values.length;
const quantile = (values: number[], share: number): number | null =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? null;
const unwrap = (attempts: Attempt[]): Attempt[] =>
  attempts.flatMap((attempt) => (attempt.wrapper ? attempt.children : attempt));
const keepBusiestLayer = (attempts: Attempt[]): Attempt[] =>
  [...groupBy(attempts, ({ layer }) => layer.text).values()].sort((a, b) => b.length - a.length)[0] ?? [];
const collectTag = (attempts: Attempt[], name: keyof Tags): number[] =>
  attempts.flatMap((attempt) => readStated(attempt, ({ tags }) => tags[name] as number | undefined) ?? []);

function averageByStep(
  { from, stepMs, steps }: Grid,
  samples: [micros: number, value: number][],
  otherwise: number,
): number[] {
  const byStep = groupBy(samples, ([micros]) =>
    Math.min(steps - 1, Math.max(0, Math.floor((micros / 1000 - from) / stepMs))),
  );
  return Array.from({ length: steps }, (_, step) => {
    const near = [...(byStep.get(step) ?? [])];
    for (let away = 1; near.length < MIN_SAMPLES && away < steps; away++)
      near.push(...(byStep.get(step - away) ?? []), ...(byStep.get(step + away) ?? []));
    return near.length ? mean(near.map(([, value]) => value)) : otherwise;
  });
}

/**
 * Measures what a callee did with one attempt. It leaves out waiting, and the calls in `next`, which the next layer
 * models.
 */
function measureHandling(attempt: Attempt, next: Set<Attempt>): { at: number; ms: number; failed: boolean } {
  const { work } = measureWork(attempt, []);
  const { executing, inDependency } = breakDownTime(attempt, work, undefined);
  const modelled = attempt.children.filter((child) => next.has(child));
  const own = modelled.length
    ? Math.max(
        0,
        executing - sum(modelled.map((child) => (child.previous ? beganAt(child) - child.previous.outer.fact.end : 0))),
      )
    : executing + inDependency;
  const { fact } = attempt.receiver ?? attempt.outer;
  const passedUp = modelled.length > 0 && modelled.at(-1)?.outcome !== "succeeded";
  const refusedWithNoQueue =
    !isAdmitted(attempt.outcome) && readStated(attempt, ({ tags }) => tags.queueDepth) === undefined;
  return {
    at: fact.end - executing - inDependency,
    ms: own / 1000,
    failed: (attempt.outcome === "failed" && !passedUp) || refusedWithNoQueue,
  };
}

function estimateCallee(
  grid: Grid,
  handled: Attempt[],
  next: Set<Attempt>,
): Pick<ModelLayer, "workMs" | "variation" | "errors" | "repeats" | "workers" | "queueLimit" | "dropsExpired"> {
  const refusals = handled.filter(({ outcome }) => outcome === "rejected");
  const tried = handled.filter(
    (attempt) =>
      attempt.outcome !== "expired" && !(attempt.outcome === "rejected" && collectTag([attempt], "queueDepth").length),
  );
  const handlings = new Map(tried.map((attempt) => [attempt, measureHandling(attempt, next)]));
  const afterFailure = new Set(
    [...groupBy(tried, ({ step }) => step).values()].flatMap((own) =>
      own.filter((_, at) => handlings.get(own[at - 1] as Attempt)?.failed),
    ),
  );
  const failures = (repeat: boolean): [number, number][] =>
    [...handlings]
      .filter(([attempt]) => afterFailure.has(attempt) === repeat)
      .map(([, { at, failed }]) => [at, Number(failed)]);
  // If the callee sends spans, a timeout with no receiving side shows only how long the caller waited.
  const calleeSendsSpans = handled.some(({ receiver }) => receiver);
  const works = [...handlings]
    .filter(([attempt]) => isAdmitted(attempt.outcome) && !(calleeSendsSpans && !attempt.receiver && gaveUpOn(attempt)))
    .map(([, each]) => each);
  const workMs = averageByStep(
    grid,
    works.map(({ at, ms }) => [at, ms]),
    1,
  );
  const usualWorkAt = (at: number): number =>
    workMs[Math.min(grid.steps - 1, Math.max(0, Math.floor((at / 1000 - grid.from) / grid.stepMs)))] || 1;
  const errors = averageByStep(grid, failures(false), 0);
  return {
    workMs,
    variation: Math.sqrt(mean(works.map(({ at, ms }) => (ms / usualWorkAt(at) - 1) ** 2)) || 0),
    errors,
    repeats: afterFailure.size ? averageByStep(grid, failures(true), 0) : errors,
    workers: quantile(collectTag(handled, "bulkheadLimit"), 0.5),
    queueLimit: quantile(collectTag(handled, "queueLimit"), 0.5) ?? quantile(collectTag(refusals, "queueDepth"), 0.5),
    dropsExpired: handled.some(({ outcome }) => outcome === "expired"),
  };
}

function estimateCaller(
  grid: Grid,
  calls: Attempt[],
): Pick<ModelLayer, "attempts" | "budget" | "backoffMs" | "jitter" | "timeoutMs" | "lost"> {
  const attempts = calls.reduce((most, attempt) => Math.max(most, attempt.try), 1);
  const waits = calls.flatMap((attempt) =>
    attempt.previous ? (beganAt(attempt) - attempt.previous.outer.fact.end) / 1000 / 2 ** (attempt.try - 2) : [],
  );
  const [low, high] = [quantile(waits, 0.1) ?? 0, quantile(waits, 0.9) ?? 0];
  const jitter = high <= 1.05 * low + 3 ? "none" : high <= 1.3 * low ? "some" : "full";
  const retries = calls.filter((attempt) => attempt.try > 1).length;
  const retriable = calls.filter((attempt) => attempt.outcome !== "succeeded" && attempt.try < attempts).length;
  const timeouts = calls.filter(gaveUpOn).map(({ outer: { fact } }) => fact.end - fact.start);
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
      calls.map((attempt, at) => [starts[at] as number, Number(attempt.outcome === "abandoned" && !ranOn(attempt))]),
      0,
    ),
  };
}

/**
 * Builds the chain of layers. It starts at the entries of the sampled operations, and follows the busiest layer at each
 * depth.
 */
export function seedModel(
  grid: Grid,
  demand: number[],
  sample: Operation[],
): Omit<Model, "layers"> & { layers: UnnamedLayer[] } {
  const layers: UnnamedLayer[] = [];
  let calls = keepBusiestLayer(unwrap(sample.flatMap(({ attempts }) => attempts.filter(({ parent }) => !parent))));
  for (let [first] = calls; first && layers.length < MAX_LAYERS; [first] = calls) {
    const queued = isProducer(first);
    const handled = queued ? keepBusiestLayer(calls.flatMap(({ children }) => children.filter(isConsumer))) : calls;
    const beneath =
      layers.length + 1 < MAX_LAYERS
        ? keepBusiestLayer(
            handled.flatMap(({ children }) => children.filter((child) => !isConsumer(child) && !isProducer(child))),
          )
        : [];
    layers.push({
      from: first.layer.from,
      to: first.layer.to,
      queued,
      ...estimateCaller(grid, calls),
      ...estimateCallee(grid, handled, new Set(beneath)),
    });
    calls = beneath;
  }
  const deadlines = sample.flatMap(({ deadline, startedAt }) =>
    deadline === undefined ? [] : (deadline - startedAt) / 1000,
  );
  const deadline = deadlines.length > sample.length / 2 ? quantile(deadlines, 0.5) : null;
  // Random arrivals have a variance equal to their mean count. Demand is taken as random if it has over half that
  // variance.
  const counts = demand.map((rate) => (rate * grid.stepMs) / 1000);
  const bursty = mean(counts.slice(1).map((count, at) => (count - (counts[at] as number)) ** 2)) / 2 > mean(counts) / 2;
  return { stepMs: grid.stepMs, demand, bursty, shed: 0, deadlineMs: deadline && Math.round(deadline), layers };
}
