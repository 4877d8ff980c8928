// A discrete-event simulation of operations that pass through a model's layers. Times are milliseconds.

import TinyQueue from "tinyqueue";
import { Hash } from "../spans/hash";
import type { Model, ModelLayer, ModelRun, Policy } from "./model";

/** A budget can save up this many retries. */
const MAX_SAVED_RETRIES = 10;
type Done = (succeeded: boolean) => void;

interface SimulatedOperation {
  deadline: number;
  /** For each layer, whether the callee failed the operation's latest attempt. */
  failed: boolean[];
  /** For each layer, whether the operation calls it. A retry needs the same calls as the first try. */
  reaches: boolean[];
  complete(): void;
}

export function waitBefore(
  retry: number,
  { backoffMs, jitter }: Pick<Policy, "backoffMs" | "jitter">,
  random: () => number,
): number {
  return backoffMs * 2 ** (retry - 1) * { none: 1, some: 1 + random() / 10, full: random() }[jitter];
}

class SimulationClock {
  now = 0;
  #order = 0;
  readonly #events = new TinyQueue<{ at: number; order: number; act(): void }>(
    [],
    (a, b) => a.at - b.at || a.order - b.order,
  );

  after(ms: number, act: () => void): void {
    this.#events.push({ at: this.now + ms, order: this.#order++, act });
  }

  runUntil(end: number, maxEvents: number): void {
    for (let next = this.#events.pop(); next && next.at <= end; next = this.#events.pop()) {
      if (this.#order > maxEvents) throw new RangeError("these settings make too many attempts to model");
      this.now = next.at;
      next.act();
    }
  }
}

class Simulation {
  readonly clock = new SimulationClock();
  readonly run: ModelRun;
  readonly #states: { busy: number; queue: (() => void)[]; head: number; saved: number }[];
  readonly #hash = new Hash();
  #draws = 0;

  constructor(
    private readonly model: Model,
    private readonly seed: number,
  ) {
    const zeros = (): number[] => model.demand.map(() => 0);
    this.run = { demand: zeros(), attempts: zeros(), useful: zeros(), waiting: zeros(), deepest: zeros() };
    this.#states = model.layers.map(() => ({ busy: 0, queue: [], head: 0, saved: MAX_SAVED_RETRIES }));
  }

  readonly random = (): number =>
    (this.#hash
      .reset()
      .word(this.seed)
      .word(this.#draws++)
      .word(0).bits32 +
      0.5) /
    2 ** 32;

  get step(): number {
    return Math.min(this.model.demand.length - 1, Math.floor(this.clock.now / this.model.stepMs));
  }

  get waiting(): number {
    return this.#states.reduce((total, { queue, head }) => total + queue.length - head, 0);
  }

  count(measure: keyof ModelRun): void {
    (this.run[measure][this.step] as number) += 1000 / this.model.stepMs;
  }

  startOperation(): void {
    const { shed, layers, usefulElsewhere } = this.model;
    this.count("demand");
    if (this.random() < shed) return;
    const operation = this.#makeOperation(this.clock.now);
    if (this.#reaches(0, operation))
      this.#call(
        0,
        operation,
        1,
        (succeeded) => succeeded && !layers.some(({ queued }) => queued) && operation.complete(),
      );
    else if (this.random() < (usefulElsewhere[this.step] as number)) operation.complete();
  }

  /** Puts in the requests that were waiting, and those that the workers had in hand, when the model starts. */
  fillQueues(): void {
    const { layers } = this.model;
    for (const [depth, { backlog, backlogAgeMs, workers, queued }] of layers.entries()) {
      const count = backlog && backlog + (workers ?? 0);
      const patienceMs = queued
        ? Infinity
        : Math.min(...layers.slice(0, depth + 1).map(({ timeoutMs }) => timeoutMs ?? Infinity));
      for (let place = 0; place < count; place++) {
        const startedAt = -backlogAgeMs * (1 - place / count);
        const operation = this.#makeOperation(startedAt);
        this.#admit(
          depth,
          operation,
          (succeeded) => succeeded && this.clock.now - startedAt <= patienceMs && operation.complete(),
        );
      }
    }
  }

