import { randomUUID } from "node:crypto";
import { SEVERITIES, type Severity } from "../config/alert-names";
import type { AlertRule } from "../config/alerts";
import {
  type Alert,
  type AlertState,
  type Breach,
  type Incident,
  type IncidentEvent,
  isSilenced,
  type Notification,
  type Silence,
} from "./state";

/** What has been firing for longer than this is old news, and must not swallow a new alert. */
const RELATED_MS = 2 * 3_600_000;
const LONGEST_LOG = 200;

export interface RuleReading {
  rule: AlertRule;
  breaches: Breach[];
  /** Why an alert that is not among the breaches may not have recovered. Null if it has. */
  doubt(alert: Alert): string | null;
}

export interface Advance {
  state: AlertState;
  ended: Incident[];
  notifications: Notification[];
}

const rankOf = ({ severity }: { severity: Severity }): number => SEVERITIES.indexOf(severity);

function note(incident: Incident | undefined, happening: IncidentEvent): void {
  if (incident && incident.log.push(happening) > LONGEST_LOG) incident.log.splice(LONGEST_LOG / 2, 1);
}

/** Those that are still to be watched. */
function revised(state: AlertState, readings: RuleReading[], silences: Silence[], now: number): Alert[] {
  const kept = state.alerts.filter((alert) => {
    const reading = readings.find(({ rule }) => rule.name === alert.rule);
    const breach = reading?.breaches.find(({ subject }) => subject === alert.subject);
    const end = (what: IncidentEvent["what"], text: string): false => {
      note(
        state.open.find(({ id }) => id === alert.incident),
        { at: now, what, rule: alert.rule, text },
      );
      return false;
    };
    if (!reading) return end("dropped", "Its rule was removed.");
    if (breach) return Object.assign(alert, breach, { wellSince: null, unknown: null });
    if (alert.firedAt === null) return false;
    alert.unknown = reading.doubt(alert);
    alert.wellSince = alert.unknown ? null : (alert.wellSince ?? now);
    if (alert.unknown && isSilenced(alert, silences)) return end("dropped", `It is silenced, and ${alert.unknown}.`);
    return now - (alert.wellSince ?? Infinity) < reading.rule.recoverAfter || end("recovered", "It has recovered.");
  });
  const fresh = readings.flatMap(({ rule, breaches }) =>
    breaches
      .filter(({ subject }) => !kept.some((alert) => alert.rule === rule.name && alert.subject === subject))
      .map((breach) => ({
        ...breach,
        rule: rule.name,
        since: now,
        firedAt: null,
        wellSince: null,
        unknown: null,
        incident: null,
      })),
  );
  return [...kept, ...fresh];
}

function fire(alert: Alert, { alerts, open }: AlertState, now: number): void {
  const related = alerts.find(
    ({ firedAt, explains }) =>
      firedAt !== null && now - firedAt < RELATED_MS && explains.some((name) => alert.around.includes(name)),
  );
  const { rule, severity, sentence, path } = alert;
  const id = related?.incident ?? randomUUID();
  if (!related)
    open.push({
      id,
      startedAt: now,
      endedAt: null,
      title: sentence,
      action: null,
      path,
      rule,
      severity,
      announced: [],
      log: [],
    });
  Object.assign(alert, { firedAt: now, incident: id });
  note(
    open.find((incident) => incident.id === id),
    { at: now, what: "fired", rule, text: sentence },
  );
}

function notificationOf(
  event: Notification["event"],
  { log: _, ...incident }: Incident,
  alerts: Alert[],
  at: number,
): Notification {
  return structuredClone({
    event,
    at,
    incident,
    alerts: alerts.map(({ rule, severity, sentence }) => ({ rule, severity, sentence })),
  });
}

/** An incident is announced once, and again only if it becomes more severe. */
function announcement(incident: Incident, own: Alert[], silences: Silence[], now: number): Notification[] {
  const audible = own
    .filter((alert) => !isSilenced(alert, silences) && alert.wellSince === null)
    .sort((a, b) => rankOf(a) - rankOf(b));
  const [worst] = audible;
  const last = incident.announced.at(-1);
  const cause = audible.find((alert) => alert.cause)?.cause;
  Object.assign(incident, cause);
  if (!worst || (last && rankOf(worst) >= rankOf({ severity: last }))) return [];
  Object.assign(
    incident,
    { severity: worst.severity, path: worst.path },
    cause ?? { title: worst.sentence, action: null },
  );
  incident.announced.push(worst.severity);
  note(incident, { at: now, what: "notified", rule: worst.rule, text: `Raised as ${worst.severity}.` });
  return [notificationOf(last ? "escalated" : "firing", incident, audible, now)];
}

/** Moves every alert on by one evaluation. It has no effects: the caller commits the state with the notices. */
export function advanceAlerts(before: AlertState, readings: RuleReading[], silences: Silence[], now: number): Advance {
  const state = structuredClone(before);
  state.alerts = revised(state, readings, silences, now);
  const holds = new Map(readings.map(({ rule }) => [rule.name, rule.for]));
  const due = state.alerts.filter(
    ({ firedAt, since, rule }) => firedAt === null && now - since >= (holds.get(rule) as number),
  );
  // Those that explain the most go first, so that the rest can join them.
  for (const alert of due.sort((a, b) => b.explains.length - a.explains.length)) fire(alert, state, now);
  const notifications = state.open.flatMap((incident) => {
    const own = state.alerts.filter((alert) => alert.incident === incident.id);
    if (own.length > 0) return announcement(incident, own, silences, now);
    incident.endedAt = now;
    const recovered = !incident.log.some(({ at, what }) => at === now && what === "dropped");
    return incident.announced.length > 0 ? [notificationOf(recovered ? "resolved" : "closed", incident, [], now)] : [];
  });
  const ended = state.open.filter(({ endedAt }) => endedAt !== null);
  return { state: { ...state, open: state.open.filter(({ endedAt }) => endedAt === null) }, ended, notifications };
}
