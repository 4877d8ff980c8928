import { setTimeout } from "node:timers/promises";
import type { Scenario } from "../../harness/run";
import { listEverydayRoutes, startProbes } from "../everyday";
import { Instance, startDatabase, type Variant } from "../services";
import { sendToRoutes, warmUp } from "./traffic";

export const healthy = (variant: Variant): Scenario => ({
  about:
    "Nothing fails. The shop has probes, a scrape, a stream, a poller and a cron job. " +
    "Half way, a second replica of payments joins with a new version.",
  healthy: true,
  async play(run) {
    const { env } = await startDatabase(run);
    const [shop, payments, newPayments] = await Promise.all([
      Instance.start(run, variant, "shop", { env, profiles: ["schedules"] }),
      Instance.start(run, variant, "payments"),
      Instance.start(run, variant, "payments", { version: "1.1.0" }),
    ]);
    shop.setAddresses("payments", payments);
    const routes = listEverydayRoutes(shop.url);
    await warmUp(run, routes);
    startProbes(run, shop.url);
    for (const replica of [payments, newPayments])
      run.repeatInBackground(replica.makeRequest("GET /actuator/health/liveness"), 2000, 30_000);
    await Promise.all([
      sendToRoutes(run, routes, { seconds: 12, perSecond: 1 }),
      run.after(6, "deploy", () => shop.setAddresses("payments", payments, newPayments)),
    ]);
    // The calls that the reviews did not wait for are still running.
    await setTimeout(4000);
  },
});
