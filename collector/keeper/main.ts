import { setTimeout } from "node:timers/promises";
import type { Config } from "../../lib/config/schema";
import type { Desk } from "../../lib/dead-letters/desk";
import { Link } from "../../lib/dead-letters/link";
import { recoverReplays } from "../../lib/dead-letters/replay/run";
import { Seal, secretIn } from "../../lib/dead-letters/seal";
import { RetentionPlanner } from "../../lib/retention/plan";
import { type Location, openStore } from "../../lib/store/place";
import { filesOf } from "../../lib/store/sqlite/engine";
import { forEver } from "../rest";
import { runThread } from "../thread";
import { keepAlerts } from "./keep-alerts";
import { keepSource } from "./keep-source";
import { keepVerdicts } from "./keep-verdicts";

export interface KeeperOptions {
  location: Location;
  config: Config;
  /** The dashboard's address. */
  dashboard: string;
}

/** A broker that does not answer must not hold up a stop. What was under way is recovered by the next keeper. */
const PATIENCE_MS = 5000;
const WAITING_MS = 1000;
const RETENTION_MS = 500;

async function keep(desk: Desk, { location, config, dashboard }: KeeperOptions, stop: AbortSignal): Promise<void> {
  const file =
    config.deadLetters.keyFile ?? ("directory" in location ? filesOf(location.directory, "").custodyKey : undefined);
  const shared = file ? "" : await desk.store.journal.secret("custodyKey");
  // With a second key, putting back the first would make what was stored meanwhile unreadable.
  const keyless = !(await desk.store.deadLetters.hasCustody());
  const seal = new Seal(file ?? "the database", (creating) => (file ? secretIn(file, creating && keyless) : shared));
  await recoverReplays(desk);
  const retention = new RetentionPlanner(desk.store);
  await Promise.all([
    keepVerdicts(desk, stop),
    forEver(
      RETENTION_MS,
      stop,
      () => retention.step(Date.now()),
      (error) => desk.store.faults.report("retention is held up, and will be tried again", error),
    ),
    keepAlerts(desk, config.publicUrl ?? dashboard, stop),
    ...config.deadLetters.sources.map((source) => keepSource(new Link(desk, source, seal), stop)),
  ]);
}

// The thread that does whatever nobody is waiting for. Of all the processes on one store, one does so at a time.
await runThread(async (options: KeeperOptions) => {
  const { location, config } = options;
  const store = await openStore(location);
  const stopping = new AbortController();
  const term = async (): Promise<void> => {
    const lease = (await store.leases(false)).held.includes("keeper") ? undefined : await store.lease("keeper");
    if (lease)
      await keep(
        { store: lease.store, rules: location.rules, config },
        options,
        AbortSignal.any([stopping.signal, lease.lost]),
      ).finally(lease.release);
  };
  const working = forEver(WAITING_MS, stopping.signal, term, (error) =>
    store.faults.report("dead letters and alerts cannot be kept just now", error),
  );
  return {
    ready: true,
    async stop() {
      stopping.abort();
      await Promise.race([working.then(() => store.close()), setTimeout(PATIENCE_MS)]);
    },
  };
});
