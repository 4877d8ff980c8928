import { setTimeout } from "node:timers/promises";
import type { Scenario } from "../../harness/run";
import { startLossyProxy } from "../lossy-proxy";
import { Instance, startDatabase, type Variant } from "../services";
import { type Route, sendToRoutes, warmUp } from "./traffic";

export const calls = (variant: Variant): Scenario => ({
  about:
    "Each route meets one fault: refusals and errors (/checkout), a failover (/prices), an open breaker " +
    "(/instalments), a breaker with a fallback (/deals), a full bulkhead (/bills), Sentinel's limit (/search), " +
    "timeouts (/quotes) and lost answers (/returns). Then payments is killed and restarted, which /withdrawals " +
    "meets with retries and /wallets with a failover.",
  async play(run) {
    const { env } = await startDatabase(run);
    const [shop, payments, standby] = await Promise.all([
      Instance.start(run, variant, "shop", { env }),
      Instance.start(run, variant, "payments"),
      Instance.start(run, variant, "payments"),
    ]);
    shop.setAddresses("payments", payments);
    shop.setAddresses("standby", standby);
    // A refund loses no answer, its first answer, or every answer.
    const proxy = await startLossyProxy(payments.url, (id, tried) => id % 3 === 2 || (id % 3 === 1 && tried === 1));
    shop.setAddresses("refunds", { url: run.keep(proxy) });
    const toRoute =
      (name: string): Route =>
      (id) =>
        shop.makeRequest(name, id);
    const routes = [
      "POST /checkout",
      "GET /prices/:id",
      "GET /instalments/:id",
      "GET /deals/:id",
      "POST /bills",
      "GET /quotes/:id",
      "POST /returns",
    ].map(toRoute);
    const search: Route = (id) => shop.makeRequest("GET /search", id, `?q=${id}`);
    await warmUp(run, [...routes, search]);

    payments.setFaults("charges", "ok", "503 ok", "429 429 ok", "throw ok", "503", "throw");
    payments.setFaults("rates", "ok", "503");
    payments.setFaults("invoices", "slow");
    payments.setFaults("fees", "ok", "slow ok", "ok", "slow");
    const setOutage = (plan: string): void => {
      for (const name of ["credit", "offers"]) payments.setFaults(name, plan);
    };
    await Promise.all([
      sendToRoutes(run, routes, { seconds: 12, perSecond: 1 }),
      sendToRoutes(run, [search], { seconds: 3, perSecond: 5 }),
      run.after(1, "outage", () => setOutage("throw")),
      run.after(8, "recovery", () => setOutage("ok")),
    ]);
    // Payments still works on the requests that timed out.
    await setTimeout(5000);

    const routesAtKill = ["POST /withdrawals", "GET /wallets/:id"].map(toRoute);
    // Every other payout is slow, so that some are under way when the process is killed.
    payments.setFaults("payouts", "ok", "slow");
    await Promise.all([
      sendToRoutes(run, routesAtKill, { seconds: 5, perSecond: 2 }),
      run.after(2.5, "kill", payments.service.kill),
    ]);
    await run.after(0, "restart", () => Instance.start(run, variant, "payments", { port: payments.port }));
    await sendToRoutes(run, routesAtKill, { seconds: 2, perSecond: 2, firstId: 100 });
  },
});
