import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { loadConfig } from "../lib/config/load";
import { queryExtent } from "../lib/queries/core/extent";
import { PROVISIONAL_MS } from "../lib/queries/core/horizons";
import { BadRequestError, PARAMETERS } from "../lib/queries/core/parameters";
import { createLocalAsk, openScratchStore, openToRead, type StoreFlags } from "./destination";
import type { Destination } from "./destination-interface";
import { importFiles } from "./import-files";

export type LedgerFlags = StoreFlags & Record<string, unknown>;

/** Picks out the flags that select operations. */
export const selectionFromFlags = (flags: LedgerFlags): object => PARAMETERS.selection.parse(flags);

/**
 * Runs `work` on the given files, which are counted in a temporary store. With no files, runs it on the data directory
 * or the database.
 */
export async function withLedger<T>(
  files: string[],
  flags: LedgerFlags,
  work: (ask: Destination["ask"]) => Promise<T>,
): Promise<T> {
  if (files.length === 0) {
    const data = resolve(flags.data);
    if (!flags.database && !existsSync(data))
      throw new BadRequestError(`there is no data in ${data}. Name some trace files, or the directory with --data.`);
    const destination = await openToRead(flags, true);
    return destination
      .caughtUp()
      .then(() => work(destination.ask))
      .finally(destination.close);
  }
  const config = loadConfig(flags.config);
  process.on("SIGINT", () => process.exit(130)).on("SIGTERM", () => process.exit(143));
  const ledger = await openScratchStore(config);
  try {
    await importFiles(files, ledger);
    // A file is complete however recent it is. Move the clock past its end, so that no span is left out as still
    // arriving.
    const now = Math.max(Date.now(), ((await queryExtent(ledger.store, {}))?.to ?? 0) + 2 * PROVISIONAL_MS);
    return await work(createLocalAsk(ledger, () => now));
  } finally {
    await ledger.close();
  }
}
