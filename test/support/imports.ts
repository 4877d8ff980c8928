import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";

const SOURCE_FOLDERS = ["app", "bench", "cli", "collector", "components", "demo", "lib", "scripts"];
const IMPORTED_PATH = /(?:from |import\((?:\/\*.*?\*\/ )?)"(\.[^"]*|@\/[^"]*)"/g;

/** Every import of one source file by another. Both paths start at the root of the repository. */
export const SOURCE_IMPORTS = SOURCE_FOLDERS.flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
)
  .filter((file) => /\.(?:tsx?|js)$/.test(file))
  .flatMap((file) =>
    Array.from(readFileSync(file, "utf8").matchAll(IMPORTED_PATH), ([, path]) => ({
      file,
      target: path.startsWith("@/") ? path.slice(2) : join(dirname(file), path),
    })),
  );
