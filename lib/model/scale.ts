import { sum } from "../collections";
import type { Model, ModelRun } from "./model";
import { simulate } from "./simulate";

/** About a fifth of a second's work. */
const MOST_ATTEMPTS = 150_000;

/** A model that needs more is refused, rather than left to hang a page. */
const MOST_EVENTS = 6_000_000;

/** The share of a model's operations that is played. */
export function chooseScale({ demand, stepMs, layers }: Model): number {
  const fanOut = layers.reduce(
    (attempts, layer) => attempts * (layer.errors.some(Boolean) || layer.workers !== null ? layer.attempts : 1),
    1,
  );
  return Math.min(1, MOST_ATTEMPTS / (((sum(demand) * stepMs) / 1000) * (layers.length + Math.min(fanOut, 100) / 4)));
}

/** Plays a large model in miniature: less demand, on as much less capacity. */
export function runScaled(model: Model): ModelRun {
  const scale = chooseScale(model);
  const layers = model.layers.map((layer) => {
    const workers = layer.workers && Math.max(1, Math.round(layer.workers * scale));
    // Where there would be less than one worker, the one that there is works more slowly.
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
    MOST_EVENTS,
  );
  const up = (values: number[]): number[] => values.map((value) => value / scale);
  return { attempts: up(attempts), useful: up(useful), waiting: up(waiting), deepest: up(deepest) };
}
