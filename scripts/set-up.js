// Installs and builds whatever is missing or out of date. This script runs before anything is installed, so it is plain
// JavaScript and imports only Node's own modules.
import { execFileSync, execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @param {string} path @returns {string[]} */
function listFiles(path) {
  if (!existsSync(path)) return [];
  return statSync(path).isDirectory()
    ? readdirSync(path)
        .sort()
        .flatMap((name) => listFiles(join(path, name)))
    : [path];
}

/**
 * Runs `work`, unless the file `stamp` shows that it has already run for exactly these inputs.
 * @param {string} stamp @param {string[]} inputs @param {string} description @param {() => unknown} work
 */
async function runUnlessDone(stamp, inputs, description, work) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap(listFiles)) hash.update(file).update(readFileSync(file));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  console.error(`${description}…`);
  await work();
  writeFileSync(stamp, digest);
}

// Output goes to standard error, which keeps `npm pack --json` readable.
const stdio = /** @type {const} */ (["ignore", 2, 2]);

/** @param {string} script @param {string[]} args @param {Record<string, string>} env */
const run = (script, args, env) =>
  execFileSync(process.execPath, [join("node_modules", script), ...args], {
    stdio: [...stdio],
    env: { ...process.env, ...env },
  });

const LOCK = "package-lock.json";

await runUnlessDone("node_modules/.installed", [LOCK], "Installing dependencies", () => {
  // npm runs the `prepare` script at the end of an install, so the packages are already there.
  const installing = process.env.npm_lifecycle_event === "prepare" && existsSync("node_modules/next");
  if (!installing)
    execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error", { stdio: [...stdio] });
});

await runUnlessDone(
  "prisma/generated/.generated",
  [LOCK, "prisma/schema.prisma", "scripts/generate-client.js"],
  "Generating Prisma Client",
  async () => (await import("./generate-client.js")).generateClient(),
);

await runUnlessDone(
  "dist/.built",
  [LOCK, "package.json", "scripts", "prisma", "lib", "collector", "cli", "demo"],
  "Building the collector",
  async () => (await import("./bundle.js")).bundle(),
);

if (!process.argv.includes("--no-dashboard")) {
  await runUnlessDone(
    ".next/.built",
    [LOCK, "next.config.js", "lib", "app", "components"],
    "Building the dashboard",
    () =>
      // A Turbopack build links to node_modules, and so cannot be packed.
      run("next/dist/bin/next", ["build", "--webpack"], { NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: "production" }),
  );
}
