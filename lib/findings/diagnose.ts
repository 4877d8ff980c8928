import { groupBy } from "../collections";
import { KINDS, SEVERITIES } from "../config/alert-names";
import { CallGraph } from "./call-graph";
import { LULL_MS } from "./episodes";
import type { Finding, Observation } from "./finding";
import { readSubject } from "./finding";
import type { History, LayerHistory } from "./history";
import { type Cohort, periodEnd, total } from "./moments";
import { RULES } from "./rules";

const CRITICAL_SHARE = 0.2;

type PlacedFinding = Observation & {
  kind: Finding["kind"];
  track: LayerHistory | undefined;
  around: string[] | undefined;
};

const together = (a: PlacedFinding, b: PlacedFinding): boolean =>
  a.startedAt < b.endedAt + LULL_MS &&
  b.startedAt < a.endedAt + LULL_MS &&
  (a.around ?? b.around) === (b.around ?? a.around);

function strongest(signs: PlacedFinding[], graph: CallGraph): PlacedFinding[] {
  const kept: PlacedFinding[] = [];
  for (const sign of signs.toSorted((a, b) => (b.strength ?? 0) - (a.strength ?? 0) || 0)) {
    const echo =
      sign.strength !== undefined &&
      kept.some(
        (other) => other.track !== sign.track && together(sign, other) && graph.inLine(sign.track, other.track),
      );
    if (!echo) kept.push(sign);
  }
  return kept;
}

function weigh(
  { kind, track, startedAt, endedAt, evidence }: PlacedFinding,
  history: History,
): Pick<Finding, "harm" | "severity"> {
  const { standalone, severityIfHarmless = "warning" } = RULES[kind];
  if (standalone) return { harm: standalone.countHarm(evidence), severity: standalone.severity };
  const during = ((track ?? history).moments as Cohort[]).filter(({ t }) => t >= startedAt && t < endedAt);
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

/** Causes come in order of harm, each followed by its symptoms. */
export function diagnose(history: History): Finding[] {
  const { tracks, moments, live } = history;
  const graph = new CallGraph(tracks);
  const signs = Object.entries(RULES).flatMap(([kind, rule]) =>
    strongest(
      rule.detect(history).map((sign) => ({
        ...sign,
        kind: kind as Finding["kind"],
        track: tracks.find(({ stringId }) => stringId === sign.layer),
        around: graph.groupOf(sign.layer ?? 0),
      })),
      graph,
    ),
  );
  const idOf = ({ kind, track, startedAt, shownBy }: PlacedFinding): string =>
    JSON.stringify([kind, track?.text, readSubject({ shownBy }), startedAt]);
  const rankOf = ({ kind }: PlacedFinding): number => KINDS.indexOf(kind as (typeof KINDS)[number]);
  const causes = new Map<PlacedFinding, PlacedFinding>();
  const roots: PlacedFinding[] = [];
  for (const sign of signs.sort((a, b) => rankOf(a) - rankOf(b) || a.startedAt - b.startedAt)) {
    const explains = (other: PlacedFinding): boolean =>
      other.kind !== sign.kind && together(sign, other) && other.startedAt <= sign.startedAt + 4 * LULL_MS;
    if (RULES[sign.kind].standalone) continue;
    const cause = roots.find(explains);
    if (cause) causes.set(sign, cause);
    else roots.push(sign);
  }

  const last = moments.at(-1);
  const findings = signs.map((sign): Finding => {
    const { kind, track, startedAt, endedAt, title, action, evidence, shownBy } = sign;
    const cause = causes.get(sign);
    const lasts = live && last !== undefined && periodEnd(last) - endedAt < Math.max(LULL_MS, 1000 * last.seconds);
    const place = { from: track?.from ?? null, to: track?.to ?? null, around: track ? graph.namesAround(track) : [] };
    return {
      id: idOf(sign),
      kind,
      ...weigh(sign, history),
      ...place,
      startedAt,
      endedAt: lasts ? null : endedAt,
      title,
      action,
      evidence,
      shownBy,
      cause: cause ? idOf(cause) : null,
      examples: [],
    };
  });
  const symptoms = groupBy(findings, ({ cause }) => cause);
  return (symptoms.get(null) ?? []).sort(worstFirst).flatMap((cause) => [cause, ...(symptoms.get(cause.id) ?? [])]);
}
