// Scenarios in which a callee or the database fails.

import { setTimeout } from "node:timers/promises";
import type { Scenario } from "../../harness/run";
import { Deployment } from "../deployment";
import { checkOut, listOrders, mixRequests, signUp, viewInvoice, viewProduct } from "../requests";

/** A slow callee answers after 4 s, so every abandoned request has ended after this time. */
const ABANDONED_MS = 6000;

export const faultScenarios: Record<string, Scenario> = {
  refusals: {
    about:
      "One payments replica answers 503, then stock answers 429, then both payments replicas answer 503 and later " +
      "500. The shop retries and fails over, its breaker opens, and a burst of invoices fills a bulkhead.",
    async play(run) {
      const deployment = await Deployment.create(run);
      const callees = await deployment.startCallees(["a", "b"]);
      const { url } = await deployment.startWebService("shop", { ...callees, BREAKER: "on" });
      await Promise.all([
        run.sendTraffic({ seconds: 12, perSecond: 8, makeRequest: mixRequests(url, [checkOut, viewProduct]) }),
        deployment.scheduleFault("payments-refuse-a", 1, 3),
        deployment.scheduleFault("stock-throttle", 2, 5),
        deployment.scheduleFault("payments-refuse", 4, 5),
        deployment.scheduleFault("payments-fail", 6.5, 10),
      ]);
      await run.after(0, "burst of invoices", () =>
        run.sendTraffic({ seconds: 0.125, perSecond: 64, makeRequest: mixRequests(url, [viewInvoice]) }),
      );
    },
  },

  slow: {
    about:
      "Payments and stock take 4 s, and the shop gives up on each try after 1 s. Later, payments makes each charge " +
      "and closes the connection without an answer the first time.",
    async play(run) {
      const deployment = await Deployment.create(run);
      const callees = await deployment.startCallees();
      const { url } = await deployment.startWebService("shop", { ...callees, CALL_TIMEOUT_MS: "1000" });
      await Promise.all([
        run.sendTraffic({ seconds: 12, perSecond: 6, makeRequest: mixRequests(url, [checkOut, viewProduct]) }),
        deployment.scheduleFault("payments-slow", 2, 6),
        deployment.scheduleFault("stock-slow", 2, 6),
        deployment.scheduleFault("payments-lose-answers", 8, 11),
      ]);
      await setTimeout(ABANDONED_MS);
    },
  },

  "hang-ups": {
    about: "Payments takes 4 s for a while. Users hang up after 1.5 s, and try three times.",
    async play(run) {
      const deployment = await Deployment.create(run);
      const { url } = await deployment.startWebService("shop", await deployment.startCallees());
      const makeRequest = mixRequests(url, [checkOut, viewProduct]);
      await Promise.all([
        run.sendTraffic({ seconds: 12, perSecond: 6, patienceMs: 1500, tries: 3, makeRequest }),
        deployment.scheduleFault("payments-slow", 2, 9),
      ]);
      await setTimeout(ABANDONED_MS);
    },
  },

  database: {
    about:
      "The orders table is locked for 6 s. Statements time out after 2 s, and fill a pool of 3 that times out after " +
      "0.7 s. Every second sign-up is a duplicate key, which the shop answers with 409.",
    async play(run) {
      const deployment = await Deployment.create(run);
      const payments = await deployment.startWebService("payments");
      const limits = { POOL_SIZE: "3", POOL_TIMEOUT_MS: "700", STATEMENT_TIMEOUT_MS: "2000" };
      const { url } = await deployment.startWebService("shop", { ...limits, PAYMENTS_URLS: payments.url });
      await Promise.all([
        run.sendTraffic({ seconds: 12, perSecond: 9, makeRequest: mixRequests(url, [checkOut, listOrders, signUp]) }),
        run.after(3, "lock", () => run.lockTable(deployment.database, "orders", 6)),
      ]);
    },
  },

  killed: {
    about: "Payments is killed while it holds some charges, and starts again 2 s later. The shop retries.",
    async play(run) {
      const deployment = await Deployment.create(run);
      const payments = await deployment.startWebService("payments");
      const { url } = await deployment.startWebService("shop", { PAYMENTS_URLS: payments.url });
      const makeRequest = mixRequests(url, [checkOut, listOrders]);
      const restart = (): Promise<unknown> =>
        deployment.startWebService("payments", { PORT: new URL(payments.url).port });
      await Promise.all([
        run.sendTraffic({ seconds: 8, perSecond: 8, makeRequest }),
        // Payments is slow just before it is killed, so that some charges are certain to be in progress.
        deployment.scheduleFault("payments-slow", 2, 3.5),
        run.after(3, "kill", payments.kill).then(() => run.after(2, "restart", restart)),
      ]);
      await run.sendTraffic({ seconds: 3, perSecond: 8, makeRequest });
    },
  },
};
