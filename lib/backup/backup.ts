import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { UserError } from "../errors";
import { PAUSES, withRetentionPaused } from "../retention/pause";
import { isCarryingOutOrder } from "../store/accounting-status";
import { findStore, openEngine, type StoreAddress } from "../store/open";
import { readLatestFormat } from "../store/sql/migrations";
import { moveStore } from "../store/sql/move";
import { SqlRecords } from "../store/sql/records";
import { readSetting } from "../store/sql/settings";
import { createStore } from "../store/sql/store";
import { SqliteDatabase } from "../store/sqlite/database";
import { DataDirectory, DirectoryInUseError } from "../store/sqlite/directory";
import { databaseFiles, SYNCED_PRAGMAS } from "../store/sqlite/engine";
import { writeSnapshot } from "../store/sqlite/snapshot";
import { writeManifest } from "./manifest";

const ORDER_TIMEOUT_MS = 600_000;

export function createEmptyDirectory(path: string): void {
  if (existsSync(path) && readdirSync(path).length > 0)
    throw new UserError(`${path} is not empty. Name a new directory.`);
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Returns the format of the files. The files are not migrated, so a backup can be made before an upgrade. */
async function copyDirectory(data: string, into: string): Promise<number> {
  const { journal, custodyKey } = databaseFiles(data, "");
  const copy = async (): Promise<void> => {
    const listLedgers = (): string[] => readdirSync(data).filter((name) => /^ledger-.*\.db$/.test(name));
    const before = listLedgers();
    // The journal is copied last, so that its copy holds everything that the other copies refer to.
    for (const name of [...before, "dead-letters.db", "journal.db"])
      if (existsSync(join(data, name))) writeSnapshot(join(data, name), join(into, name));
    if (existsSync(custodyKey)) copyFileSync(custodyKey, databaseFiles(into, "").custodyKey);
    if (String(listLedgers()) !== String(before))
      throw new UserError("a rebuild began while the copy was being made. Run this again.");
  };
  try {
    const lock = new DataDirectory(data);
    await copy().finally(() => lock.release());
  } catch (error) {
    if (!(error instanceof DirectoryInUseError)) throw error;
    const [live, copied] = [journal, databaseFiles(into, "").journal];
    await withFile(live, (file) => withRetentionPaused(new SqlRecords(file), copy));
    await withFile(copied, (file) => new SqlRecords(file).dropBefore(PAUSES.name, Number.MAX_SAFE_INTEGER));
  }
  return withFile(
    databaseFiles(into, "").journal,
    async (file) => (await file.all<[number]>("PRAGMA user_version"))[0]?.[0] as number,
  );
}

function withFile<T>(path: string, work: (file: SqliteDatabase) => Promise<T>): Promise<T> {
  const file = new SqliteDatabase(path, SYNCED_PRAGMAS);
  return work(file).finally(() => file.close());
}

/**
 * Copies PostgreSQL into the files of a data directory. The spans are counted when the backup is restored. The database
 * itself is not migrated.
 */
async function copyDatabase(address: StoreAddress, into: string): Promise<number> {
  const { location } = (await findStore(address)) ?? {};
  if (!location) throw new UserError("the database holds nothing of Goodput's yet.");
  const directory = new DataDirectory(into);
  const [from, to] = [await openEngine(location), await openEngine(await directory.prepare(location.rules))];
  const store = await createStore(from, location);
  try {
    await withRetentionPaused(store.records, async () => {
      for (const until = Date.now() + ORDER_TIMEOUT_MS; await isCarryingOutOrder(store); await setTimeout(store.pollMs))
        if (Date.now() > until)
          throw new UserError("retention is half way through a step. Start an accountant, and run this again.");
      await moveStore(from.databases, to.databases, undefined);
    });
    await new SqlRecords(to.databases.records).dropBefore(PAUSES.name, Number.MAX_SAFE_INTEGER);
    const key = await readSetting(from.databases.home, "custodyKey");
    if (key) writeFileSync(databaseFiles(into, "").custodyKey, key, { mode: 0o600 });
  } finally {
    await Promise.all([store.close(), to.close()]);
    await directory.release();
    rmSync(join(into, "lock"));
  }
  return readLatestFormat();
}

export async function backUp(address: StoreAddress, into: string): Promise<void> {
  createEmptyDirectory(into);
  try {
    const format = await (address.database ? copyDatabase(address, into) : copyDirectory(address.data, into));
    // The databases of the backup are closed, so their side files hold nothing.
    for (const name of readdirSync(into).filter((each) => /-(?:wal|shm)$/.test(each))) rmSync(join(into, name));
    await writeManifest(into, format);
  } catch (error) {
    for (const name of readdirSync(into)) rmSync(join(into, name));
    throw error;
  }
}
