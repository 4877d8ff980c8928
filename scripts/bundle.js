import { rmSync } from "node:fs";
import { build } from "esbuild";

/** Builds the command line and the threads that it starts. */
export async function bundle() {
  rmSync("dist", { recursive: true, force: true });
  await build({
    entryPoints: {
      goodput: "cli/main.ts",
      receiver: "collector/receiver/main.ts",
      accountant: "collector/accountant/main.ts",
      demo: "demo/main.ts",
    },
    outdir: "dist",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    packages: "external",
    logLevel: "warning",
  });
}
