import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { loadConfig } from "../lib/config/load";
import { queryExtent } from "../lib/queries/core/extent";
import { PROVISIONAL_MS } from "../lib/queries/core/horizons";
import { BadQuestionError, PARAMETERS } from "../lib/queries/core/parameters";
import { createAsker, type Destination, openToRead, type StoreFlags, scratchStore } from "./destination";
import { sendFiles } from "./read-files";

export type LedgerFlags = StoreFlags & Record<string, unknown>;

/** The flags that select operations. */
export const selectionFromFlags = (flags: LedgerFlags): object => PARAMETERS.selection.parse(flags);

/** Asks about some files, which are counted in a store of their own; or with none, about the data directory. */
export async function withLedger<T>(
  files: string[],
  flags: LedgerFlags,
  work: (ask: Destination["ask"]) => Promise<T>,
): Promise<T> {
  if (files.length === 0) {
    const data = resolve(flags.data);
    if (!flags.database && !existsSync(data))
      throw new BadQuestionError(`there is no data in ${data}. Name some trace files, or the directory with --data.`);
    const destination = await openToRead(flags, true);
    return destination
      .caughtUp()
      .then(() => work(destination.ask))
      .finally(destination.close);
  }
  const config = loadConfig(flags.config);
  process.on("SIGINT", () => process.exit(130)).on("SIGTERM", () => process.exit(143));
  const ledger = await scratchStore(config);
  try {
    await sendFiles(files, ledger);
    // A file is whole however recent it is, so none of it is left out as still arriving.
    const now = Math.max(Date.now(), ((await queryExtent(ledger.store, {}))?.to ?? 0) + 2 * PROVISIONAL_MS);
    return await work(createAsker(ledger, () => now));
  } finally {
    await ledger.close();
  }
}
