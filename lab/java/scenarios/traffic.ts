import { setTimeout } from "node:timers/promises";
import type { Run } from "../../harness/run";
import type { Traffic, UserRequest } from "../../harness/users";

/** Users of one route. Their ids count up by one, so that each plan of faults gets an equal share. */
export type Route = (id: number) => UserRequest;

/** The id 0 is kept for `warmUp`. */
export async function sendToRoutes(
  run: Run,
  routes: Route[],
  { firstId = 1, ...traffic }: Omit<Traffic, "makeRequest"> & { firstId?: number },
): Promise<void> {
  await Promise.all(
    routes.map(async (route, at) => {
      let id = firstId;
      // The routes take turns, so that their users do not arrive in bursts.
      await setTimeout((1000 * at) / routes.length / traffic.perSecond);
      await run.sendTraffic({ ...traffic, makeRequest: () => route(id++) });
    }),
  );
}

/** A JVM's first request of a kind takes seconds, which would blur the timeouts. These requests are counted too. */
export async function warmUp(run: Run, routes: Route[]): Promise<void> {
  for (const route of routes) await sendToRoutes(run, [route], { seconds: 1, perSecond: 1, firstId: 0 });
}
