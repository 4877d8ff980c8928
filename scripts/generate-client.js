// Generates Prisma Client into prisma/generated. A client speaks one SQL dialect, so there is one for each database.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const DIRECTORY = "prisma/generated";

const ENVIRONMENT = {
  // These turn off Prisma's telemetry and its check for updates.
  CHECKPOINT_DISABLE: "1",
  PRISMA_HIDE_UPDATE_MESSAGE: "1",
  // `prisma generate` never runs the schema engine, but downloads it unless this names a program that exists.
  PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
};

export function generateClient() {
  const schema = readFileSync("prisma/schema.prisma", "utf8");
  rmSync(DIRECTORY, { recursive: true, force: true });
  mkdirSync(DIRECTORY);
  for (const provider of ["sqlite", "postgresql"]) {
    const file = `${DIRECTORY}/${provider}.prisma`;
    writeFileSync(file, schema.replace('"sqlite"', `"${provider}"`).replace('"generated/sqlite"', `"${provider}"`));
    execFileSync(process.execPath, ["node_modules/prisma/build/index.js", "generate", "--no-hints", "--schema", file], {
      env: { ...process.env, ...ENVIRONMENT },
      stdio: "pipe",
    });
    rmSync(file);
  }
}
