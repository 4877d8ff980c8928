import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../errors";
import { PACKAGE_ROOT } from "../../package-root";
import type { Connection } from "./connection";
import { repackBlocks } from "./repack";

const DIRECTORY = join(PACKAGE_ROOT, "prisma", "migrations");

export const migrations = (): string[] =>
  readdirSync(DIRECTORY)
    .filter((name) => /^\d/.test(name))
    .sort()
    .map((name) => readFileSync(join(DIRECTORY, name, "migration.sql"), "utf8"));

/** A file's format version is the number of migrations that it has had. */
export function migrate(connection: Connection, file: string): void {
  const all = migrations();
  const version = connection.value<number>("PRAGMA user_version") as number;
  if (version > all.length) {
    throw new UserError(`${file} has format ${version}, and this Goodput knows up to ${all.length}. Upgrade Goodput.`);
  }
  connection.exec("PRAGMA journal_mode = WAL");
  if (version === all.length) return;
  connection.atomically(() => {
    for (const migration of all.slice(version)) connection.exec(migration);
    if (version === 1) repackBlocks(connection);
    connection.exec(`PRAGMA user_version = ${all.length}`);
  });
}
