// Measures a rule on `usefulDrop`. It raises one alert for each incident in which useful results have fallen that far.

import type { AlertRule } from "../config/alerts";
import { findIncidents } from "../findings/incidents/incidents";
import { describeHarm, listHarms, type NamedHarm } from "../findings/incidents/words";
import { capitalise, formatDuration } from "../format";
import type { RuleReading } from "./advance";
import { buildPath } from "./breach";
import { groupByCause } from "./cause";
import { type AlertQueries, type AlertSelection, DIAGNOSED_MS } from "./queries";
import type { Breach } from "./state";

/** An operation is busy enough to raise an alert if it lost this many in the rule's window. */
const FEWEST_LOST = 10;
/** This bounds the queries of one evaluation when very many names are in trouble. */
const MOST_WATCHED = 50;

const toSubject = ({ name }: NamedHarm): string => name ?? "";

/** Returns those of the subjects that had no useful result, which therefore cannot be said to have recovered. */
async function findUnserved(queries: AlertQueries, window: AlertSelection, subjects: string[]): Promise<Set<string>> {
  const unserved = new Set<string>();
  for (const subject of subjects.slice(0, MOST_WATCHED)) {
    const { outcomes } = await queries.summary(subject ? { ...window, name: subject } : window);
    if (outcomes.useful === 0) unserved.add(subject);
  }
  return unserved;
}

async function findBreaches(
  rule: AlertRule,
  queries: AlertQueries,
  window: AlertSelection,
  alerted: string[],
): Promise<Breach[]> {
  const examination = await queries.examine(rule.where, Math.max(rule.over, DIAGNOSED_MS));
  if (!examination?.diagnosis.incidents.some(({ to }) => to === null)) return [];
  const { history, diagnosis } = examination;
  const groups = groupByCause(diagnosis.findings);
  const isAlerted = (harm: NamedHarm): boolean => alerted.includes(toSubject(harm));
  // One name that has always failed has not collapsed. An alert that is firing outlives the data from before its start.
  const hasCollapsed = (harm: NamedHarm): boolean =>
    harm.to === null &&
    harm.signs.includes("lost") &&
    (harm.usefulDrop ?? 0) > (rule.above as number) &&
    (isAlerted(harm) || (harm.lost >= FEWEST_LOST && (harm.name === null || harm.usualUsefulShare !== null)));
  const breaches: Breach[] = [];
  for (const incident of findIncidents(history, diagnosis.findings, window)) {
    const collapsed = listHarms(incident).filter(hasCollapsed);
    const [worst] = collapsed;
    if (!worst) continue;
    const group = groups.get(incident.cause ?? "");
    const { names } = await queries.findTroubledLayer(window, "usefulShare");
    const around = [...new Set([...(group?.around ?? []), ...names])];
    breaches.push({
      // The alert keeps its first subject, so that it stays one alert while the harm spreads.
      subject: toSubject(collapsed.find(isAlerted) ?? worst),
      severity: rule.severity ?? "warning",
      sentence: `${capitalise(describeHarm(worst, false) as string)}, over the last ${formatDuration(window.to - Math.max(window.from, worst.from))}${history.arrived ? " (estimated from sampled spans)" : ""}.`,
      path: buildPath("/", { ...rule.where, from: incident.from - DIAGNOSED_MS, to: queries.now }),
      around,
      explains: around,
      layer: null,
      cause: group?.cause ?? null,
      startedAt: incident.from,
    });
  }
  return breaches.filter(({ subject }, at) => breaches.findIndex((other) => other.subject === subject) === at);
}

export async function readUsefulDrop(rule: AlertRule, queries: AlertQueries): Promise<Omit<RuleReading, "rule">> {
  const window = await queries.resolveWindow(rule);
  const alerted = queries.alerts.flatMap((alert) => (alert.rule === rule.name ? alert.subject : []));
  const [loss, unserved] = [await queries.loss(), await findUnserved(queries, window, alerted)];
  return {
    breaches: await findBreaches(rule, queries, window, alerted),
    doubt: ({ subject }) => loss(null) ?? (unserved.has(subject) ? "none of its operations has been useful" : null),
  };
}
