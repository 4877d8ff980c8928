import { copyFileSync, existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { backUp, createEmptyDirectory } from "../lib/backup/backup";
import { verifyBackup } from "../lib/backup/manifest";
import { UserError } from "../lib/errors";
import type { StoreAddress } from "../lib/store/open";
import { databaseFiles } from "../lib/store/sqlite/engine";
import { openLocalStore } from "./destination";
import { moveCommand } from "./move";
import { createTempDirectory } from "./scratch";

export async function backupCommand(into: string, flags: StoreAddress): Promise<void> {
  const data = resolve(flags.data);
  if (!flags.database && !existsSync(databaseFiles(data, "").journal))
    throw new UserError(`there is no data in ${data}. Name the directory with --data.`);
  await backUp({ ...flags, data }, resolve(into));
  console.log(`Backed up to ${resolve(into)}. It holds every span and key, so keep it as private as the data.`);
}

export async function restoreCommand(from: string, flags: StoreAddress): Promise<void> {
  const names = await verifyBackup(resolve(from));
  const data = flags.database ? createTempDirectory() : resolve(flags.data);
  createEmptyDirectory(data);
  try {
    for (const name of names) copyFileSync(join(from, name), join(data, name));
  } catch (error) {
    for (const name of names) rmSync(join(data, name), { force: true });
    throw error;
  }
  if (flags.database) return moveCommand({ ...flags, data });
  const restored = await openLocalStore({ data });
  await restored.caughtUp().finally(restored.close);
  console.log(`Restored into ${data}.`);
}
