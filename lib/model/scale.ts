import { sum } from "../collections";
import type { Model, ModelRun } from "./model";
import { simulate } from "./simulate";

/** Simulating this many attempts takes about a fifth of a second. */
const MAX_ATTEMPTS = 150_000;

/** A model that needs more events is refused, so that it cannot hang a page. */
const MAX_EVENTS = 6_000_000;

/** In one run of a small model, chance can outweigh a change. So up to this many runs are averaged. */
const MOST_RUNS = 12;

/** Returns how many times the whole model can be simulated in the time allowed. */
function countAffordableRuns({ demand, stepMs, layers }: Model): number {
  const fanOut = layers.reduce(
    (attempts, layer) => attempts * (layer.errors.some(Boolean) || layer.workers !== null ? layer.attempts : 1),
    1,
  );
  const operations = (sum(demand) * stepMs) / 1000 + sum(layers.map(({ backlog }) => backlog));
  return MAX_ATTEMPTS / (operations * (layers.length + Math.min(fanOut, 100) / 4));
}

/** Returns the share of a model's operations to simulate. */
export const chooseScale = (model: Model): number => Math.min(1, countAffordableRuns(model));

/**
 * Simulates a large model at a smaller scale, with demand and capacity reduced by the same factor. Simulates a small
 * model several times, and returns the mean.
 */
export function runScaled(model: Model): ModelRun {
  const scale = chooseScale(model);
  const layers = model.layers.map((layer) => {
    const workers = layer.workers && Math.max(1, Math.round(layer.workers * scale));
    // If scaling would leave less than one worker, a single worker is kept and works more slowly.
    const slower = workers && layer.workers ? workers / (layer.workers * scale) : 1;
    return {
      ...layer,
      workers,
      backlog: Math.round(layer.backlog * scale),
      workMs: layer.workMs.map((ms) => ms * slower),
      queueLimit: layer.queueLimit && Math.ceil(layer.queueLimit * scale),
    };
  });
  const scaled = { ...model, layers, demand: model.demand.map((each) => each * scale) };
  const count = Math.max(1, Math.min(MOST_RUNS, Math.floor(countAffordableRuns(model) / 2)));
  const runs = Array.from({ length: count }, (_, at) => simulate(scaled, MAX_EVENTS / count, at + 1));
  const average = (measure: keyof ModelRun): number[] =>
    model.demand.map((_, step) => sum(runs.map((run) => run[measure][step] as number)) / count / scale);
  return {
    demand: average("demand"),
    attempts: average("attempts"),
    useful: average("useful"),
    waiting: average("waiting"),
    deepest: average("deepest"),
  };
}