  #makeOperation(startedAt: number): SimulatedOperation {
    const deadline = startedAt + (this.model.deadlineMs ?? Infinity);
    let complete = false;
    return {
      deadline,
      failed: [],
      reaches: [],
      complete: () => {
        if (!complete && this.clock.now <= deadline) this.count("useful");
        complete = true;
      },
    };
  }

  #reaches(depth: number, { reaches }: SimulatedOperation): boolean {
    const chance = this.model.layers[depth]?.reached[this.step] ?? 0;
    reaches[depth] ??= chance === 1 || (chance > 0 && this.random() < chance);
    return reaches[depth];
  }

  #call(depth: number, operation: SimulatedOperation, tryNumber: number, done: Done): void {
    const layer = this.model.layers[depth] as ModelLayer;
    const state = this.#states[depth] as { saved: number };
    if (tryNumber === 1) state.saved = Math.min(MAX_SAVED_RETRIES, state.saved + (layer.budget ?? 0));
    this.count("attempts");
    if (depth === this.model.layers.length - 1) this.count("deepest");
    let open = true;
    const end: Done = (succeeded) => {
      if (!open) return;
      open = false;
      if (succeeded || tryNumber >= layer.attempts || (layer.budget !== null && state.saved < 1)) done(succeeded);
      else {
        if (layer.budget !== null) state.saved--;
        this.clock.after(waitBefore(tryNumber, layer, this.random), () =>
          this.#call(depth, operation, tryNumber + 1, done),
        );
      }
    };
    if (layer.queued) {
      // Being sent and being delivered are two attempts.
      const accepted = this.#admit(depth, operation, (succeeded) => {
        this.count("attempts");
        if (succeeded) operation.complete();
      });
      end(accepted);
      return;
    }
    if (layer.timeoutMs !== null) this.clock.after(layer.timeoutMs, () => end(false));
    const answer: Done = (succeeded) => this.random() >= (layer.lost[this.step] as number) && end(succeeded);
    if (!this.#admit(depth, operation, answer)) this.clock.after(1, () => end(false));
  }

  #admit(depth: number, operation: SimulatedOperation, answer: Done): boolean {
    const { workers, queueLimit } = this.model.layers[depth] as ModelLayer;
    const state = this.#states[depth] as { busy: number; queue: (() => void)[]; head: number };
    const work = (): void =>
      this.#work(depth, operation, (succeeded) => {
        const next = state.queue[state.head];
        if (next) {
          delete state.queue[state.head++];
          this.clock.after(0, next);
        } else state.busy--;
        answer(succeeded);
      });
    if (state.busy < (workers ?? Infinity)) {
      state.busy++;
      work();
    } else if (state.queue.length - state.head < (queueLimit ?? Infinity)) state.queue.push(work);
    else return false;
    return true;
  }

  #work(depth: number, operation: SimulatedOperation, done: Done): void {
    const layer = this.model.layers[depth] as ModelLayer;
    const { step } = this;
    const mean = layer.workMs[step] as number;
    // The work time has a fixed part and an exponential part, which together give the right mean and variation.
    const varying = Math.min(1, layer.variation);
    const finish = (): void => {
      operation.failed[depth] =
        this.random() < ((operation.failed[depth] ? layer.repeats : layer.errors)[step] as number);
      if (operation.failed[depth] || !this.#reaches(depth + 1, operation)) done(!operation.failed[depth]);
      else this.#call(depth + 1, operation, 1, done);
    };
    if (layer.dropsExpired && this.clock.now > operation.deadline) done(false);
    else if (mean === Infinity) this.clock.after(this.model.stepMs, () => this.#work(depth, operation, done));
    else this.clock.after(mean * (1 - varying - varying * Math.log(this.random())), finish);
  }
}

/** Simulates every operation of the model. The same model and seed always give the same run. */
export function simulate(model: Model, maxEvents = Infinity, seed = 1): ModelRun {
  const simulation = new Simulation(model, seed);
  const { clock, run, random } = simulation;
  const { stepMs, demand, bursty } = model;
  // How much demand, in operations, must still pass before the next operation arrives.
  let untilNext = 0.5;
  const scheduleArrivals = (step: number): void => {
    const count = ((demand[step] as number) * stepMs) / 1000;
    for (; untilNext < count; untilNext += bursty ? -Math.log(random()) : 1)
      clock.after((untilNext / count) * stepMs, () => simulation.startOperation());
    untilNext -= count;
    clock.after(stepMs, () => {
      run.waiting[step] = simulation.waiting;
      if (step + 1 < demand.length) scheduleArrivals(step + 1);
    });
  };
  simulation.fillQueues();
  scheduleArrivals(0);
  clock.runUntil(demand.length * stepMs, maxEvents);
  return run;
}
