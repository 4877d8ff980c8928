import { listDestinations } from "../../lib/config/forward";
import type { Config } from "../../lib/config/schema";
import type { Location } from "../../lib/store/open";
import type { Store } from "../../lib/store/store";
import { runWithLease } from "../lease";
import { repeatUntilStopped } from "../sleep";
import { runThread } from "../thread";
import { readForwarderId } from "./exporter";
import { Forwarder, PAUSE_MS } from "./forwarder";
import { openExporter, readTlsFiles } from "./open-exporter";

export interface ForwarderOptions {
  location: Location;
  config: Config;
  /** A new destination gets the spans that arrive from this time on. It is epoch milliseconds. */
  startedAt: number;
}

async function forward(forwarder: Forwarder, store: Store, stop: AbortSignal): Promise<void> {
  const catchUp = async (): Promise<void> => {
    while (!stop.aborted && (await forwarder.runRound(stop)));
  };
  await repeatUntilStopped(PAUSE_MS, stop, catchUp, (error) =>
    store.faults.report("forwarding is held up, and will be tried again", error),
  );
}

// The forwarder thread sends the journal's spans on. Each destination has a loop of its own, so none waits for another.
await runThread(({ location, config, startedAt }: ForwarderOptions) => {
  const destinations = listDestinations(config, "traces");
  // A file that cannot be read is a mistake in the configuration, so it must stop the start.
  destinations.forEach(readTlsFiles);
  return runWithLease(location, "forwarder", "spans cannot be forwarded just now", async (store, stop) => {
    const id = await readForwarderId(store);
    await Promise.all(
      destinations.map((destination) => {
        const exporter = openExporter(destination, id);
        return forward(new Forwarder(store, destination, exporter, startedAt), store, stop).finally(exporter.close);
      }),
    );
  });
});
