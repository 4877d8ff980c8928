import { setTimeout } from "node:timers/promises";
import type { Config } from "../lib/config/schema";
import type { AppContext } from "../lib/dead-letters/context";
import { Reconciler } from "../lib/dead-letters/ingest/reconciler";
import { UserError } from "../lib/errors";

import type { Imported } from "../lib/runtime";
import { caughtUp, readLag } from "../lib/store/accounting-status";
import { type Location, openStore } from "../lib/store/open";

import { FileReader } from "./file-reader/file-reader";
import { importFile } from "./import";
import { Receiver } from "./receiver/receiver";

/** Far longer than one commit takes. */
const STALLED_MS = 120_000;
/** An import waits for accounting beyond this, so that it never causes live senders to be refused. */
const IMPORT_LAG = 200_000;

/** A store that files can be imported into. Some thread or process must be its accountant. */
export interface OpenLedger extends AppContext {
  /** Resolves once the file's spans show in every answer. */
  importFile(
    source: AsyncIterable<Buffer>,
    options?: { queue?: string; posted?: boolean; onProblem?: Parameters<typeof importFile>[3] },
  ): Promise<Imported>;
  /** Waits until all that is stored now is accounted for. Spans that arrive meanwhile are not waited for. */
  caughtUp(): Promise<void>;
  close(): Promise<void>;
}

export async function openLedger(location: Location, config: Config): Promise<OpenLedger> {
  const { rules } = location;
  const store = await openStore(location);
  const receiver = new Receiver(store, rules, Infinity);
  const files = new FileReader();
  let rooms: Promise<void> | undefined;
  const heldUp = (): UserError => new UserError("the spans are stored, but accounting for them is held up");

  async function room(): Promise<void> {
    for (
      const until = performance.now() + STALLED_MS;
      (await readLag(store)) >= IMPORT_LAG;
      await setTimeout(store.pollMs)
    )
      if (performance.now() > until) throw heldUp();
  }

  async function counted(): Promise<void> {
    if (!(await caughtUp(store, STALLED_MS))) throw heldUp();
  }

  return {
    store,
    rules,
    config,
    caughtUp: counted,
    async importFile(source, { queue, posted, onProblem } = {}) {
      const send = async (request: Buffer): ReturnType<Receiver["import"]> => {
        rooms ??= room().finally(() => {
          rooms = undefined;
        });
        await rooms;
        return receiver.import(request);
      };
      const { payloads, operationId } = config.deadLetters;
      const readings = files.read(source, { payloads, operationId, queue });
      const imported = await importFile(
        readings,
        send,
        new Reconciler({ store, rules, config }, posted ? "posted" : "export"),
        onProblem,
      );
      if (imported.spans > 0) await counted();
      return imported;
    },
    async close() {
      await files.close();
      await receiver.close();
      await store.close();
    },
  };
}
