import { execFileSync } from "node:child_process";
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
      writer: "collector/writer/main.ts",
      "file-reader": "collector/file-reader/main.ts",
      scheduler: "collector/scheduler/main.ts",
      "query-process": "collector/query-process/main.ts",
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
  // The instrumentation library is built separately, so that importing it loads no other part of Goodput.
  const instrument = "lib/instrument/index.ts";
  await build({ entryPoints: { instrument }, outdir: "dist", format: "esm", target: "node20.19" });
  const types = "--ignoreConfig --declaration --emitDeclarationOnly --skipLibCheck --outDir dist/instrument";
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...types.split(" "), instrument], {
    stdio: ["ignore", 2, 2],
  });
}
