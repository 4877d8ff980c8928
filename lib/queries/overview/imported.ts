import { sum } from "../../collections";
import { formatCount, plural } from "../../format";
import type { Imported } from "../../runtime";

export const nothingImported = (problems: Imported["problems"] = []): Imported => ({
  spans: 0,
  window: null,
  deadLetters: 0,
  newDeadLetters: 0,
  lacking: { reason: 0, origin: 0, time: 0, id: 0, payload: 0 },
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

const FACTS: Record<keyof Imported["lacking"], string> = {
  reason: "no reason for the failure",
  origin: "no source queue",
  time: "no time, so the time of death is unknown",
  id: "no message id",
  payload: "no payload that can be shown, because it is empty or is not UTF-8 text",
};

/** Returns a sentence for each fact that some of the imported dead letters lack. */
export const describeLacking = (all: Imported[]): string[] =>
  Object.entries(FACTS).flatMap(([name, words]) => {
    const count = sum(all.map(({ lacking }) => lacking[name as keyof typeof FACTS]));
    return count === 0 ? [] : `${plural(count, "dead letter")} ${count === 1 ? "has" : "have"} ${words}.`;
  });

/** Returns the page that shows what the imported files held: their dead letters, or the time that their spans cover. */
export function pageAfterImport(all: Imported[]): string | undefined {
  if (all.some(({ deadLetters }) => deadLetters > 0)) return "/dead-letters";
  const windows = all.flatMap(({ window }) => window ?? []);
  const [from, to] = [Math.min(...windows.map((each) => each.from)), Math.max(...windows.map((each) => each.to))];
  return windows.length ? `/?from=${from}&to=${to}` : undefined;
}
