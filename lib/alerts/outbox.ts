import { randomUUID } from "node:crypto";
import { SEVERITIES } from "../config/alert-names";
import type { AlertChannel } from "../config/alerts";
import type { AppContext } from "../dead-letters/context";
import type { RecordChange } from "../store/records";
import { CHANNELS } from "./channels";
import { type SendFailure, send } from "./send";
import { DELIVERED, type Notification, OUTBOX, type OutboxEntry, STATE } from "./state";

/** About five hours of trying. */
const MOST_TRIES = 50;
const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 600_000;

/** A notice that is about no incident. */
export function plainNotification(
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

function wants(channel: AlertChannel, { event, incident }: Notification): boolean {
  if (event === "digest") return CHANNELS[channel.type].takesDigest;
  return event === "test" || SEVERITIES.indexOf(incident.severity) <= SEVERITIES.indexOf(channel.severity);
}

export const queueNotifications = (notifications: Notification[], channels: AlertChannel[]): RecordChange[] =>
  notifications.flatMap((notification) =>
    channels
      .filter((channel) => wants(channel, notification))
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

function changesAfter(delivery: OutboxEntry, failure: SendFailure | undefined, now: number): RecordChange[] {
  const tried = { ...delivery, tries: delivery.tries + 1, failure: failure?.cause ?? null };
  if (!failure || failure.final || tried.tries >= MOST_TRIES) return [OUTBOX.drop(tried.id), DELIVERED.put(tried)];
  const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** delivery.tries) * (0.5 + Math.random() / 2);
  return [OUTBOX.put({ ...tried, nextAt: now + Math.max(wait, Math.min(LONGEST_WAIT_MS, failure.retryAfterMs ?? 0)) })];
}

/** Sends what is due to one channel, oldest first. Nothing overtakes a delivery that is waiting to be tried again. */
export async function deliver(
  { store: { records } }: AppContext,
  channel: AlertChannel,
  base: string,
  now: number,
): Promise<void> {
  const waiting = (await OUTBOX.list(records)).filter((delivery) => delivery.channel === channel.name).reverse();
  for (const delivery of waiting) {
    if (delivery.nextAt > now) return;
    // This fails if another process has taken over, so that only one sends it.
    await records.commit([OUTBOX.put(delivery)]);
    const failure = await send(channel, delivery, base);
    await records.commit(changesAfter(delivery, failure, now));
    if (failure && !failure.final) return;
  }
}

/** Gives up on what was meant for channels that are no longer configured. */
export async function dropUnconfiguredChannels({ store: { records }, config }: AppContext): Promise<void> {
  const strays = (await OUTBOX.list(records)).filter(
    ({ channel }) => !config.alerts.channels.some(({ name }) => name === channel),
  );
  await records.commit(
    strays.flatMap((delivery) => changesAfter(delivery, { cause: "its channel was removed", final: true }, 0)),
  );
}

/** Says again what is still firing, to a channel that forgets when it restarts. */
export async function remind(
  { store: { records } }: AppContext,
  channel: AlertChannel,
  base: string,
  now: number,
): Promise<void> {
  if (!CHANNELS[channel.type].forgets) return;
  const { open = [], alerts = [] } = (await STATE.get(records, "state")) ?? {};
  for (const incident of open.filter(({ announced }) => announced.length > 0)) {
    const notification: Notification = {
      event: "firing",
      at: now,
      incident,
      alerts: alerts.filter((alert) => alert.incident === incident.id),
    };
    if (wants(channel, notification)) await send(channel, { id: incident.id, notice: notification }, base);
  }
}
