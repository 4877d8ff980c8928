import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

// Debian keeps the server's programs off the PATH.
const DEBIAN = "/usr/lib/postgresql";
const [NEWEST] = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];

/** @param {string} name */
export const findProgram = (name) => (NEWEST ? join(DEBIAN, NEWEST, "bin", name) : name);

/** In CI nothing is skipped: a missing program fails its tests. */
export const lacksPostgres = () => !process.env.CI && spawnSync(findProgram("initdb"), ["--version"]).status !== 0;
