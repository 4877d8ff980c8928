// Tells an incident as a short list of events: what changed, what followed, who was harmed, and how it ended.

import { groupBy } from "../../collections";
import { formatDuration, plural } from "../../format";
import { loadTraitReader } from "../../queries/core/traits";
import { describeChange, findChanges } from "../../queries/overview/changes";
import type { Store } from "../../store/store";
import type { Finding } from "../finding";
import type { History } from "../history";
import { periodEnd, type SystemPeriod } from "../periods";
import type { DiagnosedIncident, StoryEvent } from "./incidents";
import { describeHarm, isOver, listHarms, shortenTitle } from "./words";

/** Only the worst incidents get their story. */
const MOST_STORIES = 10;
const MOST = { changes: 3, symptoms: 3, harms: 3 };
/** A change belongs to the story if it came at most this long before the incident. */
const CHANGE_LEAD_MS = 300_000;
/** The time of a change is given as a range if its period is longer than this. */
const EXACT_SECONDS = 10;
/** A cause that ended this long before the incident did gets an event of its own. */
const OUTLASTED_MS = 20_000;

const ORDER: StoryEvent["kind"][] = ["change", "cause", "symptom", "harm", "end"];

async function listChanges(store: Store, all: SystemPeriod[], { from, to }: DiagnosedIncident): Promise<StoryEvent[]> {
  // The earlier half of this time shows which versions were running already.
  const periods = all.filter((period) => periodEnd(period) > from - 2 * CHANGE_LEAD_MS && period.t <= (to ?? Infinity));
  const readTraits = await loadTraitReader(
    store,
    periods.map(({ aggregates }) => aggregates.traits),
    ["service", "version", "policy"],
  );
  const measureDistance = ({ at }: StoryEvent): number => Math.min(Math.abs(at - from), Math.abs(at - (to ?? from)));
  return findChanges(periods.map(({ t, aggregates }) => ({ t, traits: readTraits(aggregates.traits) })))
    .flatMap((change): StoryEvent[] => {
      const period = periods.find(({ t }) => t === change.t) as SystemPeriod;
      const range = period.seconds > EXACT_SECONDS ? `, within ${formatDuration(1000 * period.seconds)} of this` : "";
      const event = { at: change.t, kind: "change" as const, text: describeChange(change) + range };
      return periodEnd(period) > from - CHANGE_LEAD_MS ? [event] : [];
    })
    .sort((a, b) => measureDistance(a) - measureDistance(b))
    .slice(0, MOST.changes);
}

function listFindings(incident: DiagnosedIncident, findings: Finding[]): StoryEvent[] {
  const { cause, to } = incident;
  const origin = findings.find(({ id }) => id === cause);
  if (!origin) return [];
  const begin = (kind: StoryEvent["kind"], finding: Finding): StoryEvent => ({
    at: finding.startedAt,
    kind,
    text: shortenTitle(finding, isOver(incident, finding.endedAt)),
  });
  const symptoms = groupBy(
    findings.filter((each) => each.cause === cause),
    ({ kind }) => kind,
  );
  const events = [
    begin("cause", origin),
    ...Array.from(symptoms.values(), ([first]) => begin("symptom", first as Finding)).slice(0, MOST.symptoms),
  ];
  if (origin.endedAt !== null && (to ?? Infinity) - origin.endedAt >= OUTLASTED_MS)
    events.push({ at: origin.endedAt, kind: "end", text: "The cause was last seen, but the trouble went on" });
  return events;
}

function listHarmEvents(incident: DiagnosedIncident): StoryEvent[] {
  const events = listHarms(incident).flatMap((harm): StoryEvent[] => {
    const text = describeHarm(harm, isOver(incident, harm.to));
    return text ? [{ at: harm.from, kind: "harm", text }] : [];
  });
  const shown = events.slice(0, MOST.harms);
  const more = events.slice(MOST.harms);
  if (more.length <= 1) return events;
  const at = Math.max(Math.min(...more.map((event) => event.at)), ...shown.map((event) => event.at));
  return [...shown, { at, kind: "harm", text: `${plural(more.length, "more kind")} of operation got worse` }];
}

function listEnd({ from, to, state }: DiagnosedIncident): StoryEvent[] {
  if (to === null) return [];
  const text = {
    recovered: `It recovered after ${formatDuration(to - from)}`,
    ongoing: "The data ends, and it had not recovered",
    unknown: "It was last seen, but nothing shows that it recovered",
  }[state];
  return [{ at: to, kind: "end", text }];
}

export async function addStories(
  store: Store,
  { periods }: History,
  incidents: DiagnosedIncident[],
  findings: Finding[],
): Promise<DiagnosedIncident[]> {
  const told: DiagnosedIncident[] = [];
  for (const incident of incidents.slice(0, MOST_STORIES)) {
    const story = [
      ...(await listChanges(store, periods, incident)),
      ...listFindings(incident, findings),
      ...listHarmEvents(incident),
      ...listEnd(incident),
    ].sort((a, b) => a.at - b.at || ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
    told.push({ ...incident, story });
  }
  return [...told, ...incidents.slice(MOST_STORIES)];
}
