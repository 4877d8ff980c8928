import { setTimeout } from "node:timers/promises";
import type { Scenario } from "../harness/run";
import { listEverydayRequests, SIGNED_IN, startProbes } from "./everyday";
import { get, mix, post } from "./requests";
import { type FaultPlan, type GoService, startCarts, startMailer, startShop } from "./services";

/** A slow callee works for 4 s, whether or not its caller still waits. */
const waitForSlowCalls = (): Promise<void> => setTimeout(4500);

const failTimes = (count: number, fault: string): string[] => Array(count).fill(fault);

const healthy: Scenario = {
  about:
    "A shop works normally, with probes, scrapes, pollers, streams and a cron job. It is deployed again half way through.",
  healthy: true,
  async play(run) {
    const { shop, payments } = await startShop(run, { BACKGROUND_WORK: "on" });
    const { carts, aws } = await startCarts(run);
    await startMailer(run, aws, payments[0]);
    startProbes(run, shop, payments[0]);
    const makeRequest = mix(...listEverydayRequests(shop, carts));
    await run.sendTraffic({ seconds: 6, perSecond: 14, makeRequest });
    await run.after(0, "deploy", () => shop.stop().then(() => shop.start("1.1.0")));
    await run.sendTraffic({ seconds: 6, perSecond: 14, makeRequest });
  },
};

const refusals: Scenario = {
  about:
    "Payments and inventory refuse or fail calls for a while. The shop retries over HTTP and gRPC, fails over to a second replica, and opens a breaker.",
  async play(run) {
    const { shop, payments, inventory } = await startShop(run);
    const charges = [["503"], ["429", "429"], ["500"], failTimes(3, "503"), [], failTimes(3, "500"), ["panic"]];
    const [busy, down] = ["RESOURCE_EXHAUSTED", "UNAVAILABLE"];
    const makeRequest = mix(post(shop, "/checkout"), get(shop, "/stock/{id}"), get(shop, "/quotes/{id}"));
    await Promise.all([
      run.sendTraffic({ seconds: 12, perSecond: 15, makeRequest }),
      run.after(1, "refusals start", () => {
        payments[0].setFaults({ charges, rates: [["503"]] });
        payments[1].setFaults({ charges });
        inventory.setFaults({
          Reserve: [[], [down], [], [busy, busy], [], failTimes(3, down), [], ["INTERNAL"]],
          GetStock: [[down], [busy, down], [], failTimes(3, busy), failTimes(3, down), ["INTERNAL"]],
        });
      }),
      run.after(5, "second replica refuses too", () => payments[1].setFaults({ charges, rates: [["503"]] })),
      run.after(9, "refusals end", () => {
        for (const service of [...payments, inventory]) service.setFaults({});
      }),
    ]);
  },
};

const slow: Scenario = {
  about:
    "Some calls take 4 s, and some lose their answer after the work is done. The shop gives up on a call after 1.5 s, and retries.",
  async play(run) {
    const { shop, payments, inventory } = await startShop(run, { PAYMENTS_TIMEOUT: "1.5s", INVENTORY_TIMEOUT: "1.5s" });
    const charges = [[], ["slow"], ["drop"], failTimes(3, "slow"), [], failTimes(3, "drop"), ["drop", "slow"]];
    payments[0].setFaults({ charges, rates: [[], ["slow"], []] });
    payments[1].setFaults({ charges });
    inventory.setFaults({
      Reserve: [[], [], ["slow"], [], [], [], [], failTimes(3, "slow")],
      GetStock: [[], ["slow"]],
    });
    const makeRequest = mix(post(shop, "/checkout"), mix(get(shop, "/stock/{id}"), get(shop, "/quotes/{id}")));
    await run.sendTraffic({ seconds: 10, perSecond: 10, makeRequest });
    await waitForSlowCalls();
  },
};

const SLOW_FOR_SOME_TRIES = [[], ["slow"], [], failTimes(3, "slow"), ["slow", "slow"]];
const IMPATIENT = { seconds: 8, perSecond: 8, patienceMs: 1500, tries: 3 };

