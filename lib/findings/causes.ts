// Links symptoms to their causes. See "Causes and symptoms" in docs/findings.md.

import { FINDING_KINDS } from "../config/alert-names";
import type { CallGraph } from "./call-graph";
import { LULL_MS } from "./episodes";
import type { Finding, Observation } from "./finding";
import type { LayerHistory } from "./history";

export type PlacedFinding = Observation &
  Pick<Finding, "kind" | "harm" | "severity"> & {
    layerHistory: LayerHistory | undefined;
    around: string[] | undefined;
    /** How far off the start may be, because periods have a length and the first cases come by chance. */
    startErrorMs: number;
  };

/** A slow callee explains its caller's own slowness only if it adds at least this share of the caller's delay. */
const EXPLAINED_SHARE = 0.25;
/** A callee that adds less time than this to each call does not make its caller fail. */
const HARMFUL_DELAY_MS = 250;

export const areRelated = (a: PlacedFinding, b: PlacedFinding): boolean =>
  a.startedAt < b.endedAt + LULL_MS &&
  b.startedAt < a.endedAt + LULL_MS &&
  (a.around ?? b.around) === (b.around ?? a.around);

const startsInTime = (cause: PlacedFinding, symptom: PlacedFinding): boolean =>
  cause.startedAt <= symptom.startedAt + Math.max(cause.startErrorMs, symptom.startErrorMs);

/** Trouble in a service's own work follows only from trouble in the same service, or in a service that it depends on. */
function explainsOwnTrouble(cause: PlacedFinding, symptom: PlacedFinding, graph: CallGraph): boolean {
  if (cause.service === undefined || symptom.service === undefined) return true;
  const isSameService = cause.service === symptom.service && cause.kind === "pool_exhausted";
  if (!isSameService && !graph.dependsOn(symptom.service, cause.service)) return false;
  const neededMs = symptom.delay ? EXPLAINED_SHARE * symptom.delay.eachMs : HARMFUL_DELAY_MS;
  return !cause.delay || cause.delay.eachMs >= neededMs;
}

function explains(cause: PlacedFinding, symptom: PlacedFinding, graph: CallGraph): boolean {
  if (cause.kind === symptom.kind && cause.service === undefined) return false;
  if (cause.harm === 0 && symptom.harm > 0) return false;
  return areRelated(cause, symptom) && startsInTime(cause, symptom) && explainsOwnTrouble(cause, symptom, graph);
}

/** Sorts the observations so that a cause comes before anything that it can explain. */
function sortCausesFirst(observations: PlacedFinding[], graph: CallGraph): PlacedFinding[] {
  const rankKind = (kind: Finding["kind"]): number => FINDING_KINDS.indexOf(kind as (typeof FINDING_KINDS)[number]);
  function rank(each: PlacedFinding): number {
    // Of the findings that name an origin, the deepest comes first. A service's pool comes before its own trouble.
    if (each.service !== undefined) {
      const depth = 2 * graph.countDependencies(each.service) + (each.kind === "pool_exhausted" ? 0 : 1);
      return rankKind("dependency_failing") + depth / (depth + 1);
    }
    // Demand that rose after the harm began did not cause it. Users who try again make such a rise.
    const followsHarm = (other: PlacedFinding): boolean =>
      other.harm > 0 && areRelated(other, each) && !startsInTime(each, other);
    return each.kind === "demand_surge" && observations.some(followsHarm) ? FINDING_KINDS.length : rankKind(each.kind);
  }
  const ranks = new Map(observations.map((each) => [each, rank(each)]));
  return observations.toSorted(
    (a, b) => (ranks.get(a) as number) - (ranks.get(b) as number) || a.startedAt - b.startedAt,
  );
}

/**
 * Returns the cause of each symptom. A cause that seems to start a moment after its symptom gets the symptom's start,
 * because the symptom shows that the cause had begun.
 */
export function linkCauses(observations: PlacedFinding[], graph: CallGraph): Map<PlacedFinding, PlacedFinding> {
  const causes = new Map<PlacedFinding, PlacedFinding>();
  /** These can explain others: the causes, and the symptoms that name an origin, whose own cause then stands for them. */
  const candidates: PlacedFinding[] = [];
  for (const observation of sortCausesFirst(observations, graph)) {
    const possible = candidates
      .filter((other) => explains(other, observation, graph))
      .map((other) => causes.get(other) ?? other);
    const [cause] = possible.sort((a, b) => b.harm - a.harm);
    if (cause) causes.set(observation, cause);
    if (!cause || observation.service !== undefined) candidates.push(observation);
  }
  for (const [symptom, cause] of causes) cause.startedAt = Math.min(cause.startedAt, symptom.startedAt);
  return causes;
}
