// Turns measurements of single attempts into one value for each time step of a model.

import { groupBy, sum } from "../collections";

/** The value of a time step is the mean of at least this many attempts. Nearby steps supply any that are missing. */
export const MIN_SAMPLES = 8;
/** Measurements from up to this many steps before or after the grid can supply its first and last steps. */
const MARGIN_STEPS = 30;

/** The times of a model's steps, in epoch milliseconds. */
export interface Grid {
  from: number;
  stepMs: number;
  steps: number;
}

export type Measurement = [micros: number, value: number];

export const mean = (values: number[]): number => sum(values) / values.length;

export const quantile = (values: number[], share: number): number | null =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? null;

/** The step may lie before or after the grid. */
export const findStep = ({ from, stepMs }: Grid, micros: number): number => Math.floor((micros / 1000 - from) / stepMs);

/** A step before or after the grid has the value of the nearest step. */
export const readStep = (values: number[], step: number): number =>
  values[Math.min(values.length - 1, Math.max(0, step))] as number;

export function averageByStep(grid: Grid, measurements: Measurement[], otherwise: number): number[] {
  const { steps } = grid;
  const byStep = groupBy(measurements, ([micros]) =>
    Math.min(steps + MARGIN_STEPS, Math.max(-MARGIN_STEPS, findStep(grid, micros))),
  );
  return Array.from({ length: steps }, (_, step) => {
    const near = [...(byStep.get(step) ?? [])];
    for (let away = 1; near.length < MIN_SAMPLES && away <= steps + MARGIN_STEPS; away++)
      near.push(...(byStep.get(step - away) ?? []), ...(byStep.get(step + away) ?? []));
    return near.length ? mean(near.map(([, value]) => value)) : otherwise;
  });
}
