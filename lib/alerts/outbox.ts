import { randomUUID } from "node:crypto";
import type { Channel } from "../config/alerts";
import type { Desk } from "../dead-letters/desk";
import { SEVERITIES } from "../findings/finding";
import type { RecordChange } from "../store/records";
import { CHANNELS } from "./channels";
import { type Failure, send } from "./send";
import { DELIVERED, type Delivery, type Notice, OUTBOX, STATE } from "./state";

/** About five hours of trying. */
const MOST_TRIES = 50;
const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 600_000;

/** A notice that is about no incident. */
export function plainNotice(
  event: "digest" | "test",
  title: string,
  path: string,
  lines: string[],
  at: number,
): Notice {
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

function wants(channel: Channel, { event, incident }: Notice): boolean {
  if (event === "digest") return CHANNELS[channel.type].takesDigest;
  return event === "test" || SEVERITIES.indexOf(incident.severity) <= SEVERITIES.indexOf(channel.severity);
}

export const deliveriesOf = (notices: Notice[], channels: Channel[]): RecordChange[] =>
  notices.flatMap((notice) =>
    channels
      .filter((channel) => wants(channel, notice))
      .map(({ name }) =>
        OUTBOX.put({ id: randomUUID(), channel: name, notice, tries: 0, nextAt: notice.at, failure: null }),
      ),
  );

function changesAfter(delivery: Delivery, failure: Failure | undefined, now: number): RecordChange[] {
  const tried = { ...delivery, tries: delivery.tries + 1, failure: failure?.cause ?? null };
  if (!failure || failure.final || tried.tries >= MOST_TRIES) return [OUTBOX.drop(tried.id), DELIVERED.put(tried)];
  const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** delivery.tries) * (0.5 + Math.random() / 2);
  return [OUTBOX.put({ ...tried, nextAt: now + Math.max(wait, Math.min(LONGEST_WAIT_MS, failure.retryAfterMs ?? 0)) })];
}

/** Sends what is due to one channel, oldest first. Nothing overtakes a delivery that is waiting to be tried again. */
export async function deliver(
  { store: { records } }: Desk,
  channel: Channel,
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
export async function dropStrays({ store: { records }, config }: Desk): Promise<void> {
  const strays = (await OUTBOX.list(records)).filter(
    ({ channel }) => !config.alerts.channels.some(({ name }) => name === channel),
  );
  await records.commit(
    strays.flatMap((delivery) => changesAfter(delivery, { cause: "its channel was removed", final: true }, 0)),
  );
}

/** Says again what is still firing, to a channel that forgets when it restarts. */
export async function remind({ store: { records } }: Desk, channel: Channel, base: string, now: number): Promise<void> {
  if (!CHANNELS[channel.type].forgets) return;
  const { open = [], alerts = [] } = (await STATE.get(records, "state")) ?? {};
  for (const incident of open.filter(({ announced }) => announced.length > 0)) {
    const notice: Notice = {
      event: "firing",
      at: now,
      incident,
      alerts: alerts.filter((alert) => alert.incident === incident.id),
    };
    if (wants(channel, notice)) await send(channel, { id: incident.id, notice }, base);
  }
}
