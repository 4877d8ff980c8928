// Estimates a callee's capacity and its queue, from how long attempts waited and how many the callee finished.

import { groupBy } from "../collections";
import { averageByStep, findStep, type Grid, type Measurement, quantile, readStep } from "./grid";
import type { ModelLayer } from "./model";

/** Every worker is taken to be busy in a step if this share of its arrivals waited for longer than their work takes. */
const SATURATED_SHARE = 0.8;
const FEWEST_SATURATED_STEPS = 3;
/** If the callee had less work than this share of one worker, its waits had another reason. */
const LEAST_BUSY = 0.7;
/** A callee has stalled if it finishes nothing in a step that is long enough for this many pieces of work. */
const STALL_LENGTH = 4;

/** One attempt's time in a queue, in epoch microseconds. */
export interface QueueWait {
  arrivedAt: number;
  takenAt: number;
  /** The length of the queue at the arrival, if a span states it. */
  depth: number | undefined;
}

export interface QueueEvidence {
  waits: QueueWait[];
  workMs: number[];
  /** How many attempts the callee finished in each step, of all its load and not only of the sample. */
  served: number[];
  statedWorkers: number | null;
  statedLimit: number | null;
  /** True if many calls timed out without ever reaching a worker, which shows that the queue was full. */
  dropsCalls: boolean;
}

/** While work waits, every worker is busy. By Little's law, the workers are then the rate of work times its length. */
function inferWorkers(grid: Grid, { waits, workMs, served }: QueueEvidence): number | null {
  const busy = [...groupBy(waits, ({ arrivedAt }) => findStep(grid, arrivedAt))].flatMap(([step, own]) => {
    const work = readStep(workMs, step);
    const delayed = own.filter(({ arrivedAt, takenAt }) => takenAt - arrivedAt > 1000 * work);
    const finished = served[step];
    return finished && delayed.length >= SATURATED_SHARE * own.length ? (finished * work) / grid.stepMs : [];
  });
  const workers = quantile(busy, 0.5) ?? 0;
  return busy.length >= FEWEST_SATURATED_STEPS && workers >= LEAST_BUSY ? Math.round(workers) : null;
}

/** A stall does not show in the time that work takes, only in work that waits while none is taken or finished. */
function markStalls(grid: Grid, { waits, workMs, served }: QueueEvidence): number[] {
  const stays = waits.map(({ arrivedAt, takenAt }) => [findStep(grid, arrivedAt), findStep(grid, takenAt)] as const);
  const taking = new Set(stays.map(([, taken]) => taken));
  return workMs.map((ms, step) => {
    const isIdle = served[step] === 0 && !taking.has(step) && STALL_LENGTH * ms <= grid.stepMs;
    return isIdle && stays.some(([arrived, taken]) => arrived <= step && step < taken) ? Infinity : ms;
  });
}

/** The queue in front of an attempt was as long as the work that the workers got through while it waited. */
function estimateDepth(grid: Grid, { arrivedAt, takenAt }: QueueWait, workers: number, workMs: number[]): number {
  let depth = 0;
  for (let at = arrivedAt / 1000, step = Math.max(0, findStep(grid, arrivedAt)); at < takenAt / 1000; step++) {
    const until = Math.min(takenAt / 1000, step < grid.steps ? grid.from + (step + 1) * grid.stepMs : Infinity);
    depth += (workers * (until - at)) / (readStep(workMs, step) || 1);
    at = until;
  }
  return depth;
}

export function estimateQueue(
  grid: Grid,
  evidence: QueueEvidence,
): Pick<ModelLayer, "workers" | "workersInferred" | "workMs" | "queueLimit" | "backlog" | "backlogAgeMs"> {
  const { waits, statedWorkers, statedLimit, dropsCalls } = evidence;
  const workers = statedWorkers ?? inferWorkers(grid, evidence);
  const workersInferred = workers !== statedWorkers;
  if (workers === null)
    return { workers, workersInferred, workMs: evidence.workMs, queueLimit: statedLimit, backlog: 0, backlogAgeMs: 0 };
  const workMs = markStalls(grid, evidence);
  const depths = waits.map(
    (wait): Measurement => [wait.arrivedAt, wait.depth ?? estimateDepth(grid, wait, workers, workMs)],
  );
  const ages = waits.map(({ arrivedAt, takenAt }): Measurement => [takenAt, (takenAt - arrivedAt) / 1000]);
  // This grid has one short step, so its value comes from the attempts nearest to the window's start.
  const start = { from: grid.from, stepMs: Math.min(grid.stepMs, 1000), steps: 1 };
  const longQueues = depths.map(([, depth]) => depth).filter((depth) => depth > workers);
  return {
    workers,
    workersInferred,
    workMs,
    queueLimit: statedLimit ?? (dropsCalls && longQueues.length ? Math.round(quantile(longQueues, 0.5) ?? 0) : null),
    backlog: Math.round(averageByStep(start, depths, 0)[0] as number),
    backlogAgeMs: Math.round(averageByStep(start, ages, 0)[0] as number),
  };
}
