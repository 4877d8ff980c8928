import { randomUUID } from "node:crypto";
import { SEVERITIES, type Severity } from "../config/alert-names";
import type { AlertRule } from "../config/alerts";
import { beganAfter, chooseCause } from "./cause";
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

/** An alert that has been firing for longer than this does not draw new alerts into its incident. */
const RELATED_MS = 2 * 3_600_000;
const LONGEST_LOG = 200;

export interface RuleReading {
  rule: AlertRule;
  breaches: Breach[];
  /**
   * For an alert that is not among the breaches, returns the reason to doubt its recovery, or null if it has recovered.
   */
  doubt(alert: Alert): string | null;
}

export interface AlertChanges {
  state: AlertState;
  ended: Incident[];
  notifications: Notification[];
}

const rankSeverity = ({ severity }: { severity: Severity }): number => SEVERITIES.indexOf(severity);

function logEvent(incident: Incident | undefined, event: IncidentEvent): void {
  if (incident && incident.log.push(event) > LONGEST_LOG) incident.log.splice(LONGEST_LOG / 2, 1);
}

/**
 * Applies the readings to the existing alerts, adds an alert for each new breach, and leaves out the alerts that have
 * ended.
 */
function updateAlerts(state: AlertState, readings: RuleReading[], silences: Silence[], now: number): Alert[] {
  const kept = state.alerts.filter((alert) => {
    const reading = readings.find(({ rule }) => rule.name === alert.rule);
    const breach = reading?.breaches.find(({ subject }) => subject === alert.subject);
    const end = (what: IncidentEvent["what"], text: string): false => {
      logEvent(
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
  const drawsIn = ({ firedAt, explains }: Alert): boolean =>
    firedAt !== null && now - firedAt < RELATED_MS && explains.some((name) => alert.around.includes(name));
  // Some alerts fire for an hour after their trouble. New trouble must not hide in their incident, which sends no notice.
  const related = open.findLast(
    (incident) =>
      !beganAfter(alert.startedAt, incident) &&
      alerts.some((other) => other.incident === incident.id && drawsIn(other)),
  );
  const { rule, severity, sentence, path } = alert;
  const id = related?.id ?? randomUUID();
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
  logEvent(
    open.find((incident) => incident.id === id),
    { at: now, what: "fired", rule, text: sentence },
  );
}

function buildNotification(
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
function announceIncident(incident: Incident, alerts: Alert[], silences: Silence[], now: number): Notification[] {
  const unsilenced = alerts
    .filter((alert) => !isSilenced(alert, silences) && alert.wellSince === null)
    .sort((a, b) => rankSeverity(a) - rankSeverity(b));
  const [worst] = unsilenced;
  const last = incident.announced.at(-1);
  // An alert that an earlier release stored has a cause with no key, until its rule is next broken.
  const offered = unsilenced.flatMap(({ cause }) => (cause?.key ? cause : []));
  const chosen = chooseCause(incident, offered);
  if (chosen) {
    const { title, action, ...cause } = chosen;
    Object.assign(incident, { title, action, cause });
  }
  if (!worst || (last && rankSeverity(worst) >= rankSeverity({ severity: last }))) return [];
  Object.assign(incident, { severity: worst.severity, path: worst.path });
  if (!incident.cause) incident.title = worst.sentence;
  incident.announced.push(worst.severity);
  logEvent(incident, { at: now, what: "notified", rule: worst.rule, text: `Raised as ${worst.severity}.` });
  return [buildNotification(last ? "escalated" : "firing", incident, unsilenced, now)];
}

/**
 * Advances every alert by one evaluation. This function has no effects: the caller commits the state with the
 * notifications.
 */
export function advanceAlerts(
  before: AlertState,
  readings: RuleReading[],
  silences: Silence[],
  now: number,
): AlertChanges {
  const state = structuredClone(before);
  state.alerts = updateAlerts(state, readings, silences, now);
  const holdTimes = new Map(readings.map(({ rule }) => [rule.name, rule.for]));
  const due = state.alerts.filter(
    ({ firedAt, since, rule }) => firedAt === null && now - since >= (holdTimes.get(rule) as number),
  );
  // The alerts that explain the most fire first, so that the other alerts can join their incidents.
  for (const alert of due.sort((a, b) => b.explains.length - a.explains.length)) fire(alert, state, now);
  const notifications = state.open.flatMap((incident) => {
    const alerts = state.alerts.filter((alert) => alert.incident === incident.id);
    if (alerts.length > 0) return announceIncident(incident, alerts, silences, now);
    incident.endedAt = now;
    const recovered = !incident.log.some(({ at, what }) => at === now && what === "dropped");
    return incident.announced.length > 0
      ? [buildNotification(recovered ? "resolved" : "closed", incident, [], now)]
      : [];
  });
  const ended = state.open.filter(({ endedAt }) => endedAt !== null);
  return { state: { ...state, open: state.open.filter(({ endedAt }) => endedAt === null) }, ended, notifications };
}
