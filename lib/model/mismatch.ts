// Checks a model against what was measured. A model that cannot reproduce the past must not predict a change.

import { sum } from "../collections";
import { formatShare } from "../format";
import { ratio } from "../queries/core/counts";
import type { ModelRun } from "./model";
import type { SeededModel } from "./what-if";

/** The window is compared in parts, so that too many results in one part cannot make up for too few in another. */
const MOST_PARTS = 6;
const SHORTEST_PART_MS = 10_000;
/** The model may be off by this share of demand, plus a share of the useful or the lost results, whichever are fewer. */
const ALLOWED = { ofDemand: 0.03, ofFewer: 0.2 };
/** Trouble had begun before the window if less than this share of the first part's demand was served. */
const CALM_SHARE = 0.8;

/** Why a model gives no prediction. */
export interface Mismatch {
  sentence: string;
  /** What the user can change so that the model fits, easiest first. */
  advice: string[];
}

type Results = Pick<ModelRun, "demand" | "useful">;

/** Results count when they complete, so a draining backlog can give more results than there is demand. */
export const computeServedShare = ({ demand, useful }: Results): number | null =>
  ratio(Math.min(sum(useful), sum(demand)), sum(demand));

function divideWindow(
  { model, measured }: SeededModel,
  run: ModelRun,
): Record<"demand" | "measured" | "modelled", number>[] {
  const { stepMs, demand: rates } = model;
  const parts = Math.max(1, Math.min(MOST_PARTS, Math.floor((rates.length * stepMs) / SHORTEST_PART_MS), rates.length));
  const findEdge = (part: number): number => Math.round((part * rates.length) / parts);
  return Array.from({ length: parts }, (_, part) => {
    const count = (values: number[]): number => (sum(values.slice(findEdge(part), findEdge(part + 1))) * stepMs) / 1000;
    const demand = count(rates);
    // Random arrivals give the run a little more or less demand than there was.
    return {
      demand,
      measured: count(measured.useful),
      modelled: count(run.useful) * (ratio(demand, count(run.demand)) ?? 1),
    };
  });
}

function listAdvice({ model: { layers } }: SeededModel, startsInTrouble: boolean): string[] {
  const unlimited = layers.filter(
    ({ workers, timeoutMs, queued }) => workers === null && (queued || timeoutMs !== null),
  );
  const untraced = layers.find(({ from, timeoutMs }) => from === null && timeoutMs !== null);
  return [
    startsInTrouble && "Start the window before the trouble began.",
    `Keep the window to one incident. The model follows only one chain of calls, which here ends at ${layers.at(-1)?.callee}.`,
    unlimited.length > 0 &&
      `Set bulkhead.limit and attempt.queued_ms on the spans that handle the work for ${unlimited.map(({ callee }) => callee).join(" and ")}. Without them the model knows no capacity there, so nothing can queue.`,
    untraced &&
      `Trace the callers of ${untraced.callee}. They gave up waiting, and the model cannot see their timeouts and retries.`,
  ].filter((advice) => typeof advice === "string");
}

/** Returns null if the run with nothing changed is close enough to what was measured. */
export function findMismatch(seeded: SeededModel, asItWas: ModelRun): Mismatch | null {
  const parts = divideWindow(seeded, asItWas);
  const [demand, useful] = [sum(parts.map((part) => part.demand)), sum(parts.map((part) => part.measured))];
  const error = sum(parts.map(({ measured, modelled }) => Math.abs(modelled - measured)));
  // Half the square root of a count is the largest standard deviation that chance gives to its successes.
  const chance = sum(parts.map((part) => Math.sqrt(part.demand) / 2));
  const fewer = Math.max(0, Math.min(useful, demand - useful));
  if (error <= ALLOWED.ofDemand * demand + ALLOWED.ofFewer * fewer + chance) return null;

  const [modelledShare, measuredShare] = [asItWas, { demand: seeded.model.demand, ...seeded.measured }].map((results) =>
    formatShare(computeServedShare(results)),
  );
  const isTotalClose = Math.abs(sum(parts.map(({ modelled }) => modelled)) - useful) < error / 2;
  const startsInTrouble = parts.slice(0, 1).some((first) => first.measured < CALM_SHARE * first.demand);
  return {
    sentence: `With nothing changed, the model serves ${modelledShare} of demand, and ${measuredShare} was measured.${isTotalClose ? " Its results also come at other times than the real ones did." : ""}`,
    advice: listAdvice(seeded, startsInTrouble),
  };
}