const hangUps: Scenario = {
  about:
    "Some calls take 4 s. Users hang up after 1.5 s and try up to three times. A hang-up cancels the request's context, and so the calls beneath it.",
  async play(run) {
    const { shop, payments, inventory } = await startShop(run);
    const plan: FaultPlan = {
      charges: SLOW_FOR_SOME_TRIES,
      rates: [[], [], ["slow"], []],
      GetStock: SLOW_FOR_SOME_TRIES,
    };
    for (const service of [...payments, inventory]) service.setFaults(plan);
    const makeRequest = mix(post(shop, "/checkout"), get(shop, "/stock/{id}"), get(shop, "/quotes/{id}"));
    await run.sendTraffic({ ...IMPATIENT, makeRequest });
    await waitForSlowCalls();
  },
};

const detachedHangUps: Scenario = {
  about:
    "Users hang up after 1.5 s and try up to three times. The handler ignores the hang-up, waits for its call of 4 s, and writes a 200.",
  limit:
    "otelhttp does not record that the user hung up. A handler that ignores the hang-up has the same spans as a slow request that was answered.",
  async play(run) {
    const { shop, payments } = await startShop(run);
    for (const replica of payments) replica.setFaults({ refunds: SLOW_FOR_SOME_TRIES });
    await run.sendTraffic({ ...IMPATIENT, makeRequest: post(shop, "/refunds") });
    await waitForSlowCalls();
  },
};

const database: Scenario = {
  about:
    "The orders table is locked for 6 s. Statements time out after 1.5 s, and the pool of four connections runs empty. Some inserts have duplicate keys.",
  async play(run) {
    const { shop, database } = await startShop(run, { DATABASE_TIMEOUT: "2.5s" }, 1500);
    const [checkout, signUp] = [post(shop, "/checkout"), post(shop, "/customers")];
    const makeRequest = mix(
      (id) => checkout(id % 4 ? id : 9000),
      get(shop, "/orders", SIGNED_IN),
      mix((id) => signUp(id % 6), get(shop, "/products/{id}")),
    );
    await Promise.all([
      run.sendTraffic({ seconds: 12, perSecond: 12, makeRequest }),
      run.after(3, "lock", () => run.lockTable(database, "orders", 6)),
    ]);
  },
};

const killed: Scenario = {
  about:
    "One replica of payments is killed and started again, and then so is inventory. Some calls are under way each time. The shop retries and fails over.",
  async play(run) {
    const { shop, payments, inventory } = await startShop(run);
    payments[0].setFaults({ charges: [[], [], ["slow"]] });
    inventory.setFaults({ GetStock: [[], [], ["slow"]] });
    const makeRequest = mix(post(shop, "/checkout"), get(shop, "/stock/{id}"), get(shop, "/quotes/{id}"));
    const killForAWhile = async (service: GoService, name: string, seconds: number): Promise<void> => {
      await run.after(seconds, `kill ${name}`, service.kill);
      service.setFaults({});
      await run.after(2.5, `restart ${name}`, service.start);
    };
    await Promise.all([
      run.sendTraffic({ seconds: 12, perSecond: 12, makeRequest }),
      killForAWhile(payments[0], "payments", 2.5),
      killForAWhile(inventory, "inventory", 6),
    ]);
  },
};

const tagged: Scenario = {
  about:
    "Checkout sets operation.id. Some charges fail all their tries, and users send the same order up to three times.",
  tagged: true,
  async play(run) {
    const { shop, payments } = await startShop(run, { TAG_OPERATIONS: "on" });
    const charges = [[], ["503"], failTimes(3, "503"), [], failTimes(7, "500"), [], failTimes(9, "503")];
    for (const replica of payments) replica.setFaults({ charges });
    await run.sendTraffic({ seconds: 8, perSecond: 8, tries: 3, makeRequest: post(shop, "/checkout") });
  },
};

export const shopScenarios: Record<string, Scenario> = {
  healthy,
  refusals,
  slow,
  "hang-ups": hangUps,
  "hang-ups-detached": detachedHangUps,
  database,
  killed,
  tagged,
};
