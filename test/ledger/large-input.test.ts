// These inputs take a few seconds in linear time. In quadratic time, each would run far past the limit of a test.

import { expect, test } from "vitest";
import { classifyHttpRequest, classifyRpc } from "../../lib/ledger/facts/request-purpose";
import { onlyReads } from "../../lib/ledger/facts/statement";
import { account, accounts } from "../support/ledger";
import { client, trace } from "../support/spans";

const LONG = 1_000_000;

test("a long name is read at once", () => {
  const kebab = `${"a-".repeat(100)}x`;
  expect(account([trace(client(kebab, [0, 5]))]).name).toBe(kebab);
  expect(classifyRpc("a".repeat(LONG))).toBe(null);
  expect(classifyHttpRequest(`${"/api".repeat(LONG)}/up/x`, "Mozilla/5.0")).toBe(null);
});

test("a long type of error is read at once", () => {
  const failures = Array.from({ length: 200 }, (_, at) =>
    trace(client("call", [0, 5], { "error.type": `${"a".repeat(30_000)}${at}` })),
  );
  expect(accounts(failures)).toHaveLength(200);
});

test.each([
  ["a long word", `SELECT 0x${"a".repeat(LONG)}`, true],
  ["comments that are not closed", `SELECT ${"/* ".repeat(LONG)} DELETE`, false],
  ["much space", `BEGIN${" ".repeat(LONG)}; DELETE`, false],
])("a statement with %s is read at once", (_, statement, reads) => {
  expect(onlyReads("postgresql", "query", statement)).toBe(reads);
});
