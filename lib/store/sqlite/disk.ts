import { statfs } from "node:fs/promises";
import { sum } from "../../collections";
import { queryValue } from "../sql/database";
import type { Disk } from "../store";
import type { SqliteDatabase } from "./database";

/** This number is small enough that a waiting writer is hardly delayed. */
const PAGES_PER_SHRINK = 1000;
/** Free pages are soon used again, so this share of a file may stay free. */
const FREE_SHARE_KEPT = 0.02;

async function readPageCounts(database: SqliteDatabase): Promise<Record<"all" | "free" | "size" | "vacuum", number>> {
  const [all = 0, free = 0, size = 0, vacuum = 0] = await Promise.all(
    ["page_count", "freelist_count", "page_size", "auto_vacuum"].map((name) =>
      queryValue<number>(database, `SELECT * FROM pragma_${name}`),
    ),
  );
  return { all, free, size, vacuum };
}

export const openDisk = (
  directory: string,
  databases: [journal: SqliteDatabase, ...others: SqliteDatabase[]],
): Disk => ({
  async measure() {
    const [{ bavail, blocks, bsize }, files] = await Promise.all([
      statfs(directory),
      Promise.all(databases.map(readPageCounts)),
    ]);
    return {
      used: sum(files.map(({ all, free, size }) => (all - free) * size)),
      room: bavail * bsize + sum(files.map(({ all, size }) => all * size)),
      capacity: blocks * bsize,
    };
  },
  async wipeDeleted() {
    // When SQLite moves a row to another page, it may leave a copy behind. Only emptying the table is sure to erase the
    // copy.
    for (const table of ["Term", "Resolution"])
      await databases[0].write(async (sql) => {
        await sql.run(`CREATE TEMP TABLE copied AS SELECT * FROM ${table}`);
        await sql.run(`DELETE FROM ${table}`);
        await sql.run(`INSERT INTO ${table} SELECT * FROM copied`);
        await sql.run("DROP TABLE copied");
      });
    for (const database of databases) await database.emptyLog();
  },
  async reclaim() {
    let more = false;
    for (const database of databases) {
      const { all, free, vacuum } = await readPageCounts(database);
      if (!vacuum || free <= Math.max(16, FREE_SHARE_KEPT * all)) continue;
      await database.shrink(PAGES_PER_SHRINK, free <= PAGES_PER_SHRINK + FREE_SHARE_KEPT * all);
      more = true;
    }
    return more;
  },
});
