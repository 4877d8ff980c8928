// Runs every rule over a history, drops repeats, and links symptoms to their causes.

import { groupBy } from "../collections";
import { FINDING_KINDS, SEVERITIES } from "../config/alert-names";
import { pickCalledService } from "../queries/layers/callee";
import { CallGraph } from "./call-graph";
import { LULL_MS } from "./episodes";
import { type Finding, type Observation, readSubject } from "./finding";
import type { History, LayerHistory } from "./history";
import { type CountedPeriod, periodEnd, total } from "./periods";
import { RULES } from "./rules";

const CRITICAL_SHARE = 0.2;

type PlacedFinding = Observation & {
  kind: Finding["kind"];
  layerHistory: LayerHistory | undefined;
  around: string[] | undefined;
};

const areRelated = (a: PlacedFinding, b: PlacedFinding): boolean =>
  a.startedAt < b.endedAt + LULL_MS &&
  b.startedAt < a.endedAt + LULL_MS &&
  (a.around ?? b.around) === (b.around ?? a.around);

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
  { kind, layerHistory, startedAt, endedAt, evidence }: PlacedFinding,
  history: History,
): Pick<Finding, "harm" | "severity"> {
  const { standalone, severityIfHarmless = "warning" } = RULES[kind];
  if (standalone) return standalone(evidence);
  const during = ((layerHistory ?? history).periods as CountedPeriod[]).filter(
    ({ t }) => t >= startedAt && t < endedAt,
  );
  const demand = total(during, ({ totals }) => totals.demand);
  // Unlike the useful share, harm includes queued operations, because waiting is the harm that a backlog does.
  const harm = demand - total(during, ({ totals }) => totals.outcomes.useful + totals.outcomes.superseded);
  return {
    harm,
    severity: harm > CRITICAL_SHARE * demand ? "critical" : harm > 0 ? "warning" : severityIfHarmless,
  };
}

export const worstFirst = (a: Finding, b: Finding): number =>
  Number(b.endedAt === null) - Number(a.endedAt === null) ||
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
  b.harm - a.harm;

/** Returns the causes in order of harm. Each cause is followed by its symptoms. */
export function diagnose(history: History): Finding[] {
  const { layerHistories, periods, live } = history;
  const graph = new CallGraph(layerHistories);
  const observations = Object.entries(RULES).flatMap(([kind, rule]) =>
    keepStrongest(
      rule.detect(history).map((observation) => ({
        ...observation,
        kind: kind as Finding["kind"],
        layerHistory: layerHistories.find(({ stringId }) => stringId === observation.layer),
        around: graph.findGroup(observation.layer ?? 0),
      })),
      graph,
    ),
  );
  const buildId = ({ kind, layerHistory, startedAt, shownBy }: PlacedFinding): string =>
    JSON.stringify([kind, layerHistory?.text, readSubject({ shownBy }), startedAt]);
  const causeRank = ({ kind }: PlacedFinding): number => FINDING_KINDS.indexOf(kind as (typeof FINDING_KINDS)[number]);
  const causes = new Map<PlacedFinding, PlacedFinding>();
  const roots: PlacedFinding[] = [];
  for (const observation of observations.sort((a, b) => causeRank(a) - causeRank(b) || a.startedAt - b.startedAt)) {
    const explains = (other: PlacedFinding): boolean =>
      other.kind !== observation.kind &&
      areRelated(observation, other) &&
      other.startedAt <= observation.startedAt + 4 * LULL_MS;
    if (RULES[observation.kind].standalone) continue;
    const cause = roots.find(explains);
    if (cause) causes.set(observation, cause);
    else roots.push(observation);
  }

  const last = periods.at(-1);
  const findings = observations.map((observation): Finding => {
    const { kind, layerHistory, startedAt, endedAt, title, action, evidence, shownBy } = observation;
    const cause = causes.get(observation);
    const lasts = live && last !== undefined && periodEnd(last) - endedAt < Math.max(LULL_MS, 1000 * last.seconds);
    const place = {
      from: layerHistory?.from ?? null,
      to: layerHistory?.to ?? null,
      callee: layerHistory?.callee ?? null,
      service: layerHistory ? pickCalledService(layerHistory) : null,
      around: layerHistory ? graph.namesAround(layerHistory) : [],
    };
    return {
      id: buildId(observation),
      kind,
      ...assessHarm(observation, history),
      ...place,
      startedAt,
      endedAt: lasts ? null : endedAt,
      title,
      action,
      evidence,
      shownBy,
      cause: cause ? buildId(cause) : null,
      examples: [],
    };
  });
  const symptoms = groupBy(findings, ({ cause }) => cause);
  return (symptoms.get(null) ?? []).sort(worstFirst).flatMap((cause) => [cause, ...(symptoms.get(cause.id) ?? [])]);
}
