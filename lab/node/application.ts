import { ALL_SWITCHED_FAULTS, type Application, type FaultSettings } from "../harness/application";
import { Deployment } from "./deployment";
import { startProbes } from "./probes";
import { checkOut, EVERYDAY_REQUESTS } from "./requests";

const SWITCHES = { errors: "fail", refusals: "refuse", slow: "slow", "lost answers": "drop" };

const toEnvironment = ({
  callTimeoutMs,
  databaseTimeoutMs,
  delayMs,
  share,
}: FaultSettings): Record<string, string> => ({
  CALL_TIMEOUT_MS: String(callTimeoutMs),
  STATEMENT_TIMEOUT_MS: String(databaseTimeoutMs),
  POOL_TIMEOUT_MS: String(databaseTimeoutMs),
  SLOW_MS: String(delayMs),
  FAULT_SHARE: String(share),
});

export const application: Application = {
  language: "node",
  callees: { payments: ALL_SWITCHED_FAULTS, stock: ALL_SWITCHED_FAULTS },
  servers: ["postgresql", "redis"],
  tables: ["orders"],
  async start(run, settings) {
    const deployment = await Deployment.create(run, settings && toEnvironment(settings));
    const callees = await deployment.startCallees(["a", "b"]);
    const queue = await deployment.startWorker({ CRON_RUNS: "1000000" });
    // Users who arrive at random would sometimes fill the usual bulkhead, and a healthy shop would refuse them.
    const env = { ...callees, ...queue, OUTBOX: "on", INVOICE_LIMIT: "50" };
    return {
      servers: { postgresql: deployment.database, redis: deployment.redis },
      startRelease: async (version) => ({
        ...(await deployment.startWebService("shop", {
          ...env,
          OTEL_RESOURCE_ATTRIBUTES: `service.version=${version}`,
        })),
        switchOn: (service, { fault }) => deployment.switchOn(`${service}-${SWITCHES[fault]}`),
        kill: (service) => deployment.kill(service),
      }),
      listRoutes: (url) => [...EVERYDAY_REQUESTS, checkOut].map((makeRequest) => (id) => makeRequest(url, id)),
      startProbes: (url) => startProbes(run, url),
    };
  },
};
