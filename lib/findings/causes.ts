// Links symptoms to their causes. See "Causes and symptoms" in docs/findings.md.

import { FINDING_KINDS } from "../config/alert-names";
import type { CallGraph } from "./call-graph";
import { LULL_MS } from "./episodes";
import type { Finding, Observation } from "./finding";
import { type LayerHistory, nameCallee } from "./history";

export type PlacedFinding = Observation &
  Pick<Finding, "kind" | "harm" | "severity"> & {
    layerHistory: LayerHistory | undefined;
    around: string[] | undefined;
    /** The operations that were not useful. Unlike `harm`, this leaves out those that were only slowed. */
    lost: number;
    /** How far off the start may be, because periods have a length and the first cases come by chance. */
    startErrorMs: number;
  };

type Delay = NonNullable<Observation["delay"]>;

/** A slow callee explains its caller's own slowness only if it adds these shares of the caller's delay. */
const EXPLAINED_SHARE = { each: 0.25, total: 0.05 };
/** Trouble that has not spread to a caller within this time is not the reason for that caller's own trouble. */
const LONGEST_SPREAD_MS = 120_000;
/** A callee that adds less time than this to each call does not make its caller fail. */
const HARMFUL_DELAY_MS = 250;

export const isHarmfulDelay = ({ eachMs, timesOut }: Delay): boolean => timesOut || eachMs >= HARMFUL_DELAY_MS;

const accountsFor = (cause: Delay, symptom: Delay): boolean =>
  cause.eachMs >= EXPLAINED_SHARE.each * symptom.eachMs && cause.totalMs >= EXPLAINED_SHARE.total * symptom.totalMs;

export const areRelated = (a: PlacedFinding, b: PlacedFinding): boolean =>
  a.startedAt < b.endedAt + LULL_MS &&
  b.startedAt < a.endedAt + LULL_MS &&
  (a.around ?? b.around) === (b.around ?? a.around);

const startsInTime = (cause: PlacedFinding, symptom: PlacedFinding): boolean =>
  cause.startedAt <= symptom.startedAt + Math.max(cause.startErrorMs, symptom.startErrorMs);

/** Returns the service whose work an observation is about. It is undefined for a queue, or for the whole system. */
const findService = ({ service, layerHistory }: PlacedFinding): string | undefined =>
  service ?? (layerHistory && layerHistory.callees[0]?.kind !== "queue" ? nameCallee(layerHistory) : undefined);

/** Trouble spreads from its origin to the services that depend on it, and only if it is large enough. */
function spreadsTo(cause: PlacedFinding, symptom: PlacedFinding, graph: CallGraph): boolean {
  const affected = findService(symptom);
  if (cause.service === undefined || affected === undefined) return true;
  if (cause.service === affected) return symptom.service === undefined || cause.kind === "pool_exhausted";
  const canSpread = graph.dependsOn(affected, cause.service) && symptom.startedAt - cause.startedAt < LONGEST_SPREAD_MS;
  if (symptom.service !== undefined && !canSpread) return false;
  const isLargeEnough =
    !cause.delay || (symptom.delay ? accountsFor(cause.delay, symptom.delay) : isHarmfulDelay(cause.delay));
  // Retries above the origin repeat the calls beside it too, and a fallback takes its load.
  return (
    isLargeEnough &&
    (graph.dependsOn(affected, cause.service) || graph.dependsOn(symptom.layerHistory?.from ?? "", cause.service))
  );
}

function explains(cause: PlacedFinding, symptom: PlacedFinding, graph: CallGraph): boolean {
  if (cause.kind === symptom.kind && cause.service === undefined) return false;
  if ((cause.harm === 0 && symptom.harm > 0) || (cause.lost === 0 && symptom.lost > 0 && !symptom.delay)) return false;
  return areRelated(cause, symptom) && startsInTime(cause, symptom) && spreadsTo(cause, symptom, graph);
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
    const isAtOrigin = ({ service }: PlacedFinding): number =>
      Number(service !== undefined && service === findService(observation));
    const [nearest] = candidates
      .filter((other) => explains(other, observation, graph))
      .sort((a, b) => isAtOrigin(b) - isAtOrigin(a) || b.lost - a.lost || b.harm - a.harm);
    const cause = nearest && (causes.get(nearest) ?? nearest);
    if (cause) causes.set(observation, cause);
    if (!cause || observation.service !== undefined) candidates.push(observation);
  }
  for (const [symptom, cause] of causes) cause.startedAt = Math.min(cause.startedAt, symptom.startedAt);
  return causes;
}
