import { groupBy, sum } from "../collections";
import type { Tags } from "../ledger/facts/fact";
import { isAdmitted } from "../ledger/facts/outcomes";
import { beganAt } from "../ledger/measures/attempt-record";
import { type Attempt, stated } from "../ledger/rules/attempts";
import { isConsumer, isProducer } from "../ledger/rules/entries";
import type { Operation } from "../ledger/rules/operation";
import { gaveUpOn, ranOn } from "../ledger/rules/retry-faults";
import { breakDownTime } from "../ledger/rules/time-breakdown";
import { measureWork } from "../ledger/rules/work";
import type { Model, ModelLayer } from "./model";

const DEEPEST = 5;
/** A step's value is the mean of at least this many attempts, taken from the steps around it if need be. */
const FEWEST = 8;

/** The times of a model's steps, in epoch milliseconds. */
export interface Grid {
  from: number;
  stepMs: number;
  steps: number;
}

const mean = (values: number[]): number => sum(values) / values.length;
const quantile = (values: number[], share: number): number | null =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? null;
const counted = (attempts: Attempt[]): Attempt[] =>
  attempts.flatMap((attempt) => (attempt.wrapper ? attempt.children : attempt));
const busiest = (attempts: Attempt[]): Attempt[] =>
  [...groupBy(attempts, ({ layer }) => layer.text).values()].sort((a, b) => b.length - a.length)[0] ?? [];
const tagged = (attempts: Attempt[], name: keyof Tags): number[] =>
  attempts.flatMap((attempt) => stated(attempt, ({ tags }) => tags[name] as number | undefined) ?? []);

function byStep(
  { from, stepMs, steps }: Grid,
  readings: [micros: number, value: number][],
  otherwise: number,
): number[] {
  const placed = groupBy(readings, ([micros]) =>
    Math.min(steps - 1, Math.max(0, Math.floor((micros / 1000 - from) / stepMs))),
  );
  return Array.from({ length: steps }, (_, step) => {
    const near = [...(placed.get(step) ?? [])];
    for (let away = 1; near.length < FEWEST && away < steps; away++)
      near.push(...(placed.get(step - away) ?? []), ...(placed.get(step + away) ?? []));
    return near.length ? mean(near.map(([, value]) => value)) : otherwise;
  });
}

/** What a callee did with one attempt, apart from waiting and from the calls that the next layer stands for. */
function handlingOf(attempt: Attempt, next: Set<Attempt>): { at: number; ms: number; failed: boolean } {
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
  const refusedUnlimited = !isAdmitted(attempt.outcome) && stated(attempt, ({ tags }) => tags.queueDepth) === undefined;
  return {
    at: fact.end - executing - inDependency,
    ms: own / 1000,
    failed: (attempt.outcome === "failed" && !passedUp) || refusedUnlimited,
  };
}

function calleeOf(
  grid: Grid,
  handled: Attempt[],
  next: Set<Attempt>,
): Pick<ModelLayer, "workMs" | "variation" | "errors" | "repeats" | "workers" | "queueLimit" | "dropsExpired"> {
  const refusals = handled.filter(({ outcome }) => outcome === "rejected");
  const tried = handled.filter(
    (attempt) =>
      attempt.outcome !== "expired" && !(attempt.outcome === "rejected" && tagged([attempt], "queueDepth").length),
  );
  const handlings = new Map(tried.map((attempt) => [attempt, handlingOf(attempt, next)]));
  const again = new Set(
    [...groupBy(tried, ({ step }) => step).values()].flatMap((own) =>
      own.filter((_, at) => handlings.get(own[at - 1] as Attempt)?.failed),
    ),
  );
  const failures = (repeat: boolean): [number, number][] =>
    [...handlings]
      .filter(([attempt]) => again.has(attempt) === repeat)
      .map(([, { at, failed }]) => [at, Number(failed)]);
  // Where the callee sends spans, a timeout without one says only how long its caller waited.
  const seen = handled.some(({ receiver }) => receiver);
  const works = [...handlings]
    .filter(([attempt]) => isAdmitted(attempt.outcome) && !(seen && !attempt.receiver && gaveUpOn(attempt)))
    .map(([, each]) => each);
  const workMs = byStep(
    grid,
    works.map(({ at, ms }) => [at, ms]),
    1,
  );
  const usual = (at: number): number =>
    workMs[Math.min(grid.steps - 1, Math.max(0, Math.floor((at / 1000 - grid.from) / grid.stepMs)))] || 1;
  const errors = byStep(grid, failures(false), 0);
  return {
    workMs,
    variation: Math.sqrt(mean(works.map(({ at, ms }) => (ms / usual(at) - 1) ** 2)) || 0),
    errors,
    repeats: again.size ? byStep(grid, failures(true), 0) : errors,
    workers: quantile(tagged(handled, "bulkheadLimit"), 0.5),
    queueLimit: quantile(tagged(handled, "queueLimit"), 0.5) ?? quantile(tagged(refusals, "queueDepth"), 0.5),
    dropsExpired: handled.some(({ outcome }) => outcome === "expired"),
  };
}

function callerOf(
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
  const timeout = quantile(tagged(calls, "timeout"), 0.5) ?? quantile(timeouts, 0.5);
  const starts = calls.map(({ outer }) => outer.fact.start);
  return {
    attempts,
    // Most failures that could have been retried were not.
    budget:
      retriable >= 20 && retries < 0.6 * retriable
        ? Math.max(0.01, Math.round((100 * retries) / (calls.length - retries)) / 100)
        : null,
    backoffMs: Math.max(0, Math.round(jitter === "full" ? high / 0.9 : low)),
    jitter,
    timeoutMs: timeout && Math.round(timeout / 1000),
    lost: byStep(
      grid,
      calls.map((attempt, at) => [starts[at] as number, Number(attempt.outcome === "abandoned" && !ranOn(attempt))]),
      0,
    ),
  };
}

/** Follows the busiest layer down from the entries of a sample of operations, and reads each one's policy and health off its attempts. */
export function seedModel(grid: Grid, demand: number[], sample: Operation[]): Model {
  const layers: ModelLayer[] = [];
  let calls = busiest(counted(sample.flatMap(({ attempts }) => attempts.filter(({ parent }) => !parent))));
  for (let [first] = calls; first && layers.length < DEEPEST; [first] = calls) {
    const queued = isProducer(first);
    const handled = queued ? busiest(calls.flatMap(({ children }) => children.filter(isConsumer))) : calls;
    const beneath =
      layers.length + 1 < DEEPEST
        ? busiest(
            handled.flatMap(({ children }) => children.filter((child) => !isConsumer(child) && !isProducer(child))),
          )
        : [];
    layers.push({
      from: first.layer.from,
      to: first.layer.to,
      queued,
      ...callerOf(grid, calls),
      ...calleeOf(grid, handled, new Set(beneath)),
    });
    calls = beneath;
  }
  const deadlines = sample.flatMap(({ deadline, startedAt }) =>
    deadline === undefined ? [] : (deadline - startedAt) / 1000,
  );
  const deadline = deadlines.length > sample.length / 2 ? quantile(deadlines, 0.5) : null;
  // Arrivals at random would vary from one step to the next by as much as their count.
  const counts = demand.map((rate) => (rate * grid.stepMs) / 1000);
  const bursty = mean(counts.slice(1).map((count, at) => (count - (counts[at] as number)) ** 2)) / 2 > mean(counts) / 2;
  return { stepMs: grid.stepMs, demand, bursty, shed: 0, deadlineMs: deadline && Math.round(deadline), layers };
}
