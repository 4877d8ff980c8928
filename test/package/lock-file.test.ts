import { readFileSync } from "node:fs";
import { minVersion, satisfies } from "semver";
import { expect, test } from "vitest";

const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
const packages = Object.entries(readJson("package-lock.json").packages);

test("every package but the bundled Kafka client accepts the oldest Node that Goodput supports", () => {
  const oldest = minVersion(readJson("package.json").engines.node);
  const refusing = packages.filter(([, { engines }]) => engines?.node && !satisfies(oldest, engines.node));
  // The Kafka tests show that the client works on that Node, and an install of the packed product leaves it out.
  expect(refusing.map(([path, { dev }]) => [path, dev])).toEqual(
    ["dynamic-buffer", "kafka", "wasm-utils"].map((name) => [`node_modules/@platformatic/${name}`, true]),
  );
});

test("the lock file names no registry, so that it works with any registry", () => {
  expect(packages.filter(([, { resolved }]) => resolved).map(([path]) => path)).toEqual([]);
});
