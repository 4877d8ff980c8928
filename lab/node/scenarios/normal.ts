// Scenarios in which no call fails.

import { setTimeout } from "node:timers/promises";
import { startBalancer } from "../../harness/balancer";
import type { Run, Scenario } from "../../harness/run";
import type { Traffic } from "../../harness/users";
import { Deployment, type WebService } from "../deployment";
import { startProbes } from "../probes";
import { checkOut, EVERYDAY_REQUESTS, logIn, mixRequests, viewProduct } from "../requests";
import { waitForReceipts } from "./jobs";

const NEW_VERSION = { OTEL_RESOURCE_ATTRIBUTES: "service.version=1.1.0" };
const CRON_RUNS = 5;
/** The reservations that the shop does not wait for have ended after this time. */
const UNAWAITED_MS = 2000;

interface RollingShop {
  url: string;
  /** Sends half of the traffic to the running version, and the other half to a new version with these settings. */
  deployHalfWay(traffic: Traffic, changes?: Record<string, string>): Promise<void>;
}

async function startRollingShop(run: Run, deployment: Deployment, env: Record<string, string>): Promise<RollingShop> {
  const old = await deployment.startWebService("shop", env);
  let current = old;
  return {
    url: run.keep(await startBalancer(() => current.url)),
    async deployHalfWay(traffic, changes) {
      const half = { ...traffic, seconds: traffic.seconds / 2 };
      const startNext = (): Promise<WebService> =>
        deployment.startWebService("shop", { ...env, ...NEW_VERSION, ...changes });
      // The new version starts early, so that the traffic does not pause for it.
      const [next] = await Promise.all([setTimeout(600 * half.seconds).then(startNext), run.sendTraffic(half)]);
      await run.after(0, "deploy", () => {
        current = next;
      });
      // The SDK drops every span that ends after SIGTERM, so the old version first finishes its work.
      await Promise.all([run.sendTraffic(half), run.after(5, "old version stops", old.stop)]);
    },
  };
}

export const normalScenarios: Record<string, Scenario> = {
  healthy: {
    about:
      "An Express shop serves a mix of routes, with probes, scrapes, a stream, an outbox poller, BullMQ jobs and a " +
      "cron job. A new version is deployed half way.",
    healthy: true,
    async play(run) {
      const deployment = await Deployment.create(run);
      const callees = await deployment.startCallees(["a", "b"]);
      const queue = await deployment.startWorker({ CRON_RUNS: String(CRON_RUNS) });
      const { url, deployHalfWay } = await startRollingShop(run, deployment, { ...callees, ...queue, OUTBOX: "on" });
      startProbes(run, url);
      await deployHalfWay({ seconds: 14, perSecond: 8, makeRequest: mixRequests(url, EVERYDAY_REQUESTS) });
      await waitForReceipts(run);
      await run.waitUntil("the cron job has ended", ({ jobs }) => jobs["expire carts"]?.done === CRON_RUNS);
      await setTimeout(UNAWAITED_MS);
    },
  },

  poller: {
    about: "A healthy shop also fetches its settings from another traced service every 250 ms.",
    healthy: true,
    limit:
      "Each fetch of the settings is a trace that starts with an HTTP call, as the work of a script does. The spans " +
      "can suggest that it is not demand, because it is so regular, but they cannot show it.",
    async play(run) {
      const deployment = await Deployment.create(run);
      const settings = await deployment.startWebService("settings");
      const env = { ...(await deployment.startCallees()), OUTBOX: "on", SETTINGS_URL: settings.url };
      const { url } = await deployment.startWebService("shop", env);
      startProbes(run, url);
      await run.sendTraffic({ seconds: 8, perSecond: 8, makeRequest: mixRequests(url, EVERYDAY_REQUESTS) });
      await setTimeout(UNAWAITED_MS);
    },
  },

  "start-up-span": {
    about: "The shop starts its server and its outbox poller inside an active start-up span.",
    healthy: true,
    limit:
      "The start-up span and the poller's queries beneath it look like one run of a job that has a span of its own. " +
      "Nothing in the spans says that they are not demand.",
    async play(run) {
      const deployment = await Deployment.create(run);
      const env = { ...(await deployment.startCallees()), OUTBOX: "on", START_UP_SPAN: "on" };
      const { url } = await deployment.startWebService("shop", env);
      await run.sendTraffic({ seconds: 8, perSecond: 8, makeRequest: mixRequests(url, [viewProduct, checkOut]) });
    },
  },

  logins: {
    about: "One login in twenty is answered with 401. After a deploy half way, every login is.",
    async play(run) {
      const { url, deployHalfWay } = await startRollingShop(run, await Deployment.create(run), {});
      const traffic = { seconds: 40, perSecond: 6, makeRequest: mixRequests(url, [logIn]) };
      await deployHalfWay(traffic, { PASSWORD_HASH: "sha512" });
    },
  },
};
