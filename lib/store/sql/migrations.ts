// Reads the migrations in prisma/migrations. Each folder there is one format version.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../errors";
import { PACKAGE_ROOT } from "../../package-root";

const DIRECTORY = join(PACKAGE_ROOT, "prisma", "migrations");

const listMigrations = (): string[] =>
  readdirSync(DIRECTORY)
    .filter((name) => /^\d/.test(name))
    .sort();

/** The format version of a store is the number of migrations that have been applied to the store. */
export const readLatestFormat = (): number => listMigrations().length;

/** Returns the file with this name from each migration, in order. The text is empty if a migration has no such file. */
export const readMigrations = (fileName: string): string[] =>
  listMigrations()
    .map((migration) => join(DIRECTORY, migration, fileName))
    .map((file) => (existsSync(file) ? readFileSync(file, "utf8") : ""));

export function refuseNewer(version: number, what: string): void {
  const known = readLatestFormat();
  if (version > known)
    throw new UserError(`${what} has format ${version}, and this Goodput knows up to ${known}. Upgrade Goodput.`);
}
