import { sum } from "../collections";
import type { Model, ModelRun } from "./model";
import { simulate } from "./simulate";

/** Simulating this many attempts takes about a fifth of a second. */
const MAX_ATTEMPTS = 150_000;

/** A model that needs more events is refused, so that it cannot hang a page. */
const MAX_EVENTS = 6_000_000;

/** Returns the share of a model's operations to simulate. */
export function chooseScale({ demand, stepMs, layers }: Model): number {
  const fanOut = layers.reduce(
    (attempts, layer) => attempts * (layer.errors.some(Boolean) || layer.workers !== null ? layer.attempts : 1),
    1,
  );
  return Math.min(1, MAX_ATTEMPTS / (((sum(demand) * stepMs) / 1000) * (layers.length + Math.min(fanOut, 100) / 4)));
}

/** Simulates a large model at a smaller scale, with demand and capacity reduced by the same factor. */
export function runScaled(model: Model): ModelRun {
  const scale = chooseScale(model);
  const layers = model.layers.map((layer) => {
    const workers = layer.workers && Math.max(1, Math.round(layer.workers * scale));
    // If scaling would leave less than one worker, a single worker is kept and works more slowly.
    const slower = workers && layer.workers ? workers / (layer.workers * scale) : 1;
    return {
      ...layer,
      workers,
      workMs: layer.workMs.map((ms) => ms * slower),
      queueLimit: layer.queueLimit && Math.ceil(layer.queueLimit * scale),
    };
  });
  const { attempts, useful, waiting, deepest } = simulate(
    {
      ...model,
      layers,
      demand: model.demand.map((each) => each * scale),
    },
    MAX_EVENTS,
  );
  const scaleUp = (values: number[]): number[] => values.map((value) => value / scale);
  return { attempts: scaleUp(attempts), useful: scaleUp(useful), waiting: scaleUp(waiting), deepest: scaleUp(deepest) };
}
