import { setTimeout } from "node:timers/promises";
import type { Run, Scenario } from "../harness/run";
import * as users from "./requests";
import { mixRequests } from "./requests";
import {
  type FaultPlans,
  type FlaskService,
  NO_FAULTS,
  startBackends,
  startBeat,
  startFastApi,
  startProviders,
  startShop,
  startWorker,
} from "./services";

/** Slow calls take 4 s, and no user waits for the work that is abandoned or runs in the background. */
const waitForUnawaitedWork = (): Promise<void> => setTimeout(6000);

/** Turns the faults on after 2 s, and off again 6 s later. */
async function failForAWhile(run: Run, faults: [FlaskService, FaultPlans][]): Promise<void> {
  await run.after(2, "faults start", () => faults.map(([service, plans]) => service.setFaults(plans)));
  await run.after(6, "faults end", () => faults.map(([service]) => service.setFaults(NO_FAULTS)));
}

const countOrders = (run: Run): number => run.truth.requests["POST /orders"]?.answered ?? 0;

export const healthy: Scenario = {
  about:
    "A healthy shop with probes, scrapes, a poller, streams, Celery jobs and a cron job. A new version takes over half way.",
  healthy: true,
  async play(run) {
    const backends = await startBackends(run, 2);
    async function deployShop(version: string): Promise<string> {
      const env = { POLL_OUTBOX: "1", OTEL_RESOURCE_ATTRIBUTES: `service.version=${version}` };
      const shop = await startShop(run, backends, env);
      run.repeatInBackground({ name: "GET /healthz", url: `${shop}/healthz` }, 2000);
      run.repeatInBackground({ name: "GET /metrics/", url: `${shop}/metrics/` }, 3000);
      return shop;
    }
    const sendUsers = (shop: string): Promise<void> =>
      run.sendTraffic({ seconds: 7, perSecond: 10, makeRequest: mixRequests(shop, users.EVERYDAY_REQUESTS) });

    await startWorker(run, backends.env);
    const [beat, oldShop] = await Promise.all([startBeat(run, backends.env), deployShop("1.0.0")]);
    for (const { url } of backends.warehouses)
      run.repeatInBackground({ name: "GET /health", url: `${url}/health` }, 2000);
    // The shop ends the first stream after 5 s, and the reader of the second stream leaves before that.
    for (const patienceMs of [30_000, 3500])
      run.repeatInBackground({ name: "GET /offers", url: `${oldShop}/offers` }, 100, patienceMs);
    await sendUsers(oldShop);

    let newShop = "";
    await run.after(0, "deploy", async () => {
      newShop = await deployShop("1.1.0");
    });
    // Beat stops before the last receipts are queued, so no cron job is still waiting when they are done.
    await beat.stop();
    await sendUsers(newShop);
    await run.waitUntil("all receipts are sent", ({ jobs }) => jobs["tasks.send_receipt"]?.done === countOrders(run));
    await waitForUnawaitedWork();
  },
};

export const refusals: Scenario = {
  about:
    "Callees answer 429, 500 and 503 for a while. urllib3 and tenacity retry, stock look-ups fail over to another replica, and the tax falls back to an estimate.",
  async play(run) {
    const backends = await startBackends(run, 2);
    const shop = await startShop(run, backends);
    const plans = [[503], [429, 503], [503, 503, 503], [500], []];
    const makeRequest = mixRequests(shop, [users.placeOrder, users.refundOrder, users.getStock, users.getTax]);
    const [first, second] = backends.warehouses as [FlaskService, FlaskService];
    await Promise.all([
      run.sendTraffic({ seconds: 10, perSecond: 12, makeRequest }),
      failForAWhile(run, [
        [backends.payments, plans],
        [backends.providers, plans],
        [first, [[503, 503]]],
        [second, [[], [500, 500], []]],
      ]),
    ]);
  },
};

export const slow: Scenario = {
  about:
    "Callees take 4 s, or do the work and lose the answer. The shop times out after 1.5 s, and urllib3 and tenacity retry.",
  async play(run) {
    const backends = await startBackends(run);
    const shop = await startShop(run, backends, { CALL_TIMEOUT_SECONDS: "1.5" });
    const plans: FaultPlans = [["slow"], ["lose"], ["slow", "slow", "slow"], ["lose", "lose", "lose"], []];
    const makeRequest = mixRequests(shop, [users.placeOrder, users.refundOrder, users.getStock]);
    await Promise.all([
      run.sendTraffic({ seconds: 10, perSecond: 8, makeRequest }),
      failForAWhile(run, [
        [backends.payments, plans],
        [backends.warehouses[0], plans],
      ]),
    ]);
    await waitForUnawaitedWork();
  },
};

export const hangUps: Scenario = {
  about: "Some calls take 4 s. Users hang up after 1.5 s, and try three times in all.",
  limit:
    "Uvicorn lets a handler finish after its user has left, and the span ends with a 200. No span shows the hang-up.",
  async play(run) {
    const backends = await startBackends(run);
    const shop = await startShop(run, backends);
    for (const service of [backends.payments, ...backends.warehouses])
      service.setFaults([[], ["slow"], [], ["slow", "slow", "slow"], []]);
    const makeRequest = mixRequests(shop, [users.refundOrder, users.getStock, users.getProduct]);
    await run.sendTraffic({ seconds: 10, perSecond: 6, patienceMs: 1500, tries: 3, makeRequest });
    await waitForUnawaitedWork();
  },
};

