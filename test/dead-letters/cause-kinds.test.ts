// The table is model-labelled. A message marked "recorded" was raised by the real library, and only its addresses were
// changed. The others were written to match what such a library or application says.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { classifyCause } from "../../lib/dead-letters/verdicts/cause-kind";
import { normaliseReason } from "../../lib/ledger/facts/error-message";

const MESSAGES = readFileSync("test/dead-letters/error-messages.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const passes = (kind) => kind === "transient" || kind === "timeout";

test.each(MESSAGES)("%s, from %s: %j", (kind, _, message) => {
  expect(classifyCause(message)).toBe(kind);
});

test("a cause, which is its message in normalised form, is not shown as transient unless the message is", () => {
  const lasting = MESSAGES.filter(([kind, , message]) => !passes(kind) && !message.includes("Caused by"));
  expect(lasting.filter(([, , message]) => passes(classifyCause(normaliseReason(message))))).toEqual([]);
});

test("a validation error stays permanent whatever transient error it quotes", () => {
  const quoting = MESSAGES.filter(([kind]) => passes(kind)).map(([, , message]) => `ValidationError: ${message}`);
  expect(quoting.filter((message) => classifyCause(message) !== "permanent")).toEqual([]);
});
