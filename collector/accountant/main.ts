// The entry point of the accountant's thread.

import { setImmediate } from "node:timers/promises";
import { type Location, openStore } from "../../lib/store/open";
import type { Partition } from "../../lib/store/partition";
import { sleepUnlessStopped } from "../sleep";
import { runThread } from "../thread";
import { LedgerWriterThread } from "../writer/writer-thread";
import { PartitionWorker } from "./partition-worker";

export interface AccountantOptions {
  location: Location;
  /** True for a command's accountant, which works only while no server does. */
  standIn: boolean;
  /** Whether the accountant carries out retention's orders. */
  removes: boolean;
}

const AFTER_FAILURE_MS = 1000;

await runThread(async ({ location, ...role }: AccountantOptions) => {
  const store = await openStore(location);
  const writerThread =
    "directory" in location ? new LedgerWriterThread(location, store.partitions[0] as Partition) : undefined;

  const worker = new PartitionWorker(store, location.rules, role, writerThread);
  const stopping = new AbortController();
  const reportFailure = (error: unknown): number => {
    store.faults.report("accounting is held up, and will be tried again", error);
    return AFTER_FAILURE_MS;
  };
  const finished = (async () => {
    while (!stopping.signal.aborted) {
      const restMs = await worker.runRound(stopping.signal).catch(reportFailure);
      await (restMs ? sleepUnlessStopped(restMs, stopping.signal) : setImmediate());
    }
    await worker.release();
    await writerThread?.close();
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
