import type { PolicyChanges } from "./changes";

export const JITTERS = ["none", "some", "full"] as const;

/** What an operator can change about one layer. Null is no limit. */
export interface Policy {
  attempts: number;
  /** Retries may be at most this share of first tries. */
  budget: number | null;
  /** Before the second try. It doubles after that. */
  backoffMs: number;
  /** `some` adds up to 10%, and `full` takes anything from none of the wait to all of it. */
  jitter: (typeof JITTERS)[number];
  timeoutMs: number | null;
  workers: number | null;
  /** Requests are refused while this many wait. */
  queueLimit: number | null;
  dropsExpired: boolean;
}

/** One caller and its callee. Each list has a value for every step of time. */
export interface ModelLayer extends Policy {
  from: string | null;
  to: string;
  /** Its caller does not wait for the work, as with a message. */
  queued: boolean;
  /** The callee's own work, less any calls. Infinity is an outage. */
  workMs: number[];
  /** The standard deviation of that, as a share of it. */
  variation: number;
  /** The chance that the callee fails an operation, and that it does so again once it has. */
  errors: number[];
  repeats: number[];
  /** The chance that its answer never arrives. */
  lost: number[];
}

/** A chain of layers, each of which calls the next once. */
export interface Model {
  stepMs: number;
  /** Operations a second. */
  demand: number[];
  /** Whether they arrive at random, or evenly. */
  bursty: boolean;
  /** The share that is refused at the edge. */
  shed: number;
  deadlineMs: number | null;
  layers: ModelLayer[];
}

/** Each is a rate, with a value for every step; `waiting` is how many were in queues at the step's end. */
export interface ModelRun {
  attempts: number[];
  useful: number[];
  waiting: number[];
  /** In the last layer alone. */
  deepest: number[];
}

export const changed = (model: Model, { layers, ...whole }: PolicyChanges): Model => ({
  ...model,
  ...whole,
  layers: model.layers.map((layer, at) => ({ ...layer, ...layers[at] })),
});
