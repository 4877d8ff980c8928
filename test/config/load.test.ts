import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { loadConfig } from "../../lib/config/load";
import { scratchDirectory } from "../support/product";

const directory = scratchDirectory();
afterAll(() => rmSync(directory, { recursive: true }));

function load(text) {
  writeFileSync(join(directory, "goodput.yaml"), text);
  return loadConfig(join(directory, "goodput.yaml"));
}

test("YAML and JSON mean the same, with a BOM and CRLF too", () => {
  const config = load(
    "\uFEFFcost:\r\n  rates:\r\n    - { to: payments, perAttempt: 0.02 }\r\nattributes:\r\n  operation.id: order.id\r\n",
  );
  expect(config).toMatchObject({
    cost: { rates: [{ to: "payments", perAttempt: 0.02 }] },
    attributes: { "operation.id": ["order.id"] },
  });
  expect(load(JSON.stringify({ cost: config.cost, attributes: config.attributes }, null, "\t"))).toEqual(config);
});

test("a number may be quoted", () => {
  expect(load("cost: { unit: , rates: [{ perAttempt: '0.5' }] }").cost).toEqual({ rates: [{ perAttempt: 0.5 }] });
});

test("an empty file or heading gives the defaults", () => {
  for (const text of ["", "# nothing yet\n", "cost:\nattributes:\n"]) expect(load(text)).toEqual(loadConfig());
});

test.each([
  ["cost: { rates: [{ to: a, perAttempt: -1 }] }", "cost.rates[0].perAttempt"],
  ["cost: { rates: [{ to: a, perAtempt: 1 }] }", "cost.rates[0].perAtempt: there is no such key"],
  ["cost: { rates: [{ to: a }] }", "cost.rates[0]: give perAttempt, perSecond or both"],
  ["attributes: { operation.idd: x }", "operation.idd"],
  ["otlp: { allowedOrigins: ['*'] }", "otlp.allowedOrigins[0]: expected an origin"],
  ["cost: [", "line 1"],
])("%s is refused, naming %s", (text, cause) => {
  expect(() => load(text)).toThrow(cause);
});
