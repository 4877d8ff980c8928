// A shape is worked out for the first span with each signature, and is reused for the others. If a shape depended on
// anything else, the figures would depend on which span came first.

import assert from "node:assert";
import { expect, test } from "vitest";
import { FactReader } from "../../lib/ledger/facts/fact-reader";
import { Vocabulary } from "../../lib/ledger/facts/vocabulary";
import { DEFAULT_RULES } from "../../lib/ledger/rules/counting-rules";
import { randomSpans } from "../support/incident";
import { runIntake } from "../support/intake";
import { toProtobuf } from "../support/ledger";
import { Random } from "../support/random";
import { client, internal, trace } from "../support/spans";

function readShapes(spans, vocabulary) {
  const shapes = [];
  const { packed } = runIntake(toProtobuf(spans), DEFAULT_RULES);
  new FactReader(vocabulary).read(packed, 0, { take: ({ shape }) => shapes.push(shape.text), fail: assert.ifError });
  return shapes;
}

function expectSameAsAlone(spans, mapping) {
  const vocabulary = new Vocabulary(mapping);
  expect(readShapes(spans, vocabulary).sort()).toEqual(spans.flatMap((span) => readShapes([span], vocabulary)).sort());
}

test("a random span has the same shape alone and among others", () => {
  expectSameAsAlone(randomSpans(new Random(1), 120, 5000));
});

test("so does a span with an attribute that is present but holds nothing", () => {
  expectSameAsAlone([[], "/cart"].flatMap((route) => trace(internal("handler", [0, 5], { "http.route": route }))));
});

test("so does a span whose stack trace the user maps to its error", () => {
  const fail = (stack) => trace(client("call", [0, 5], { $error: true, "exception.stacktrace": stack }));
  expectSameAsAlone(["no stock", "no card"].flatMap(fail), { "error.message": ["exception.stacktrace"] });
});
