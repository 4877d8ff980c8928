import { readFileSync } from "node:fs";
import { minVersion, satisfies } from "semver";
import { expect, test } from "vitest";

const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
const packages = Object.entries(readJson("package-lock.json").packages);

test("every package accepts the oldest Node that Goodput supports, so that npm prints no warning", () => {
  const oldest = minVersion(readJson("package.json").engines.node);
  const refusing = packages.filter(([, { engines }]) => engines?.node && !satisfies(oldest, engines.node));
  expect(refusing.map(([path, { engines }]) => `${path} needs Node ${engines.node}`)).toEqual([]);
});

test("the lock file names no registry, so that it works with any registry", () => {
  expect(packages.filter(([, { resolved }]) => resolved).map(([path]) => path)).toEqual([]);
});
