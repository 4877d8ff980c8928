import { sum } from "../../collections";
import { formatCount, plural } from "../../format";
import type { Imported } from "../../runtime";

export const nothingImported = (problems: Imported["problems"] = []): Imported => ({
  spans: 0,
  window: null,
  deadLetters: 0,
  newDeadLetters: 0,
  skipped: problems.length,
  problems,
});

/** Says in words what the imported files held. */
export function describeImports(all: Imported[]): string {
  const [spans, deadLetterCount, added] = (["spans", "deadLetters", "newDeadLetters"] as const).map((name) =>
    sum(all.map((each) => each[name])),
  ) as [number, number, number];
  const dead = plural(deadLetterCount, "dead letter") + (added < deadLetterCount ? ` (${formatCount(added)} new)` : "");
  return deadLetterCount === 0 ? plural(spans, "span") : spans === 0 ? dead : `${plural(spans, "span")} and ${dead}`;
}

/** Returns the page that shows what the imported files held: their dead letters, or the time that their spans cover. */
export function pageAfterImport(all: Imported[]): string | undefined {
  if (all.some(({ deadLetters }) => deadLetters > 0)) return "/dead-letters";
  const windows = all.flatMap(({ window }) => window ?? []);
  const [from, to] = [Math.min(...windows.map((each) => each.from)), Math.max(...windows.map((each) => each.to))];
  return windows.length ? `/?from=${from}&to=${to}` : undefined;
}
