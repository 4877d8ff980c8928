// The outbox holds each notification until its channel has accepted it, or until delivery has failed for good.
import { randomUUID } from "node:crypto";
import { SEVERITIES } from "../config/alert-names";
import type { AlertChannel } from "../config/alerts";
import type { AppContext } from "../dead-letters/context";
import type { RecordChange } from "../store/records";
import { CHANNELS } from "./channels";
import { type SendFailure, send } from "./send";
import { ALERT_STATE, DELIVERED, type Notification, OUTBOX, type OutboxEntry } from "./state";

/** These tries take about five hours. */
const MAX_TRIES = 50;
const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 600_000;

/** Builds a notification that is not about an incident. */
export function buildPlainNotification(
  event: "digest" | "test",
  title: string,
  path: string,
  lines: string[],
  at: number,
): Notification {
  const severity = "info";
  return {
    event,
    at,
    incident: {
      id: randomUUID(),
      startedAt: at,
      endedAt: at,
      title,
      action: null,
      path,
      rule: event,
      severity,
      announced: [severity],
    },
    alerts: lines.map((sentence) => ({ rule: event, severity, sentence })),
  };
}

function isWantedBy(channel: AlertChannel, { event, incident }: Notification): boolean {
  if (event === "digest") return CHANNELS[channel.type].takesDigest;
  return event === "test" || SEVERITIES.indexOf(incident.severity) <= SEVERITIES.indexOf(channel.severity);
}

export const queueNotifications = (notifications: Notification[], channels: AlertChannel[]): RecordChange[] =>
  notifications.flatMap((notification) =>
    channels
      .filter((channel) => isWantedBy(channel, notification))
      .map(({ name }) =>
        OUTBOX.put({
          id: randomUUID(),
          channel: name,
          notice: notification,
          tries: 0,
          nextAt: notification.at,
          failure: null,
        }),
      ),
  );

function recordTry(delivery: OutboxEntry, failure: SendFailure | undefined, now: number): RecordChange[] {
  const tried = { ...delivery, tries: delivery.tries + 1, failure: failure?.cause ?? null };
  if (!failure || failure.final || tried.tries >= MAX_TRIES) return [OUTBOX.drop(tried.id), DELIVERED.put(tried)];
  const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** delivery.tries) * (0.5 + Math.random() / 2);
  return [OUTBOX.put({ ...tried, nextAt: now + Math.max(wait, Math.min(LONGEST_WAIT_MS, failure.retryAfterMs ?? 0)) })];
}

/** Sends the due entries to one channel, oldest first. No entry overtakes an entry that is waiting for another try. */
export async function deliverDueEntries(
  { store: { records } }: AppContext,
  channel: AlertChannel,
  dashboardUrl: string,
  now: number,
): Promise<void> {
  const waiting = (await OUTBOX.list(records)).filter((delivery) => delivery.channel === channel.name).reverse();
  for (const delivery of waiting) {
    if (delivery.nextAt > now) return;
    // This write fails if another process has taken the scheduler's lease, so only one process sends the entry.
    await records.commit([OUTBOX.put(delivery)]);
    const failure = await send(channel, delivery, dashboardUrl);
    await records.commit(recordTry(delivery, failure, now));
    if (failure && !failure.final) return;
  }
}

/** Gives up on the entries for channels that are no longer configured. */
export async function dropUnconfiguredChannels({ store: { records }, config }: AppContext): Promise<void> {
  const orphans = (await OUTBOX.list(records)).filter(
    ({ channel }) => !config.alerts.channels.some(({ name }) => name === channel),
  );
  await records.commit(
    orphans.flatMap((delivery) => recordTry(delivery, { cause: "its channel was removed", final: true }, 0)),
  );
}

/** Sends the firing incidents again, to a channel that forgets its alerts when it restarts. */
export async function resendFiringIncidents(
  { store: { records } }: AppContext,
  channel: AlertChannel,
  dashboardUrl: string,
  now: number,
): Promise<void> {
  if (!CHANNELS[channel.type].forgets) return;
  const { open = [], alerts = [] } = (await ALERT_STATE.get(records, "state")) ?? {};
  for (const incident of open.filter(({ announced }) => announced.length > 0)) {
    const notification: Notification = {
      event: "firing",
      at: now,
      incident,
      alerts: alerts.filter((alert) => alert.incident === incident.id),
    };
    if (isWantedBy(channel, notification)) await send(channel, { id: incident.id, notice: notification }, dashboardUrl);
  }
}
