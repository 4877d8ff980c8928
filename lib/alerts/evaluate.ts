import { activeAlertRules } from "../config/alerts";
import { queryDeadLetterSummary } from "../dead-letters/audit/summary";
import { recurrenceLabel } from "../dead-letters/audit/words";
import type { AppContext } from "../dead-letters/context";
import { plural } from "../format";
import { advanceAlerts } from "./advance";
import { buildPlainNotification, queueNotifications } from "./outbox";
import { AlertQueries } from "./queries";
import { readRule } from "./read-rule";
import { ALERT_STATE, INCIDENTS, NO_ALERTS, type Notification } from "./state";

async function buildDigest(app: AppContext, now: number): Promise<Notification[]> {
  const { today, inflow, depth, undated } = await queryDeadLetterSummary(app, undefined, now);
  const title = `${plural(inflow, "dead letter")} in the last day, and ${plural(depth, "is", "are")} open`;
  const lines = today.map(
    ({ cause, count, recurred }) =>
      `${plural(count, "message")}: ${cause}${recurred ? ` (${recurrenceLabel(recurred)})` : ""}`,
  );
  if (undated.inflow > 0)
    lines.push(`${plural(undated.inflow, "more was", "more were")} first seen, with an unknown time of death`);
  return lines.length > 0 ? [buildPlainNotification("digest", title, "/dead-letters", lines, now)] : [];
}

/**
 * Evaluates every rule once. The new state is committed together with the notifications to send, so a restart repeats
 * nothing.
 */
export async function evaluateAlerts(app: AppContext, now: number, watchingSince: number): Promise<void> {
  const { records } = app.store;
  const { alerts } = app.config;
  const before = (await ALERT_STATE.get(records, "state")) ?? NO_ALERTS;
  const queries = new AlertQueries(app, now, watchingSince, before.alerts);
  const readings = [];
  for (const rule of activeAlertRules(alerts)) readings.push(await readRule(rule, queries));
  const { state, ended, notifications } = advanceAlerts(
    before,
    readings,
    await app.store.silences.listActive(now),
    now,
  );
  const [date, time] = new Date(now).toISOString().split("T") as [string, string];
  if (state.digested < date && time >= (alerts.digest || "00:00")) {
    state.digested = date;
    if (alerts.digest) notifications.push(...(await buildDigest(app, now)));
  }
  if (JSON.stringify(state) === JSON.stringify(before)) return;
  await records.commit([
    ALERT_STATE.put(state),
    ...ended.map((incident) => INCIDENTS.put(incident)),
    ...queueNotifications(notifications, alerts.channels),
  ]);
}
