import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("the migrations match the Prisma schema", () => {
  expect(spawnSync(process.execPath, ["scripts/drift.js"], { encoding: "utf8" }).stdout).toBe(
    "The migrations match the schema.\n",
  );
});
