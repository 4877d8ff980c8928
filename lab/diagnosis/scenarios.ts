// The two scenarios that measure the diagnosis. Each calls `onWarm` when its start-up and its warm-up are over.

import { setTimeout } from "node:timers/promises";
import { Random } from "../../test/support/random";
import type { Application } from "../harness/application";
import type { Run, Scenario } from "../harness/run";
import { describeInjection, type Injection, toSwitchedFault } from "./injection";
import { ShopUnderLoad } from "./shop-under-load";

const [HEALTHY_SECONDS, FAULT_SECONDS] = [30, 35];
/** The number of plans is a prime, so that it has no pattern in common with the ids of a route. */
const [PLANS, TRIES] = [211, 6];
const FIRST_USERS_PER_SECOND = 4;

async function inject(run: Run, { release, running }: ShopUnderLoad, injection: Injection): Promise<unknown> {
  const { seed, service, fault, table, share } = injection;
  if (fault === "locked table") return run.lockTable(running.servers.postgresql, table, FAULT_SECONDS);
  if (fault === "killed") {
    const server = Object.entries(running.servers).find(([system]) => system === service);
    return server ? run.killServer(server[1]) : release.kill(service);
  }
  const random = new Random(-seed);
  const plans = Array.from({ length: PLANS }, () => Array.from({ length: TRIES }, () => random.chance(share)));
  return release.switchOn(service, { fault: toSwitchedFault(fault), plans });
}

export const makeInjectionScenario = (
  application: Application,
  injection: Injection,
  onWarm: () => void,
): Scenario => ({
  about: describeInjection(injection),
  async play(run) {
    const shop = await ShopUnderLoad.start(run, new Random(injection.seed), application, injection);
    onWarm();
    await Promise.all([
      run.after(0, "start", () => shop.sendUsers(HEALTHY_SECONDS + FAULT_SECONDS, () => injection.usersPerSecond)),
      run.after(HEALTHY_SECONDS, "onset", () => inject(run, shop, injection)),
    ]);
  },
});

export const makeHealthyScenario = (application: Application, minutes: number, onWarm: () => void): Scenario => ({
  about: `Nothing fails for ${minutes} minutes. The load slowly doubles, and two new versions are deployed.`,
  healthy: true,
  async play(run) {
    const shop = await ShopUnderLoad.start(run, new Random(minutes), application);
    onWarm();
    const seconds = 60 * minutes;
    async function deployTwice(): Promise<void> {
      for (const version of ["1.1.0", "1.2.0"]) {
        await setTimeout(300 * seconds);
        await shop.deploy(version);
      }
    }
    await Promise.all([
      run.after(0, "start", () => shop.sendUsers(seconds, (progress) => FIRST_USERS_PER_SECOND * (1 + progress))),
      deployTwice(),
    ]);
    await run.after(0, "end", () => {});
  },
});
