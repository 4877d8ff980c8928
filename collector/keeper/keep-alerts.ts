import { evaluate } from "../../lib/alerts/evaluate";
import { deliver, dropStrays, remind } from "../../lib/alerts/outbox";
import type { Desk } from "../../lib/dead-letters/desk";
import { forEver } from "../rest";

const OUTBOX_MS = 500;
const REMINDER_MS = 60_000;

/** Each channel has a loop of its own, so that one which hangs delays no other. `base` is where links lead. */
export async function keepAlerts(desk: Desk, base: string, stop: AbortSignal): Promise<void> {
  const { every, channels } = desk.config.alerts;
  const watchingSince = Date.now();
  const loop = (everyMs: number, what: string, work: () => Promise<unknown>): Promise<void> =>
    forEver(everyMs, stop, work, (error) =>
      desk.store.faults.report(`alerts cannot be ${what}, and will be tried again`, error),
    );
  await dropStrays(desk);
  await Promise.all([
    loop(every, "evaluated", () => evaluate(desk, Date.now(), watchingSince)),
    ...channels.map((channel) => {
      let remindAt = 0;
      return loop(OUTBOX_MS, "sent", async () => {
        await deliver(desk, channel, base, Date.now());
        if (Date.now() < remindAt) return;
        remindAt = Date.now() + REMINDER_MS;
        await remind(desk, channel, base, Date.now());
      });
    }),
  ]);
}
