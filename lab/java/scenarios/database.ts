import type { Scenario } from "../../harness/run";
import { Instance, startDatabase, type Variant } from "../services";
import { type Route, sendToRoutes, warmUp } from "./traffic";

export const database = (variant: Variant): Scenario => ({
  about:
    "Duplicate keys give a 500 (POST /customers) or a 409 (/coupons). Then a locked table makes statements time out " +
    "(/reservations). Then reports hold every connection, so that GET /customers/:id times out in the pool.",
  async play(run) {
    const { url, env } = await startDatabase(run);
    const timeouts = { LAB_STATEMENTTIMEOUT: "1500ms", SPRING_DATASOURCE_HIKARI_CONNECTIONTIMEOUT: "2000" };
    const shop = await Instance.start(run, variant, "shop", { env: { ...env, ...timeouts } });
    const inserts = ["POST /customers", "POST /coupons"].map(
      (name): Route =>
        (id) =>
          shop.makeRequest(name, id % 3 ? id : 0),
    );
    const reserve: Route = (id) => shop.makeRequest("POST /reservations", id);
    const lookUp: Route = (id) => shop.makeRequest("GET /customers/:id", id);
    await warmUp(run, [...inserts, reserve, lookUp]);

    await sendToRoutes(run, inserts, { seconds: 4, perSecond: 3 });
    await Promise.all([
      sendToRoutes(run, [reserve], { seconds: 7, perSecond: 3 }),
      run.after(1, "lock", () => run.lockTable(url, "stock", 5)),
    ]);
    const report: Route = (id) => shop.makeRequest("GET /reports/:id", id, "?months=6");
    await Promise.all([
      sendToRoutes(run, [lookUp], { seconds: 9, perSecond: 3 }),
      run.after(1, "reports", () => sendToRoutes(run, [report], { seconds: 1, perSecond: 8 })),
    ]);
  },
});
