export const JITTERS = ["none", "some", "full"] as const;

/** What an operator can change about one layer. Null means no limit. */
export interface Policy {
  attempts: number;
  /** Retries may be at most this share of first tries. */
  budget: number | null;
  /** The wait before the second try. The wait doubles for each later try. */
  backoffMs: number;
  /** `some` adds up to 10%, and `full` takes anything from none of the wait to all of it. */
  jitter: (typeof JITTERS)[number];
  timeoutMs: number | null;
  workers: number | null;
  /** Requests are refused while this many wait. */
  queueLimit: number | null;
  dropsExpired: boolean;
}

/** One caller and its callee. Each list has a value for every time step. */
export interface ModelLayer extends Policy {
  from: string | null;
  to: string;
  /** The name of the callee. */
  callee: string;
  /** True if the caller does not wait for the work, as with a message. */
  queued: boolean;
  /** The chance that an operation which gets this far makes the call at all. */
  reached: number[];
  /** True if no span states the number of workers, and it was worked out from the queue. */
  workersInferred: boolean;
  /** How many requests wait when the model starts, and for how long the oldest has waited. */
  backlog: number;
  backlogAgeMs: number;
  /** The time that the callee works, not counting its calls. Infinity means an outage. */
  workMs: number[];
  /** The standard deviation of the work time, as a share of `workMs`. */
  variation: number;
  /** The chance that the callee fails an operation. */
  errors: number[];
  /** The chance that the callee fails an operation again, after failing it once. */
  repeats: number[];
  /** The chance that the callee's answer never arrives. */
  lost: number[];
}

/** A chain of layers, each of which calls the next at most once. */
export interface Model {
  stepMs: number;
  /** Operations a second, for each time step. */
  demand: number[];
  /** True if operations arrive at random, and false if they arrive evenly. */
  bursty: boolean;
  /** The share of operations that is refused at the edge. */
  shed: number;
  deadlineMs: number | null;
  /** The chance that an operation which does not enter the first layer is useful, for each time step. */
  usefulElsewhere: number[];
  layers: ModelLayer[];
}

/** The result of a simulation. Each list has a rate a second for every time step, except `waiting`. */
export interface ModelRun {
  /** The operations that arrived, including those that were shed. */
  demand: number[];
  attempts: number[];
  useful: number[];
  /** How many requests were in queues at the end of each step. */
  waiting: number[];
  /** The attempts in the last layer alone. */
  deepest: number[];
}

interface ModelChanges extends Partial<Pick<Model, "shed" | "deadlineMs">> {
  layers: Partial<Policy>[];
}

/** Returns a copy of the model with an operator's changes applied. */
export const applyChanges = (model: Model, { layers, ...whole }: ModelChanges): Model => ({
  ...model,
  ...whole,
  layers: model.layers.map((layer, at) => ({ ...layer, ...layers[at] })),
});
