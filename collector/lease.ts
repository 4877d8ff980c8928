import { setTimeout } from "node:timers/promises";
import { type Location, openStore } from "../lib/store/open";
import type { LeaseName, Store } from "../lib/store/store";
import { repeatUntilStopped } from "./sleep";
import type { RunningThread } from "./thread";

/**
 * How long a stop waits for running work. A broker or a destination that does not answer must not delay the stop, and
 * the next holder of the lease recovers whatever was interrupted.
 */
const STOP_TIMEOUT_MS = 5000;
const LEASE_RETRY_MS = 1000;

/**
 * Runs `work` whenever this process holds the lease, so that only one of the processes on a store runs it. If the work
 * fails, `failure` is logged with the cause, and the work starts again.
 */
export async function runWithLease(
  location: Location,
  name: LeaseName,
  failure: string,
  work: (store: Store, stop: AbortSignal) => Promise<unknown>,
): Promise<RunningThread<true>> {
  const store = await openStore(location);
  const stopping = new AbortController();
  const runWhileLeased = async (): Promise<void> => {
    const lease = (await store.leases(false)).held.includes(name) ? undefined : await store.lease(name);
    if (lease) await work(lease.store, AbortSignal.any([stopping.signal, lease.lost])).finally(lease.release);
  };
  const working = repeatUntilStopped(LEASE_RETRY_MS, stopping.signal, runWhileLeased, (error) =>
    store.faults.report(failure, error),
  );
  return {
    ready: true,
    async stop() {
      stopping.abort();
      await Promise.race([working.then(() => store.close()), setTimeout(STOP_TIMEOUT_MS)]);
    },
  };
}
