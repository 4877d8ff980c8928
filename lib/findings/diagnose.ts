// Runs every rule over a history, drops repeats, and links symptoms to their causes.

import { groupBy } from "../collections";
import { SEVERITIES } from "../config/alert-names";
import { pickCalledService } from "../queries/layers/callee";
import { CallGraph } from "./call-graph";
import { areRelated, isHarmfulDelay, linkCauses, type PlacedFinding } from "./causes";
import { detectConfirmed } from "./confirm";
import { isStillOpen, LULL_MS } from "./episodes";
import { type Finding, type Observation, readSubject } from "./finding";
import type { History } from "./history";
import { type CountedPeriod, type TimeRange, total } from "./periods";
import { RULES } from "./rules";
import { measureShareWithin } from "./window-figures";

const CRITICAL_SHARE = 0.2;

/** The first cases of a condition come by chance, so its start is uncertain by at least this much. */
const START_ERROR_MS = 5000;

function keepStrongest(observations: PlacedFinding[], graph: CallGraph): PlacedFinding[] {
  const kept: PlacedFinding[] = [];
  for (const observation of observations.toSorted((a, b) => (b.strength ?? 0) - (a.strength ?? 0) || 0)) {
    const isRepeat =
      observation.strength !== undefined &&
      kept.some(
        (other) =>
          other.layerHistory !== observation.layerHistory &&
          areRelated(observation, other) &&
          graph.areOnOnePath(observation.layerHistory, other.layerHistory),
      );
    if (!isRepeat) kept.push(observation);
  }
  return kept;
}

function assessHarm(
  kind: Finding["kind"],
  { layer, otherLayers = [], startedAt, endedAt, evidence, delay }: Observation,
  history: History,
): Pick<PlacedFinding, "harm" | "lost" | "severity"> {
  const { standalone, severityIfHarmless = "warning" } = RULES[kind];
  if (standalone) return { ...standalone(evidence), lost: standalone(evidence).harm };
  const layers = history.layerHistories.filter(({ stringId }) => stringId === layer || otherLayers.includes(stringId));
  const count = (sources: { periods: CountedPeriod[] }[]): [demand: number, lost: number] => {
    const during = sources.flatMap(({ periods }) => periods.filter(({ t }) => t >= startedAt && t < endedAt));
    const demand = total(during, ({ totals }) => totals.demand);
    // Unlike the useful share, harm includes queued operations, because waiting is the harm that a backlog does.
    return [demand, demand - total(during, ({ totals }) => totals.outcomes.useful + totals.outcomes.superseded)];
  };
  const [allDemand, allLost] = count([history]);
  const [demand, lostInLayers] = layers.length > 0 ? count(layers) : [allDemand, allLost];
  // One operation can cross several of the layers, so their sum is held to what the whole system lost.
  const worst = { demand: Math.min(demand, allDemand), lost: Math.min(lostInLayers, allLost) };
  // A slight delay loses no operation, so those that were lost meanwhile are the harm of something else.
  const lost = delay && !isHarmfulDelay(delay) ? 0 : worst.lost;
  const harm = Math.max(lost, delay?.operations ?? 0);
  return {
    harm,
    lost,
    severity: lost > CRITICAL_SHARE * worst.demand ? "critical" : harm > 0 ? "warning" : severityIfHarmless,
  };
}

function countHarmWithin(window: TimeRange, placed: PlacedFinding, history: History): number {
  const { kind, startedAt, endedAt, delay, harm, layerHistory } = placed;
  if (startedAt >= window.from && endedAt <= window.to) return harm;
  const share = measureShareWithin(placed, (layerHistory ?? history).periods, window);
  if (RULES[kind].standalone) return Math.round(share * harm);
  const clipped = {
    ...placed,
    startedAt: Math.max(startedAt, window.from),
    endedAt: Math.min(endedAt, window.to),
    delay: delay && { ...delay, operations: Math.round(share * delay.operations) },
  };
  return Math.min(harm, assessHarm(kind, clipped, history).harm);
}

