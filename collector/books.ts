import { setTimeout } from "node:timers/promises";
import type { Config } from "../lib/config/schema";
import type { Desk } from "../lib/dead-letters/desk";
import { Pass } from "../lib/dead-letters/pass";
import { UserError } from "../lib/errors";
import type { Rules } from "../lib/ledger/rules";
import type { Imported } from "../lib/runtime";
import { standingOf } from "../lib/store/backlog";
import { type Location, openStore } from "../lib/store/sqlite/directory";
import type { AccountantOptions } from "./accountant/main";
import { FileReader } from "./file-reader/file-reader";
import { importFile } from "./import";
import { Receiver } from "./receiver/receiver";
import { startThread } from "./thread";

const POLL_MS = 20;
/** Far longer than one commit takes. */
const STALLED_MS = 120_000;
/** An import waits for accounting beyond this, so that it never causes live senders to be refused. */
const IMPORT_LAG = 200_000;

/** A store with its accountant at work. */
export interface Books extends Desk {
  /** Resolves once the file's spans show in every answer. */
  importFile(
    source: AsyncIterable<Buffer>,
    options?: { queue?: string; posted?: boolean; onProblem?: Parameters<typeof importFile>[3] },
  ): Promise<Imported>;
  /** Waits until all that is stored now is accounted for. Spans that arrive meanwhile are not waited for. */
  caughtUp(): Promise<void>;
  close(): Promise<void>;
}

export async function openBooks(location: Location, rules: Rules, config: Config): Promise<Books> {
  const store = openStore(location);
  const accountant = await startThread("accountant", { location, rules } satisfies AccountantOptions);
  const receiver = new Receiver(store, rules, Infinity);

  const files = new FileReader();

  async function until(
    holds: (standing: Awaited<ReturnType<typeof standingOf>>, end: number) => boolean,
  ): Promise<void> {
    for (let last = { revision: -1, at: 0 }; ; await setTimeout(POLL_MS)) {
      const end = await store.journal.end();
      const standing = await standingOf(store, Date.now() * 1000);
      if (holds(standing, end)) return;
      if (standing.revision !== last.revision) last = { revision: standing.revision, at: performance.now() };
      if (performance.now() - last.at > STALLED_MS)
        throw new UserError("the spans are stored, but accounting for them is held up");
    }
  }
  async function caughtUp(): Promise<void> {
    const goal = await store.journal.end();
    await until(
      ({ backlog, position, rebuilding }, end) => backlog === 0 || (rebuilding === 0 && end > goal && position >= goal),
    );
  }

  return {
    store,
    rules,
    config,
    caughtUp,
    async importFile(source, { queue, posted, onProblem } = {}) {
      const send = async (request: Buffer): ReturnType<Receiver["import"]> => {
        await until(({ lag }) => lag < IMPORT_LAG);
        return receiver.import(request);
      };
      const { payloads, operationId } = config.deadLetters;
      const readings = files.read(source, { payloads, operationId, queue });
      const imported = await importFile(
        readings,
        send,
        new Pass({ store, rules, config }, posted ? "posted" : "export"),
        onProblem,
      );
      if (imported.spans > 0) await caughtUp();
      return imported;
    },
    async close() {
      await files.close();
      await receiver.close();
      await store.close();
      await accountant.stop();
    },
  };
}
