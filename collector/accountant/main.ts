import { setImmediate } from "node:timers/promises";
import { type Location, openStore } from "../../lib/store/place";
import type { Partition } from "../../lib/store/store";
import { ClerkThread } from "../clerk/clerk-thread";
import { rest } from "../rest";
import { runThread } from "../thread";
import { Share } from "./share";

export interface AccountantOptions {
  location: Location;
  standIn: boolean;
  /** Whether it carries out retention's orders. */
  removes: boolean;
}

const AFTER_FAILURE_MS = 1000;

await runThread(async ({ location, ...role }: AccountantOptions) => {
  const store = await openStore(location);
  const clerk = "directory" in location ? new ClerkThread(location, store.partitions[0] as Partition) : undefined;

  const share = new Share(store, location.rules, role, clerk);
  const stopping = new AbortController();
  const failed = (error: unknown): number => {
    store.faults.report("accounting is held up, and will be tried again", error);
    return AFTER_FAILURE_MS;
  };
  const finished = (async () => {
    while (!stopping.signal.aborted) {
      const restMs = await share.round(stopping.signal).catch(failed);
      await (restMs ? rest(restMs, stopping.signal) : setImmediate());
    }
    await share.release();
    await clerk?.close();
    await store.close();
  })();
  return {
    ready: true,
    stop() {
      stopping.abort();
      return finished;
    },
  };
});