/** A rare call shows its trouble only when it is next made, so its start is uncertain by the time between calls. */
function estimateStartError({ startedAt }: Observation, periods: CountedPeriod[]): number {
  const earlier = periods.filter(({ t, totals }) => t <= startedAt && totals.demand > 0).at(-2);
  return START_ERROR_MS + (earlier ? Math.min(startedAt - earlier.t, Math.max(LULL_MS, 1000 * earlier.seconds)) : 0);
}

function place(kind: Finding["kind"], observation: Observation, history: History, graph: CallGraph): PlacedFinding {
  const layerHistory = history.layerHistories.find(({ stringId }) => stringId === observation.layer);
  return {
    ...observation,
    ...assessHarm(kind, observation, history),
    kind,
    layerHistory,
    around: graph.findGroup(observation.layer ?? 0),
    startErrorMs: estimateStartError(observation, (layerHistory ?? history).periods),
  };
}

const isSamePlace = (a: Observation, b: Observation): boolean =>
  (a.service ?? a.layer) === (b.service ?? b.layer) && readSubject(a) === readSubject(b);

const mostUrgentFirst = (a: Finding, b: Finding): number =>
  Number(b.endedAt === null) - Number(a.endedAt === null) ||
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);

export const worstFirst = (a: Finding, b: Finding): number => mostUrgentFirst(a, b) || b.harm - a.harm;

const earliestFirst = (findings: Finding[] = []): Finding[] => findings.sort((a, b) => a.startedAt - b.startedAt);

/** Returns the causes in order of harm. Each cause is followed by its symptoms. */
export function diagnose(history: History, window: TimeRange): Finding[] {
  const { layerHistories } = history;
  const graph = new CallGraph(layerHistories);
  const observations = Object.entries(RULES).flatMap(([kind, rule]) =>
    keepStrongest(
      detectConfirmed(history, rule.detect, isSamePlace).map((observation) =>
        place(kind as Finding["kind"], observation, history, graph),
      ),
      graph,
    ),
  );
  const buildId = ({ kind, layerHistory, startedAt, shownBy }: PlacedFinding): string =>
    JSON.stringify([kind, layerHistory?.text, readSubject({ shownBy }), startedAt]);
  const causes = linkCauses(
    observations.filter(({ kind }) => !RULES[kind].standalone),
    graph,
  );
  // A long delay to a few operations is worse than a slight delay to many, so added time is compared before harm.
  observations.sort(
    (a, b) => b.lost - a.lost || (b.delay?.totalMs ?? 0) - (a.delay?.totalMs ?? 0) || a.startedAt - b.startedAt,
  );

  const findings = observations.map((observation): Finding => {
    const { kind, layerHistory, startedAt, endedAt, title, action, evidence, shownBy, harm, severity } = observation;
    const cause = causes.get(observation);
    const location = {
      from: layerHistory?.from ?? null,
      to: layerHistory?.to ?? null,
      callee: layerHistory?.callee ?? null,
      service: observation.service ?? (layerHistory ? pickCalledService(layerHistory) : null),
      around: layerHistory ? graph.namesAround(layerHistory) : [],
    };
    return {
      id: buildId(observation),
      kind,
      harm: countHarmWithin(window, observation, history),
      wholeHarm: harm,
      severity,
      ...location,
      startedAt,
      endedAt: isStillOpen(history, endedAt) ? null : endedAt,
      title,
      action,
      evidence,
      shownBy,
      cause: cause ? buildId(cause) : null,
      examples: [],
    };
  });
  const symptoms = groupBy(findings, ({ cause }) => cause);
  return (symptoms.get(null) ?? [])
    .sort(mostUrgentFirst)
    .flatMap((cause) => [cause, ...earliestFirst(symptoms.get(cause.id))]);
}
