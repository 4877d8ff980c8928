import {
  ALL_SWITCHED_FAULTS,
  type Application,
  type FaultSettings,
  FRONT_SERVICE,
  type Release,
  translatePlans,
} from "../harness/application";
import type { Run } from "../harness/run";
import { listEverydayRoutes, startProbes } from "./everyday";
import { startLossyProxy } from "./lossy-proxy";
import type { Route } from "./scenarios/traffic";
import { Instance, makeRequest, startDatabase, type Variant } from "./services";

const FAULTS = { errors: "throw", refusals: "503", slow: "slow" };
const CALLS_TO_PAYMENTS = ["charges", "rates", "refunds", "taxes", "fees"];
/** Totals and quotes have the shop's only short timeouts, which are always 2 s. Only returns can lose their answers. */
const ROUTES_FOR_FAULTS = [
  "GET /totals/:id",
  "GET /quotes/:id",
  ...Array<string>(4).fill("POST /returns"),
  "POST /checkout",
  "POST /checkout",
];

const toEnvironment = ({ databaseTimeoutMs, delayMs }: FaultSettings): Record<string, string> => ({
  LAB_STATEMENTTIMEOUT: `${databaseTimeoutMs}ms`,
  SPRING_DATASOURCE_HIKARI_CONNECTIONTIMEOUT: String(databaseTimeoutMs),
  LAB_SLOW: String(delayMs),
});

/** A release is a shop and a payments service of its own. */
async function startRelease(
  run: Run,
  variant: Variant,
  version: string,
  env: Record<string, string>,
  losesAnswers = false,
): Promise<Release> {
  const payments = await Instance.start(run, variant, "payments", { env, version });
  const shop = await Instance.start(run, variant, "shop", { env, version, profiles: ["schedules"] });
  for (const name of ["payments", "standby", "refunds"] as const) shop.setAddresses(name, payments);
  let lost: boolean[][] = [[]];
  if (losesAnswers) {
    const proxy = await startLossyProxy(payments.url, (id, tried) => lost[id % lost.length]?.[tried - 1] === true);
    shop.setAddresses("refunds", { url: run.keep(proxy) });
  }
  return {
    url: shop.url,
    stop: () => shop.service.stop().then(payments.service.stop),
    switchOn(service, change) {
      if (change.fault === "lost answers") {
        lost = change.plans;
        return;
      }
      const plans = translatePlans(change, FAULTS[change.fault], "ok").map((tries) => tries.join(" "));
      if (service === FRONT_SERVICE) shop.setFaults("checkout", ...plans);
      else for (const name of CALLS_TO_PAYMENTS) payments.setFaults(name, ...plans);
    },
    kill: payments.service.kill,
  };
}

export const describeApplication = (variant: Variant): Application => ({
  language: "java",
  callees: { payments: ALL_SWITCHED_FAULTS },
  servers: ["postgresql"],
  tables: ["orders", "products", "stock"],
  async start(run, settings) {
    const database = await startDatabase(run);
    const env = { ...database.env, ...(settings && toEnvironment(settings)) };
    return {
      servers: { postgresql: database.url },
      startRelease: (version) => startRelease(run, variant, version, env, settings?.losesAnswers),
      listRoutes(url) {
        const everyday = listEverydayRoutes(url);
        const extra = ROUTES_FOR_FAULTS.map(
          (name): Route =>
            (id) =>
              makeRequest(url, name, id),
        );
        return settings ? [...everyday, ...everyday, ...extra] : everyday;
      },
      startProbes: (url) => startProbes(run, url),
    };
  },
});
