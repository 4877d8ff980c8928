import { setTimeout } from "node:timers/promises";
import type { Scenario } from "../../harness/run";
import { Instance, startDatabase, type Variant } from "../services";
import { type Route, sendToRoutes, warmUp } from "./traffic";

const AGENT_LIMIT =
  "The agent exports no CLIENT span for a call that times out in RestClient's default client. Only the callee's " +
  "span arrives, with a 200 and a missing parent, so the spans do not show that the call was repeated.";

export const slow = (variant: Variant): Scenario => ({
  about:
    "The shop calls with the JDK's HttpClient, waits 2 s and tries three times. Of every four calls, one takes 5 s " +
    "on its first try, and one takes 5 s on every try.",
  limit: variant.tracer === "agent" ? AGENT_LIMIT : undefined,
  async play(run) {
    const { env } = await startDatabase(run);
    const [shop, payments] = await Promise.all([
      Instance.start(run, variant, "shop", { env }),
      Instance.start(run, variant, "payments"),
    ]);
    shop.setAddresses("payments", payments);
    payments.setFaults("taxes", "ok", "slow ok", "ok", "slow");
    const total: Route = (id) => shop.makeRequest("GET /totals/:id", id);
    // The price has a long timeout, so its call can wait for both JVMs to warm up.
    await warmUp(run, [(id) => shop.makeRequest("GET /prices/:id", id), total]);
    await sendToRoutes(run, [total], { seconds: 8, perSecond: 4 });
    // Payments still works on the requests that timed out.
    await setTimeout(5000);
  },
});
