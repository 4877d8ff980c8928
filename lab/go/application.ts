import { ALL_SWITCHED_FAULTS, type Application, type FaultSettings, translatePlans } from "../harness/application";
import { listEverydayRequests, startProbes } from "./everyday";
import { post } from "./requests";
import { type GoService, startCarts, startGoService, startMailer, startShopBackends } from "./services";

const HTTP_FAULTS = { errors: "500", refusals: "503", slow: "slow", "lost answers": "drop" };
const GRPC_FAULTS = { ...HTTP_FAULTS, errors: "INTERNAL", refusals: "UNAVAILABLE" };

const toEnvironment = ({ callTimeoutMs, databaseTimeoutMs, delayMs }: FaultSettings): Record<string, string> => ({
  PAYMENTS_TIMEOUT: `${callTimeoutMs}ms`,
  INVENTORY_TIMEOUT: `${callTimeoutMs}ms`,
  // This limit covers the wait for a connection and the statement together.
  DATABASE_TIMEOUT: `${2 * databaseTimeoutMs}ms`,
  SLOW_CALL: `${delayMs}ms`,
});

export const application: Application = {
  language: "go",
  callees: { payments: ALL_SWITCHED_FAULTS, inventory: ["errors", "refusals", "slow"] },
  servers: ["postgresql", "redis"],
  tables: ["orders", "products"],
  async start(run, settings) {
    const env = settings && toEnvironment(settings);
    const backends = await startShopBackends(run, env, settings?.databaseTimeoutMs);
    const { payments, inventory, database, redis, addresses } = backends;
    const { carts, aws } = await startCarts(run);
    await startMailer(run, aws, payments[0]);
    return {
      servers: { postgresql: database, redis },
      async startRelease(version) {
        const shop = await startGoService(run, "shop", { ...addresses, ...env, BACKGROUND_WORK: "on" }, version);
        const replicas: Record<string, GoService[]> = { shop: [shop], payments, inventory: [inventory] };
        return {
          url: shop.url,
          stop: shop.stop,
          switchOn(service, change) {
            const plans = translatePlans(
              change,
              (service === "inventory" ? GRPC_FAULTS : HTTP_FAULTS)[change.fault],
              "",
            );
            // Each service reads only the plans of its own calls.
            const plan = { checkout: plans, charges: plans, rates: plans, Reserve: plans, GetStock: plans };
            for (const replica of replicas[service] ?? []) replica.setFaults(plan);
          },
          kill: (service) => Promise.all((replicas[service] ?? []).map(({ kill }) => kill())),
        };
      },
      listRoutes: (url) => [...listEverydayRequests({ url }, carts), post({ url }, "/checkout")],
      startProbes: (url) => startProbes(run, { url }, payments[0]),
    };
  },
};
