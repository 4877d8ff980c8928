import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../errors";
import { PACKAGE_ROOT } from "../../package-root";

const DIRECTORY = join(PACKAGE_ROOT, "prisma", "migrations");

/** A store's format version is the number of these that it has had. */
export const migrations = (): string[] =>
  readdirSync(DIRECTORY)
    .filter((name) => /^\d/.test(name))
    .sort()
    .map((name) => readFileSync(join(DIRECTORY, name, "migration.sql"), "utf8"));

export function refuseNewer(version: number, what: string): void {
  const known = migrations().length;
  if (version > known)
    throw new UserError(`${what} has format ${version}, and this Goodput knows up to ${known}. Upgrade Goodput.`);
}