export const database: Scenario = {
  about:
    "A table is locked for 5 s, so statements time out and the pool runs empty. Duplicate keys give a 409 on one route and a 500 on another.",
  async play(run) {
    const backends = await startBackends(run);
    const shop = await startShop(run, backends, { STATEMENT_TIMEOUT: "2s", POOL_TIMEOUT_SECONDS: "1" });
    const { getProduct, placeOrder, signUp, listOrders, signUpAgain, placeExistingOrder } = users;
    const makeRequest = mixRequests(shop, [
      getProduct,
      placeOrder,
      signUp,
      listOrders,
      signUpAgain,
      placeExistingOrder,
    ]);
    await Promise.all([
      run.sendTraffic({ seconds: 10, perSecond: 10, makeRequest }),
      run.after(2, "lock", () => run.lockTable(backends.database, "products", 5)),
    ]);
  },
};

export const killed: Scenario = {
  about:
    "The warehouse is killed during traffic and restarted, and tenacity retries. Then payments is killed and restarted, and urllib3 retries.",
  async play(run) {
    const backends = await startBackends(run);
    const shop = await startShop(run, backends);
    async function killAndRestart(name: string, service: FlaskService, seconds: number): Promise<void> {
      await run.after(seconds, `kill ${name}`, service.kill);
      await run.after(1, `restart ${name}`, service.restart);
    }
    await Promise.all([
      run.sendTraffic({ seconds: 9, perSecond: 8, makeRequest: mixRequests(shop, [users.getStock]) }),
      killAndRestart("warehouse", backends.warehouses[0], 2),
    ]);
    // No charge is in flight at this kill, so it is certain which of urllib3's tries have a span.
    const makeRequest = mixRequests(shop, [users.placeOrder, users.refundOrder]);
    await Promise.all([
      killAndRestart("payments", backends.payments, 0),
      setTimeout(500).then(() => run.sendTraffic({ seconds: 8, perSecond: 6, makeRequest })),
    ]);
  },
};

export const jobs: Scenario = {
  about:
    "Celery sends receipts through Redis. Some succeed at once, some after a retry or a requeue, and some fail for good.",
  async play(run) {
    const backends = await startBackends(run);
    const [shop] = await Promise.all([startShop(run, backends), startWorker(run, backends.env)]);
    const plans = [[], [503], [], [500, 503], [503, 503, 503], [422], [], [429]];
    backends.providers.setFaults(plans);
    await run.sendTraffic({ seconds: 8, perSecond: 8, makeRequest: mixRequests(shop, [users.placeOrderWithReceipt]) });
    // Each round of the plans has 8 first runs and 6 further runs.
    const runs = (countOrders(run) / plans.length) * 14;
    await run.waitUntil("every receipt is sent or given up", ({ jobs }) => {
      const counts = jobs["tasks.send_receipt"];
      return counts !== undefined && counts.done + counts.failed + counts.redeliveries === runs;
    });
  },
};

export const llm: Scenario = {
  about:
    "A language model answers 429 some of the time. The OpenAI client retries by itself, with and without HTTP spans, and tenacity retries where only the model's span exists.",
  async play(run) {
    const providers = await startProviders(run);
    providers.setFaults([[], [429], [], [429, 429], [429, 429, 429]]);
    const env = { PROVIDERS_URL: providers.url };
    const [{ url: assistant }, { url: summarizer }] = await Promise.all([
      startFastApi(run, "assistant", "assistant", env),
      startFastApi(run, "summarizer", "assistant", { ...env, OTEL_PYTHON_DISABLED_INSTRUMENTATIONS: "httpx,httpx2" }),
    ]);
    const { askQuestion, getSummary } = users;
    await Promise.all([
      run.sendTraffic({ seconds: 10, perSecond: 4, makeRequest: mixRequests(assistant, [askQuestion]) }),
      run.sendTraffic({
        seconds: 10,
        perSecond: 6,
        makeRequest: mixRequests(summarizer, [getSummary, getSummary, askQuestion]),
      }),
    ]);
  },
};

export const fastApiTracing: Scenario = {
  about:
    "The FastAPI instrumentation is off, so FastAPI makes the shop's server spans itself. Some charges and stock look-ups fail.",
  limit: "The span of the stream GET /offers looks the same as that of a slow request, so each one counts as demand.",
  async play(run) {
    const backends = await startBackends(run);
    const shop = await startShop(run, backends, { OTEL_PYTHON_DISABLED_INSTRUMENTATIONS: "fastapi,starlette" });
    run.repeatInBackground({ name: "GET /healthz", url: `${shop}/healthz` }, 2000);
    run.repeatInBackground({ name: "GET /metrics/", url: `${shop}/metrics/` }, 3000);
    run.repeatInBackground({ name: "GET /offers", url: `${shop}/offers` }, 100, 3500);
    for (const service of [backends.payments, ...backends.warehouses])
      service.setFaults([[], [503], [], [500, 500, 500]]);
    const { placeOrder, getStock, getMissingProduct, listOrders, recordView } = users;
    const makeRequest = mixRequests(shop, [placeOrder, getStock, getMissingProduct, listOrders, recordView]);
    await run.sendTraffic({ seconds: 10, perSecond: 8, makeRequest });
    await waitForUnawaitedWork();
  },
};

export const tagged: Scenario = {
  about:
    "The shop sets operation.id on each order. Some charges fail, and users send the same order up to three times.",
  tagged: true,
  async play(run) {
    const backends = await startBackends(run);
    const shop = await startShop(run, backends, { TAG_OPERATIONS: "1" });
    backends.payments.setFaults([[], [500], [], [500, 500], [], [500, 500, 500]]);
    await run.sendTraffic({ seconds: 10, perSecond: 6, tries: 3, makeRequest: mixRequests(shop, [users.placeOrder]) });
  },
};
