import { type AlertChannel, type AlertRule, activeAlertRules } from "../config/alerts";
import type { AppContext } from "../dead-letters/context";
import {
  ALERT_STATE,
  type Alert,
  DELIVERED,
  INCIDENTS,
  type Incident,
  isSilenced,
  NO_ALERTS,
  OUTBOX,
  type OutboxEntry,
  type Silence,
} from "./state";

const RECENT_DELIVERIES = 200;

export interface AlertOverview {
  /** The alerts that are firing, and the alerts that are in their hold time. */
  alerts: (Alert & { silenced: boolean })[];
  open: Incident[];
  /** The incident that ended last comes first. */
  history: Incident[];
  silences: Silence[];
  rules: AlertRule[];
  /** The addresses of the channels are left out, because they are secrets. */
  channels: (Pick<AlertChannel, "name" | "type" | "severity"> & {
    waiting: number;
    last: (Pick<OutboxEntry, "tries" | "failure"> & { at: number }) | null;
  })[];
}

export async function queryAlertOverview(
  { store, config }: AppContext,
  { before, limit = 50 }: { before?: number; limit?: number },
  now: number,
): Promise<AlertOverview> {
  const { records } = store;
  const { alerts, open } = (await ALERT_STATE.get(records, "state")) ?? NO_ALERTS;
  const silences = await store.silences.listActive(now);
  const [waiting, delivered] = [
    await OUTBOX.list(records),
    await DELIVERED.list(records, { limit: RECENT_DELIVERIES }),
  ];
  return {
    alerts: alerts.map((alert) => ({ ...alert, silenced: isSilenced(alert, silences) })),
    open,
    silences,
    history: await INCIDENTS.list(records, { to: before, limit }),
    rules: activeAlertRules(config.alerts),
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
