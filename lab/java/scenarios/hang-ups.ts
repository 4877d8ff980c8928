import { setTimeout } from "node:timers/promises";
import type { Scenario } from "../../harness/run";
import { Instance, startDatabase, type Variant } from "../services";
import { type Route, sendToRoutes, warmUp } from "./traffic";

export const hangUps = (variant: Variant): Scenario => ({
  about: "Users wait 1.5 s and try three times. The query of every fourth report takes 4 s.",
  limit:
    "Tomcat does not tell a blocking handler that its user has left. The handler runs to its end, so its span has " +
    "a 200 and looks the same as a slow answer that arrived.",
  async play(run) {
    const { env } = await startDatabase(run);
    const largePool = { SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE: "24" };
    const shop = await Instance.start(run, variant, "shop", { env: { ...env, ...largePool } });
    const report: Route = (id) => shop.makeRequest("GET /reports/:id", id, `?months=${id % 4 === 3 ? 4 : 0}`);
    await warmUp(run, [report]);
    await sendToRoutes(run, [report], { seconds: 10, perSecond: 4, patienceMs: 1500, tries: 3 });
    // The shop still works on the requests of the users who left.
    await setTimeout(5000);
  },
});
