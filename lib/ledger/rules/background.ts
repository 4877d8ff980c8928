// Judges background work, which either succeeded or failed. Nobody waits for it, so it is never late or uncertain.

import type { BackgroundKind } from "../facts/outcomes";
import type { Attempt } from "./attempts";
import type { OutcomeDecision } from "./operation-outcome";

/** A stream that stayed open for this long was working. */
const OPEN_MICROS = 1_000_000;

function hasFailed(kind: BackgroundKind, { outer: { fact } }: Attempt): boolean {
  const { result } = fact.shape;
  // A stream normally ends when its deadline passes or when one end cancels it.
  const wasRenewed =
    kind === "stream" && fact.end - fact.start >= OPEN_MICROS && (result === "gaveUp" || result === "gateway");
  return result !== "ok" && result !== "silent" && !wasRenewed;
}

export function judgeBackground(kind: BackgroundKind, entries: Attempt[]): OutcomeDecision {
  if (entries.some((entry) => hasFailed(kind, entry))) return { outcome: "failed", reason: "noSuccess" };
  const usefulAt = entries.reduce((last, { outer }) => Math.max(last, outer.fact.end), 0);
  return { outcome: "useful", reason: "inTime", usefulAt };
}
