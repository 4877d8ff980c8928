import { setTimeout } from "node:timers/promises";
import type { Config } from "../lib/config/schema";
import type { AppContext } from "../lib/dead-letters/context";
import { Reconciler } from "../lib/dead-letters/ingest/reconciler";
import { UserError } from "../lib/errors";
import type { Imported } from "../lib/runtime";
import { readLag, waitUntilCaughtUp } from "../lib/store/accounting-status";
import { type Location, openStore } from "../lib/store/open";
import { FileReader } from "./file-reader/file-reader";
import { importFile } from "./import";
import { Receiver } from "./receiver/receiver";

/** Accounting counts as stalled after this long, which is far longer than one commit takes. */
const STALLED_MS = 120_000;
/**
 * An import pauses while accounting is this many spans behind, so that the import never causes live senders to be
 * refused.
 */
const MAX_IMPORT_LAG = 200_000;

/** A store that files can be imported into. Some thread or process must run the accountant for it. */
export interface OpenLedger extends AppContext {
  /** Resolves once every query includes the file's spans. */
  importFile(
    source: AsyncIterable<Buffer>,
    options?: { queue?: string; posted?: boolean; onProblem?: Parameters<typeof importFile>[3] },
  ): Promise<Imported>;
  /** Waits until every span that is stored now has been counted. It does not wait for spans that arrive meanwhile. */
  caughtUp(): Promise<void>;
  close(): Promise<void>;
}

export async function openLedger(location: Location, config: Config): Promise<OpenLedger> {
  const { rules } = location;
  const store = await openStore(location);
  const receiver = new Receiver(store, rules, Infinity);
  const files = new FileReader();
  let lagWait: Promise<void> | undefined;
  const stalledError = (): UserError => new UserError("the spans are stored, but accounting for them is held up");

  async function waitForLowLag(): Promise<void> {
    for (
      const until = performance.now() + STALLED_MS;
      (await readLag(store)) >= MAX_IMPORT_LAG;
      await setTimeout(store.pollMs)
    )
      if (performance.now() > until) throw stalledError();
  }

  async function waitUntilCounted(): Promise<void> {
    if (!(await waitUntilCaughtUp(store, STALLED_MS))) throw stalledError();
  }

  return {
    store,
    rules,
    config,
    caughtUp: waitUntilCounted,
    async importFile(source, { queue, posted, onProblem } = {}) {
      const send = async (request: Buffer): ReturnType<Receiver["import"]> => {
        // Requests that are sent together share one wait.
        lagWait ??= waitForLowLag().finally(() => {
          lagWait = undefined;
        });
        await lagWait;
        return receiver.import(request);
      };
      const { payloads, operationId } = config.deadLetters;
      const items = files.read(source, { payloads, operationId, queue });
      const imported = await importFile(
        items,
        send,
        new Reconciler({ store, rules, config }, posted ? "posted" : "export"),
        onProblem,
      );
      if (imported.spans > 0) await waitUntilCounted();
      return imported;
    },
    async close() {
      await files.close();
      await receiver.close();
      await store.close();
    },
  };
}
