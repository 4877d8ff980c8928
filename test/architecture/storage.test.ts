import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { expect, test } from "vitest";

/** The folders of the store that deal with rows, keys and bytes. `lib/store/README.md` says what to use instead. */
const INTERNAL = /^lib\/store\/(?:(?:tables|codec|id-index|operation-index|rollups)\/|sql\/(?:table-|row-groups))/;

/** The writer thread carries the calls of the tables, and their encoded rows, from one thread to another. */
const WRITER_THREAD_IMPORTS = ["lib/store/tables/tables", "lib/store/tables/table-transaction", "lib/store/codec/rows"];

const imports = ["app", "bench", "cli", "collector", "components", "demo", "lib", "scripts"]
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
  .filter((file) => /\.(?:tsx?|js)$/.test(file))
  .flatMap((file) =>
    Array.from(readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]*|@\/[^"]*)"/g), ([, path]) => ({
      file,
      target: path.startsWith("@/") ? path.slice(2) : join(dirname(file), path),
    })),
  );

const isAllowed = ({ file, target }) =>
  file.startsWith("lib/store/") || (file.startsWith("collector/writer/") && WRITER_THREAD_IMPORTS.includes(target));

test("nothing outside the store imports its tables, encodings, indexes or rollups", () => {
  const internal = imports.filter(({ target }) => INTERNAL.test(target));
  expect(internal.length).toBeGreaterThan(50);
  const wrong = internal.filter((each) => !isAllowed(each));
  expect(wrong.map(({ file, target }) => `${file} imports ${target}`)).toEqual([]);
});
