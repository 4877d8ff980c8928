import { type AlertRule, alertRulesOf, type Channel } from "../config/alerts";
import type { Desk } from "../dead-letters/desk";
import {
  type Alert,
  DELIVERED,
  type Delivery,
  INCIDENTS,
  type Incident,
  isSilenced,
  NO_ALERTS,
  OUTBOX,
  SILENCES,
  type Silence,
  STATE,
} from "./state";

const RECENT_DELIVERIES = 200;

export interface Board {
  /** Those that are firing, and those in their hold time. */
  alerts: (Alert & { silenced: boolean })[];
  open: Incident[];
  /** The latest to end first. */
  history: Incident[];
  silences: Silence[];
  rules: AlertRule[];
  /** Without their addresses, which are secrets. */
  channels: (Pick<Channel, "name" | "type" | "severity"> & {
    waiting: number;
    last: (Pick<Delivery, "tries" | "failure"> & { at: number }) | null;
  })[];
}

export async function board(
  { store: { records }, config }: Desk,
  { before, limit = 50 }: { before?: number; limit?: number },
  now: number,
): Promise<Board> {
  const { alerts, open } = (await STATE.get(records, "state")) ?? NO_ALERTS;
  const silences = await SILENCES.list(records, { from: now + 1 });
  const [waiting, delivered] = [
    await OUTBOX.list(records),
    await DELIVERED.list(records, { limit: RECENT_DELIVERIES }),
  ];
  return {
    alerts: alerts.map((alert) => ({ ...alert, silenced: isSilenced(alert, silences) })),
    open,
    silences,
    history: await INCIDENTS.list(records, { to: before, limit }),
    rules: alertRulesOf(config.alerts),
    channels: config.alerts.channels.map(({ name, type, severity }) => {
      const last = [...waiting, ...delivered].find(({ channel, tries }) => channel === name && tries > 0);
      return {
        name,
        type,
        severity,
        waiting: waiting.filter(({ channel }) => channel === name).length,
        last: last ? { at: last.notice.at, tries: last.tries, failure: last.failure } : null,
      };
    }),
  };
}
