import type { Imported } from "../runtime";

/** The time that some imported files cover between them. */
export function windowAround(all: Imported[]): Imported["window"] {
  const windows = all.flatMap(({ window }) => window ?? []);
  return windows.length
    ? { from: Math.min(...windows.map(({ from }) => from)), to: Math.max(...windows.map(({ to }) => to)) }
    : null;
}
