// Runs an application behind a load balancer, with users who arrive at random.

import { setTimeout } from "node:timers/promises";
import type { Random } from "../../test/support/random";
import type { Application, FaultSettings, Release, RunningApplication } from "../harness/application";
import { startBalancer } from "../harness/balancer";
import type { Run } from "../harness/run";
import type { UserRequest } from "../harness/users";

/** The schemas hold a few orders with lower ids. */
const FIRST_ID = 10_000;
const WARM_UP = { seconds: 6, perSecond: 12 };
const PATIENCE_MS = 15_000;
/** An old release gets this long to finish its work. */
const DRAIN_SECONDS = 10;

export class ShopUnderLoad {
  #url = "";

  private constructor(
    private readonly run: Run,
    private readonly random: Random,
    readonly running: RunningApplication,
    public release: Release,
  ) {}

  /** Starts the application and warms it up. The recording begins when this returns. */
  static async start(
    run: Run,
    random: Random,
    application: Application,
    settings?: FaultSettings,
  ): Promise<ShopUnderLoad> {
    const running = await application.start(run, settings);
    const shop = new ShopUnderLoad(run, random, running, await running.startRelease("1.0.0"));
    shop.#url = run.keep(await startBalancer(() => shop.release.url));
    await shop.#tryEachRoute(shop.#url);
    running.startProbes(shop.#url);
    await shop.sendUsers(WARM_UP.seconds, () => WARM_UP.perSecond);
    await run.startAfresh();
    return shop;
  }

  #sendUser(route: (id: number) => UserRequest): Promise<void> {
    return this.run.sendUser({ makeRequest: (index) => route(FIRST_ID + index), patienceMs: PATIENCE_MS });
  }

  async #tryEachRoute(url: string): Promise<void> {
    for (const route of this.running.listRoutes(url)) await this.#sendUser(route);
  }

  /** Users arrive as a Poisson process. `findRate` gets the share of the time that has passed. */
  async sendUsers(seconds: number, findRate: (progress: number) => number): Promise<void> {
    const [routes, start] = [this.running.listRoutes(this.#url), Date.now()];
    const users: Promise<void>[] = [];
    const drawGap = (rate: number): number => -Math.log(1 - this.random.next()) / rate;
    for (let at = 0; at < seconds; at += drawGap(findRate(at / seconds))) {
      await setTimeout(Math.max(0, start + 1000 * at - Date.now()));
      users.push(this.#sendUser(this.random.pick(routes)));
    }
    await Promise.all(users);
  }

  /** A cold JVM would keep its first users waiting for seconds, so each route is tried once before the switch. */
  async deploy(version: string): Promise<void> {
    const [old, next] = [this.release, await this.running.startRelease(version)];
    await this.#tryEachRoute(next.url);
    await this.run.after(0, `deploy ${version}`, () => {
      this.release = next;
    });
    await this.run.after(DRAIN_SECONDS, "old version stops", old.stop);
  }
}
