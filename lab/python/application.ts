import { ALL_SWITCHED_FAULTS, type Application, type FaultSettings, translatePlans } from "../harness/application";
import { EVERYDAY_REQUESTS, getStock, placeOrderWithReceipt, refundOrder } from "./requests";
import { type FlaskService, startBackends, startBeat, startFastApi, startWorker } from "./services";

const FAULTS = { errors: 500, refusals: 503, slow: "slow", "lost answers": "lose" } as const;
const ROUTES = [...EVERYDAY_REQUESTS, placeOrderWithReceipt, refundOrder, getStock, getStock];

const toEnvironment = ({ callTimeoutMs, databaseTimeoutMs, delayMs }: FaultSettings): Record<string, string> => ({
  CALL_TIMEOUT_SECONDS: String(callTimeoutMs / 1000),
  STATEMENT_TIMEOUT: `${databaseTimeoutMs}ms`,
  POOL_TIMEOUT_SECONDS: String(databaseTimeoutMs / 1000),
  SLOW_SECONDS: String(delayMs / 1000),
});

export const application: Application = {
  language: "python",
  callees: { payments: ALL_SWITCHED_FAULTS, warehouse: ALL_SWITCHED_FAULTS },
  servers: ["postgresql", "redis"],
  tables: ["orders", "products", "stock", "payments"],
  async start(run, settings) {
    const { database, redis, payments, warehouses, env } = await startBackends(
      run,
      2,
      settings && toEnvironment(settings),
    );
    await startWorker(run, env);
    await startBeat(run, env);
    const callees: Record<string, FlaskService[]> = { payments: [payments], warehouse: warehouses };
    return {
      servers: { postgresql: database, redis },
      async startRelease(version) {
        const own = { POLL_OUTBOX: "1", OTEL_RESOURCE_ATTRIBUTES: `service.version=${version}` };
        const shop = await startFastApi(run, "shop", "shop", { ...env, ...own });
        return {
          ...shop,
          switchOn(service, change) {
            for (const each of callees[service] ?? [shop])
              each.setFaults(translatePlans(change, FAULTS[change.fault], "ok"));
          },
          kill: (service) => Promise.all((callees[service] ?? []).map(({ kill }) => kill())),
        };
      },
      listRoutes: (url) => ROUTES.map((makeRequest) => (id) => makeRequest(url, id)),
      startProbes(shop) {
        run.repeatInBackground({ name: "GET /healthz", url: `${shop}/healthz` }, 2000);
        run.repeatInBackground({ name: "GET /metrics/", url: `${shop}/metrics/` }, 3000);
        run.repeatInBackground({ name: "GET /offers", url: `${shop}/offers` }, 100, 10_000);
        for (const { url } of warehouses) run.repeatInBackground({ name: "GET /health", url: `${url}/health` }, 2000);
      },
    };
  },
};
