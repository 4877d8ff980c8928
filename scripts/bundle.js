import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

/** Copies the licence of each package that has code in the bundle. @param {string[]} inputs */
function writeLicences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const texts = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const files = readdirSync(folder).filter((file) => /^(?:licen[cs]e|notice)/i.test(file));
    return [`# ${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`))].join(
      "\n\n",
    );
  });
  writeFileSync("dist/licenses.txt", texts.join("\n\n"));
}

/** Builds the command line and the threads that it starts. */
export async function bundle() {
  rmSync("dist", { recursive: true, force: true });
  const { metafile } = await build({
    entryPoints: {
      goodput: "cli/main.ts",
      receiver: "collector/receiver/main.ts",
      accountant: "collector/accountant/main.ts",
      writer: "collector/writer/main.ts",
      "file-reader": "collector/file-reader/main.ts",
      scheduler: "collector/scheduler/main.ts",
      forwarder: "collector/forwarder/main.ts",
      "query-process": "collector/query-process/main.ts",
      demo: "demo/main.ts",
    },
    outdir: "dist",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    // The Kafka client is bundled and not installed, because it declares Node 22, and Yarn would refuse it on Node 20.
    external: Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies),
    // This build of the client's codecs holds its WebAssembly inline.
    alias: { "@platformatic/wasm-utils": "@platformatic/wasm-utils/bundled" },
    // The client's CommonJS dependencies require Node's own modules.
    banner: { js: "const require = process.getBuiltinModule;" },
    metafile: true,
    logLevel: "warning",
  });
  writeLicences(Object.keys(metafile.inputs));
  // The instrumentation library is built separately, so that importing it loads no other part of Goodput.
  const instrument = "lib/instrument/index.ts";
  await build({ entryPoints: { instrument }, outdir: "dist", format: "esm", target: "node20.19" });
  const types = "--ignoreConfig --declaration --emitDeclarationOnly --skipLibCheck --outDir dist/instrument";
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...types.split(" "), instrument], {
    stdio: ["ignore", 2, 2],
  });
}
