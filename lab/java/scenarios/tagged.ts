import type { Scenario } from "../../harness/run";
import { Instance, startDatabase, type Variant } from "../services";
import { type Route, sendToRoutes, warmUp } from "./traffic";

export const tagged = (variant: Variant): Scenario => ({
  about:
    "The shop sets operation.id, and users try three times. Of every five orders, one succeeds after a retry, one " +
    "succeeds when it is sent again, and one never succeeds.",
  tagged: true,
  async play(run) {
    const { env } = await startDatabase(run);
    const [shop, payments] = await Promise.all([
      Instance.start(run, variant, "shop", { env: { ...env, LAB_TAGGED: "true" } }),
      Instance.start(run, variant, "payments"),
    ]);
    shop.setAddresses("payments", payments);
    payments.setFaults("charges", "ok", "503 ok", "ok", "503 503 503 ok", "503");
    const checkOut: Route = (id) => shop.makeRequest("POST /checkout", id);
    await warmUp(run, [checkOut]);
    await sendToRoutes(run, [checkOut], { seconds: 10, perSecond: 4, tries: 3 });
  },
});
