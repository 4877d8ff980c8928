import { setTimeout } from "node:timers/promises";
import { type Config, rulesOf } from "../../lib/config/schema";
import type { Desk } from "../../lib/dead-letters/desk";
import { Link } from "../../lib/dead-letters/link";
import { recoverReplays } from "../../lib/dead-letters/replay/run";
import { Seal } from "../../lib/dead-letters/seal";
import { type Location, openStore } from "../../lib/store/sqlite/directory";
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

/** A broker that does not answer must not hold up a stop. What was under way is recovered at the next start. */
const PATIENCE_MS = 5000;

// The thread that does whatever nobody is waiting for.
await runThread(async ({ location, config, dashboard }: KeeperOptions) => {
  const desk: Desk = { store: openStore(location), rules: rulesOf(config), config };
  const seal = new Seal(config.deadLetters.keyFile ?? location.custodyKey);
  const stopping = new AbortController();
  await recoverReplays(desk);
  const working = Promise.all([
    keepVerdicts(desk, stopping.signal),
    keepAlerts(desk, config.publicUrl ?? dashboard, stopping.signal),
    ...config.deadLetters.sources.map((source) => keepSource(new Link(desk, source, seal), stopping.signal)),
  ]);
  return {
    ready: true,
    async stop() {
      stopping.abort();
      await Promise.race([working.then(() => desk.store.close()), setTimeout(PATIENCE_MS)]);
    },
  };
});
