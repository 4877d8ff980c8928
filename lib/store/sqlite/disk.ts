import { statfs } from "node:fs/promises";
import { sum } from "../../collections";
import { firstOf } from "../sql/database";
import type { Disk } from "../store";
import type { SqliteDatabase } from "./database";

/** Few enough that a writer which is waiting hardly notices. */
const PAGES_TOGETHER = 1000;
/** Pages that are free are soon used again, so this share of a file is left to be. */
const SLACK = 0.02;

async function pagesOf(database: SqliteDatabase): Promise<Record<"all" | "free" | "size" | "vacuum", number>> {
  const [all = 0, free = 0, size = 0, vacuum = 0] = await Promise.all(
    ["page_count", "freelist_count", "page_size", "auto_vacuum"].map((name) =>
      firstOf<number>(database, `SELECT * FROM pragma_${name}`),
    ),
  );
  return { all, free, size, vacuum };
}

export const diskOf = (directory: string, databases: SqliteDatabase[]): Disk => ({
  async measure() {
    const [{ bavail, bsize }, files] = await Promise.all([statfs(directory), Promise.all(databases.map(pagesOf))]);
    return {
      used: sum(files.map(({ all, free, size }) => (all - free) * size)),
      room: bavail * bsize + sum(files.map(({ all, size }) => all * size)),
    };
  },
  async reclaim() {
    let more = false;
    for (const database of databases) {
      const { all, free, vacuum } = await pagesOf(database);
      if (!vacuum || free <= Math.max(16, SLACK * all)) continue;
      await database.shrink(PAGES_TOGETHER, free <= PAGES_TOGETHER + SLACK * all);
      more = true;
    }
    return more;
  },
});
