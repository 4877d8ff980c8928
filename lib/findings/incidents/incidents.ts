// Joins the bad runs of operations with the findings that go with them. See "Incidents" in docs/findings.md.

import { groupBy } from "../../collections";
import { SEVERITIES, type Severity } from "../../config/alert-names";
import { detectConfirmed } from "../confirm";
import { isStillOpen, LULL_MS } from "../episodes";
import type { Finding } from "../finding";
import type { History } from "../history";
import { type TimeRange, total } from "../periods";
import { RULES } from "../rules";
import { type BadRun, findBadRuns } from "./bad-runs";
import { type Harm, measureHarm } from "./harm";
import { listSubjects } from "./subjects";

export interface StoryEvent {
  at: number;
  kind: "change" | "cause" | "symptom" | "harm" | "end";
  text: string;
}

/** One time of trouble, with its cause and the operations that it harmed. Times are epoch milliseconds. */
export interface DiagnosedIncident {
  from: number;
  /** Null while the incident lasts. */
  to: number | null;
  /** `ongoing` means that it lasts to the end of the data. `unknown` means that it ended, but no useful result followed. */
  state: "ongoing" | "recovered" | "unknown";
  severity: Severity;
  /** The id of the finding that is the cause. Null if no finding explains the harm. */
  cause: string | null;
  /** What happened to all the selected operations. Null if they did not clearly get worse as a whole. */
  overall: Harm | null;
  /** The operation names that clearly got worse. The most harmed comes first. */
  names: (Harm & { name: string })[];
  /** What happened, earliest first. */
  story: StoryEvent[];
}

/** The evidence of one incident. The first finding is the cause. */
interface IncidentParts {
  findings: Finding[];
  runs: BadRun[];
}

const MOST_NAMES = 20;
/** A cause may seem to start this long after the harm, because it can take longer to show. */
const CAUSE_DELAY_MS = 30_000;
/** Findings explain a loss only if they harmed at least this share of the operations that were lost. */
const EXPLAINED_SHARE = 0.25;
const CRITICAL_DROP = 0.2;

type Span = Pick<Finding, "startedAt" | "endedAt">;

const cover = (spans: Span[]): TimeRange => ({
  from: Math.min(...spans.map(({ startedAt }) => startedAt)),
  to: Math.max(...spans.map(({ endedAt }) => endedAt ?? Infinity)),
});

const measureOverlap = (a: TimeRange, b: TimeRange): number => Math.min(a.to, b.to) - Math.max(a.from, b.from);

const findWorstHarm = (findings: Finding[]): number => Math.max(0, ...findings.map(({ wholeHarm }) => wholeHarm));

function canExplain(findings: Finding[], run: BadRun): boolean {
  const [found, bad] = [cover(findings), cover([run])];
  if (findings.every(({ kind }) => RULES[kind].standalone) || measureOverlap(found, bad) <= 0) return false;
  if (found.from > bad.from + CAUSE_DELAY_MS + 1000 * (run.during[0]?.seconds ?? 0)) return false;
  if (run.sign === "slow")
    return findWorstHarm(findings) > 0 || findings.some(({ kind }) => kind === "dependency_slow");
  return run.sign === "retried" || findWorstHarm(findings) >= EXPLAINED_SHARE * total(run.during, ({ lost }) => lost);
}

/** Gives each run to the findings that best explain it. The runs that are left are grouped by time. */
function gatherParts(findings: Finding[], runs: BadRun[]): IncidentParts[] {
  const explained = Array.from(
    groupBy(findings, ({ cause, id }) => cause ?? id).values(),
    (own): IncidentParts => ({ findings: own, runs: [] }),
  );
  const unexplained: IncidentParts[] = [];
  for (const run of runs.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const score = (parts: IncidentParts): number =>
      measureOverlap(cover(parts.findings), cover([run])) * Math.log(2 + findWorstHarm(parts.findings));
    const [best] = explained.filter((parts) => canExplain(parts.findings, run)).sort((a, b) => score(b) - score(a));
    const parts = best ?? unexplained.find((each) => measureOverlap(cover(each.runs), cover([run])) > -LULL_MS);
    if (parts) parts.runs.push(run);
    else unexplained.push({ findings: [], runs: [run] });
  }
  // A surge that is served is worth knowing about, but it is no incident.
  const isHarmless = (parts: IncidentParts): boolean =>
    parts.runs.length === 0 && parts.findings.every(({ severity }) => severity === "info");
  return [...explained.filter((parts) => !isHarmless(parts)), ...unexplained];
}

const countHarmed = ({ lost, slowed }: Harm): number => lost + slowed;

/** Failures also end when operations stop, or wait in a queue, so only a useful result shows a recovery. */
const hasRecovered = ({ subject, endedAt }: BadRun): boolean =>
  subject.periods.some(({ t, useful }) => t >= endedAt && useful > 0);

function judgeState({ runs }: IncidentParts, end: number, history: History): DiagnosedIncident["state"] {
  const recovered = runs.every(hasRecovered);
  if (isStillOpen(history, end)) return "ongoing";
  if (isStillOpen({ ...history, live: true }, end) && !(recovered && runs.length > 0)) return "ongoing";
  return recovered ? "recovered" : "unknown";
}

function describe(parts: IncidentParts, history: History, window: TimeRange): DiagnosedIncident {
  const { findings, runs } = parts;
  const harms = Array.from(
    groupBy(runs, ({ subject }) => subject.name),
    ([name, own]) => ({ name, harm: measureHarm(own, history, window) }),
  );
  const { from, to } = cover([...findings, ...runs]);
  const isCritical =
    findings.some(({ severity }) => severity === "critical") ||
    harms.some(({ harm }) => (harm.usefulDrop ?? 0) > CRITICAL_DROP);
  return {
    from,
    to: isStillOpen(history, to) ? null : to,
    state: judgeState(parts, to, history),
    severity: isCritical ? "critical" : "warning",
    cause: findings[0]?.id ?? null,
    overall: harms.find(({ name }) => name === null)?.harm ?? null,
    names: harms
      .flatMap(({ name, harm }) => (name === null ? [] : { name, ...harm }))
      .sort((a, b) => b.lost - a.lost || countHarmed(b) - countHarmed(a))
      .slice(0, MOST_NAMES),
    story: [],
  };
}

/**
 * Returns the incidents of the whole history, with their harm within `window`. Those that go on come first, and then
 * the worst. `findings` must have each cause before its symptoms.
 */
export function findIncidents(history: History, findings: Finding[], window: TimeRange): DiagnosedIncident[] {
  const runs = detectConfirmed(
    history,
    (each) => listSubjects(each).flatMap(findBadRuns),
    (a, b) => a.sign === b.sign && a.subject.name === b.subject.name,
  );
  return gatherParts(findings, runs)
    .map((parts) => {
      const incident = describe(parts, history, window);
      const lost = Math.max(
        incident.overall?.lost ?? 0,
        total(incident.names, (each) => each.lost),
      );
      return { incident, lost, slowed: total(incident.names, ({ slowed }) => slowed) };
    })
    .sort(
      (a, b) =>
        Number(b.incident.state === "ongoing") - Number(a.incident.state === "ongoing") ||
        SEVERITIES.indexOf(a.incident.severity) - SEVERITIES.indexOf(b.incident.severity) ||
        b.lost - a.lost ||
        b.slowed - a.slowed,
    )
    .map(({ incident }) => incident);
}
