import { readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path/posix";
import { expect, test } from "vitest";
import { SOURCE_IMPORTS } from "../support/imports";

/** A folder may import from the rows above its own, and from no other folder. */
const LEVELS = [
  ["lib/text", "lib/masking", "lib/instrument"],
  ["lib/spans"],
  ["lib/ledger"],
  ["lib/store"],
  ["lib/brokers"],
  ["lib/config"],
  ["lib/queries", "lib/access"],
  ["lib/model", "lib/forwarding"],
  ["lib/findings"],
  ["lib/dead-letters"],
  ["lib/alerts"],
  ["lib/retention"],
  ["lib/report", "lib/metrics", "lib/backup"],
  ["lib/requests"],
  ["collector", "components"],
  ["app", "demo"],
  ["cli"],
  ["bench", "lab"],
];

const FOLDERS = LEVELS.flat();
const findFolder = (path) => FOLDERS.find((folder) => `${path}/`.startsWith(`${folder}/`));
const findLevel = (folder) => LEVELS.findIndex((level) => level.includes(folder));

const imports = SOURCE_IMPORTS.filter(({ file }) => findFolder(file));

const listImports = (isWrong) =>
  imports.filter(({ file, target }) => isWrong(file, target)).map(({ file, target }) => `${file} imports ${target}`);

test("every folder of lib has a level", () => {
  const folders = readdirSync("lib", { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => `lib/${name}`).sort()).toEqual(FOLDERS.filter((each) => /^lib/.test(each)).sort());
});

test("imports run one way between folders", () => {
  expect(imports.length).toBeGreaterThan(1000);
  const wrong = listImports((file, target) => {
    const [from, to] = [findFolder(file), findFolder(target)];
    return to !== undefined && to !== from && findLevel(to) >= findLevel(from);
  });
  expect(wrong).toEqual([]);
});

test("pages and routes import nothing of the collector, and views import no SQL", () => {
  const wrong = listImports(
    (file, target) =>
      (findFolder(file) === "app" && findFolder(target) === "collector") ||
      (findFolder(file) === "components" && /^lib\/store\/(?:sql|sqlite|postgres)\//.test(target)),
  );
  expect(wrong).toEqual([]);
});

test("only a broker's own declaration imports its adapter, and only when it connects", () => {
  const isAdapter = (path) => path.startsWith("lib/brokers/adapters/");
  const importers = imports.filter(({ file, target }) => isAdapter(target) && !isAdapter(file));
  expect(importers.length).toBeGreaterThan(0);
  for (const { file } of importers) {
    expect(dirname(file)).toBe("lib/brokers");
    // Without this comment, the dashboard's build would bundle every client library, although it never connects.
    expect(readFileSync(file, "utf8"), file).not.toMatch(/(?<!import\(\/\* webpackIgnore: true \*\/ )"\.\/adapters\//);
  }
});
