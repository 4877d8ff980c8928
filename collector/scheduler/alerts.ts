import { evaluateAlerts } from "../../lib/alerts/evaluate";
import { deliverDueEntries, dropUnconfiguredChannels, resendFiringIncidents } from "../../lib/alerts/outbox";
import type { AppContext } from "../../lib/dead-letters/context";
import { repeatUntilStopped } from "../sleep";

const OUTBOX_MS = 500;
const REMINDER_MS = 60_000;

/**
 * Evaluates the alert rules and sends notifications. Each channel has its own loop, so that a channel that hangs delays
 * no other. `base` is the address that links in notifications point to.
 */
export async function runAlerts(app: AppContext, base: string, stop: AbortSignal): Promise<void> {
  const { every, channels } = app.config.alerts;
  const watchingSince = Date.now();
  const loop = (everyMs: number, what: string, work: () => Promise<unknown>): Promise<void> =>
    repeatUntilStopped(everyMs, stop, work, (error) =>
      app.store.faults.report(`alerts cannot be ${what}, and will be tried again`, error),
    );
  await dropUnconfiguredChannels(app);
  await Promise.all([
    loop(every, "evaluated", () => evaluateAlerts(app, Date.now(), watchingSince)),
    ...channels.map((channel) => {
      let remindAt = 0;
      return loop(OUTBOX_MS, "sent", async () => {
        await deliverDueEntries(app, channel, base, Date.now());
        if (Date.now() < remindAt) return;
        remindAt = Date.now() + REMINDER_MS;
        await resendFiringIncidents(app, channel, base, Date.now());
      });
    }),
  ]);
}
