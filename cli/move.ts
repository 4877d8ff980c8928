import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Presets, SingleBar } from "cli-progress";
import type { OpenLedger } from "../collector/open-ledger";
import { UserError } from "../lib/errors";
import { plural } from "../lib/format";
import { querySummary } from "../lib/queries/core/summary";
import { isCarryingOutOrder, readAccountingStatus } from "../lib/store/accounting-status";
import { claimStore, openEngine, type StoreAddress } from "../lib/store/open";
import { moveStore } from "../lib/store/sql/move";
import { databaseFiles } from "../lib/store/sqlite/engine";
import { openLocalStore, requireDirectory } from "./destination";

const SETTLING_TIMEOUT_MS = 60_000;

/**
 * Returns the totals once accounting has nothing left to do. `waitUntilCaughtUp` alone is not enough to compare two stores,
 * because it waits neither for passed deadlines nor for a very long chain of linked traces.
 */
async function readSettledTotals({ store, caughtUp }: OpenLedger): ReturnType<typeof querySummary> {
  await caughtUp();
  const until = performance.now() + SETTLING_TIMEOUT_MS;
  while ((await readAccountingStatus(store, Date.now() * 1000)).backlog > 0 && performance.now() < until)
    await setTimeout(store.pollMs);
  return querySummary(store, {});
}

/** The directory is left unchanged. To go back, start Goodput on the directory again. */
export async function moveCommand(flags: StoreAddress): Promise<void> {
  const data = requireDirectory(resolve(flags.data));
  const source = await openLocalStore({ data });
  const bar = new SingleBar(
    { format: "{bar} {percentage}%  {eta_formatted} left", clearOnComplete: true, barsize: 30 },
    Presets.shades_classic,
  );
  try {
    await source.caughtUp();
    while (await isCarryingOutOrder(source.store)) await setTimeout(source.store.pollMs);
    const [from, to] = [
      await openEngine(source.location),
      await openEngine(await (await claimStore(flags)).prepare(source.rules)),
    ];
    try {
      if ((await to.leases(false)).sharers > 0)
        throw new UserError("Goodput is running on that database. Stop it first.");
      const { custodyKey } = databaseFiles(data, "");
      bar.start(1, 0);
      await moveStore(
        from.databases,
        to.databases,
        existsSync(custodyKey) ? readFileSync(custodyKey, "utf8") : undefined,
        (share) => bar.update(share),
      );
    } finally {
      bar.stop();
      await Promise.all([from.close(), to.close()]);
    }
    console.log("Copied. Counting it in the database…");
    const target = await openLocalStore(flags);
    const moved = await readSettledTotals(target).finally(target.close);
    if (!isDeepStrictEqual(moved, await readSettledTotals(source)))
      throw new UserError(
        "the database's totals differ from the directory's. Keep using the directory, which is unchanged.",
      );
    console.log(`Moved ${plural(moved.demand, "operation")}, and the totals agree. Start Goodput with --database.`);
  } finally {
    await source.close();
  }
}
