import { listDestinations } from "../../lib/config/forward";
import type { Config } from "../../lib/config/schema";
import { BrokerConnection } from "../../lib/dead-letters/connection";
import type { AppContext } from "../../lib/dead-letters/context";
import { Cipher, readKeyFile } from "../../lib/dead-letters/custody/cipher";
import { recoverReplays } from "../../lib/dead-letters/replay/run";
import { RetentionPlanner } from "../../lib/retention/plan";
import type { Location } from "../../lib/store/open";
import { databaseFiles } from "../../lib/store/sqlite/engine";
import { runWithLease } from "../lease";
import { repeatUntilStopped } from "../sleep";
import { runThread } from "../thread";
import { runAlerts } from "./alerts";
import { runSource } from "./sources";
import { refreshVerdicts } from "./verdicts";

export interface SchedulerOptions {
  location: Location;
  config: Config;
  /** The dashboard's address. */
  dashboard: string;
}

const RETENTION_MS = 500;

async function runScheduler(
  app: AppContext,
  { location, config, dashboard }: SchedulerOptions,
  stop: AbortSignal,
): Promise<void> {
  const file =
    config.deadLetters.keyFile ??
    ("directory" in location ? databaseFiles(location.directory, "").custodyKey : undefined);
  const shared = file ? "" : await app.store.journal.secret("custodyKey");
  // Create a key only if no original is stored. Otherwise a lost key would be replaced by a second one, and restoring
  // the first key would make the originals stored in between unreadable.
  const mayCreateKey = !(await app.store.deadLetters.hasCustody());
  const cipher = new Cipher(file ?? "the database", (creating) =>
    file ? readKeyFile(file, creating && mayCreateKey) : shared,
  );
  await recoverReplays(app);
  const retention = new RetentionPlanner(
    app.store,
    listDestinations(config, "traces").map(({ name }) => name),
  );
  await Promise.all([
    refreshVerdicts(app, stop),
    repeatUntilStopped(
      RETENTION_MS,
      stop,
      () => retention.step(Date.now()),
      (error) => app.store.faults.report("retention is held up, and will be tried again", error),
    ),
    runAlerts(app, config.publicUrl ?? dashboard, stop),
    ...config.deadLetters.sources.map((source) => runSource(new BrokerConnection(app, source, cipher), stop)),
  ]);
}

// The scheduler thread runs the background work. Of all the processes on one store, only the one that holds the lease
// does this work.
await runThread((options: SchedulerOptions) =>
  runWithLease(options.location, "scheduler", "dead letters and alerts cannot be kept just now", (store, stop) =>
    runScheduler({ store, rules: options.location.rules, config: options.config }, options, stop),
  ),
);
